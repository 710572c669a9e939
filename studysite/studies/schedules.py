"""The trials of each place, in order. They are stored, so that no release can change them."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Window
from django.db.models.functions import RowNumber

from studysite.stats.design import allocation, positions
from studysite.stats.design.meetings import Block
from studysite.stats.power.simulation import Merging
from studysite.stats.tables.table import CHECK, PRACTICE, REPEAT, TIE, VOTE
from studysite.studies.merging import option_numbers
from studysite.studies.models import Study, Wave
from studysite.studies.models.options import TRIAL, Option, Picture
from studysite.trials.base import Trial
from studysite.work.models import DONE

Roles = dict[str, list[tuple[int, list[int]]]]  # each stimulus, with its options' balanced order


class Step(NamedTuple):
    kind: str
    stimulus: int
    order: Sequence[int]  # of the stimulus's options
    methods: Sequence[str] | None = None  # where a trial shows only some


@dataclass
class Design:
    """A study with its pictures in memory, so that a vote needs no query for them."""

    study: Study
    pictures: dict[int, tuple[Picture, list[Option]]]
    datasets: dict[int, str]
    roles: Roles
    frames: dict[int, tuple[tuple[int, int], str]]

    @classmethod
    def of(cls, study: Study, wave: Wave | None = None, one_visit: bool = False) -> "Design":
        """Loads a study's pictures: all, or enough for `one_visit`. Balances them if no `wave`."""
        ready = study.wave_stimuli.filter(state=DONE, problem="").order_by("pk")
        if one_visit:
            rank = Window(RowNumber(), partition_by=["role", "dataset"], order_by="pk")
            first = ready.annotate(rank=rank).filter(
                rank__lte=max(study.photos_per_visit, study.checks, study.practice_trials)
            )
            ready = ready.filter(pk__in=first.values("pk"))
        rows = list(ready.values_list("pk", "reference", "options", "role", "dataset"))
        pictures = {pk: (reference, options) for pk, reference, options, _, _ in rows}
        datasets = {pk: dataset for pk, *_, dataset in rows}
        sizes = ready.values_list("pk", "photo__width", "photo__height", "aspect")
        frames = {pk: ((width, height), aspect) for pk, width, height, aspect in sizes}
        return cls(
            study, pictures, datasets, wave.roles if wave else _balanced(study, rows), frames
        )

    def options(self, step: Step) -> list[Option]:
        """What a step shows, in order, each option with only those methods that are on trial."""
        options = [self.pictures[step.stimulus][1][index] for index in step.order]
        if step.methods is None:
            return options
        return [
            {**option, "methods": [name for name in option["methods"] if name in step.methods]}
            for option in options
        ]

    def trial(self, step: Step) -> Trial:
        """What a step is about, as its task has to know it."""
        options = self.options(step)
        shown, boxes = (
            [option["methods"] for option in options],
            [option["box"] for option in options],
        )
        return Trial(shown, boxes, *self.frames[step.stimulus])

    def schedule(self, place: int, group: str = "") -> list[Step]:
        """The steps of the place with this number: practice, then votes, repeats and checks."""
        study, rng = self.study, random.Random(f"{self.study.seed} {place}{group}")
        photos, earlier = allocation.photos_of_place(
            place, len(self.roles[TRIAL]), study.photos_per_visit, study.photos_for_everyone
        )
        blocks: Sequence[Block | None] = (
            self._blocks.of_place(place) if self._blocks else [None] * len(photos)
        )
        steps = [
            self._step(VOTE, TRIAL, photo, viewers, block, rng)
            for photo, viewers, block in zip(photos.tolist(), earlier.tolist(), blocks, strict=True)
        ]
        rng.shuffle(steps)
        half = len(steps) // 2
        early = [step for step in steps[: half or 1] if step.kind == VOTE]
        for step in rng.sample(early, min(study.repeats, len(early))):
            turned = step._replace(kind=REPEAT, order=[*step.order[1:], step.order[0]])
            steps.insert(rng.randint(min(half + 1, len(steps)), len(steps)), turned)
        checks = len(self.roles[CHECK])
        for index in range(checks):  # one in each stretch of the visit
            at = int((index + rng.random()) * len(steps) / checks)
            steps.insert(at, self._step(CHECK, CHECK, index, place, None, rng))
        practice = [
            self._step(PRACTICE, PRACTICE, index, place, rng.choice(blocks), rng)
            for index in range(len(self.roles[PRACTICE]))
        ]
        return [step for step in practice if step.kind != TIE] + steps

    def _step(
        self,
        kind: str,
        role: str,
        index: int,
        earlier: int,
        block: Block | None,
        rng: random.Random,
    ) -> Step:
        stimulus, balanced = self.roles[role][index]
        methods = None
        if block is None:
            moves = positions.rearrangement(self.study.seed, len(balanced), earlier)
            order = [balanced[move] for move in moves]
        else:
            methods = [self.study.methods[method].name for method in block]
            places = defaultdict(list)
            for number, option in enumerate(self.pictures[stimulus][1]):
                for name in set(option["methods"]) & set(methods):
                    places[number].append(methods.index(name))
            # Always taking its first method's place would move merged options to the front.
            order = sorted(places, key=lambda number: rng.choice(sorted(places[number])))
        return Step(kind if len(order) > 1 else TIE, stimulus, order, methods)

    @cached_property
    def _blocks(self) -> allocation.Blocks | None:
        """Which methods meet in each trial, or None where every trial shows every method."""
        study, names = self.study, list(self.study.titles)
        if study.trial_size == len(names):
            return None
        of_photos = [self.datasets[stimulus] for stimulus, _ in self.roles[TRIAL]]
        return allocation.Blocks(
            study.seed,
            np.unique(of_photos, return_inverse=True)[1],
            study.photos_per_visit,
            study.photos_for_everyone,
            len(names),
            study.trial_size,
            primary=names.index(study.primary) if study.primary else None,
            places=study.participants,
        )


def merging_of(study: Study) -> Merging:
    """For each of the study's photos that is ready, the number of each method's option."""
    ready = study.wave_stimuli.filter(role=TRIAL, state=DONE, problem="").order_by("pk")
    names = list(study.titles)
    return tuple(
        option_numbers([option["methods"] for option in options], names)
        for options in ready.values_list("options", flat=True).iterator()
    )


def _balanced(study: Study, rows: Sequence[tuple[Any, ...]]) -> Roles:
    """Interleaves each role's stimuli by dataset, and balances the order of their options."""
    rng = np.random.default_rng(study.seed)
    numbers: dict[str, int] = {}
    roles: Roles = {}
    for role in (TRIAL, PRACTICE, CHECK):
        by_dataset = defaultdict(list)
        for pk, _, options, its_role, dataset in rows:
            if its_role == role:
                methods = [
                    [numbers.setdefault(name, len(numbers)) for name in option["methods"]]
                    for option in options
                ]
                by_dataset[dataset].append((pk, methods))
        balancer = positions.Balancer(rng)
        pool = allocation.interleaved([by_dataset[name] for name in sorted(by_dataset)])
        roles[role] = [(pk, balancer.order(methods)) for pk, methods in pool]
    return roles
