"""The trials of each place, in order. They are stored, so that no release can change them."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from studysite.stats.design import allocation, positions
from studysite.stats.design.meetings import Block
from studysite.stats.power.simulation import Merging
from studysite.stats.tables.table import CHECK, PRACTICE, REPEAT, TIE, VOTE
from studysite.studies.layouts import Rendered, Roles, balanced_roles, rendered_stimuli
from studysite.studies.merging import option_numbers
from studysite.studies.models import Study
from studysite.studies.models.options import TRIAL, Option, Picture
from studysite.trials.base import INTACT, Trial
from studysite.work.models import DONE


class Step(NamedTuple):
    kind: str
    stimulus: int
    order: Sequence[int]  # of the stimulus's options
    methods: Sequence[str] | None = None  # where a trial shows only some


@dataclass
class Design:
    """A wave of a study with its pictures in memory, so that a vote needs no query for them."""

    study: Study
    stimuli: dict[int, Rendered]
    roles: Roles

    @classmethod
    def of(cls, study: Study, roles: Roles | None = None, one_visit: bool = False) -> "Design":
        """Loads a study's pictures: all, or enough for `one_visit`. Balances them if no `roles`."""
        stimuli = rendered_stimuli(study, one_visit)
        return cls(study, stimuli, roles or balanced_roles(study, list(stimuli.values())))

    @cached_property
    def pictures(self) -> dict[int, tuple[Picture, list[Option]]]:
        """Each stimulus's picture of the whole photo, and its options."""
        return {pk: (ready.reference, ready.options) for pk, ready in self.stimuli.items()}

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
        stimulus = self.stimuli[step.stimulus]
        return Trial(shown, boxes, (stimulus.width, stimulus.height), stimulus.aspect)

    def schedule(self, place: int, group: str | None = None) -> list[Step]:
        """The steps of the place with this number in a group, or else in the first group.

        Practice comes first, and then votes, with repeats and checks among them.
        """
        if group is None:
            group = next(iter(self.study.planned_places))
        study, rng = self.study, random.Random(f"{self.study.seed} {place}{group}")
        dealt, earlier = allocation.photos_of_place(
            place,
            self._photos,
            study.photos_per_visit,
            study.photos_for_everyone,
            len(study.shapes),
        )
        shift = self._shift(group)
        blocks = self._blocks_of(place, group, shift) or [None] * len(dealt)
        steps = [
            self._step(VOTE, TRIAL, index, viewers, block, rng, shift)
            for index, viewers, block in zip(dealt.tolist(), earlier.tolist(), blocks, strict=True)
        ]
        steps = self._shuffled(steps, rng)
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
        steps = [step for step in practice if step.kind != TIE] + steps
        if study.task.shows_one_at_a_time:
            return [single for step in steps for single in self._one_by_one(step)]
        return steps

    def _shift(self, group: str) -> int:
        """By how many positions a group's options are turned in this wave.

        Places of one number get the same photos in all groups, and must not get the same order too.
        """
        groups = [name for name, _ in self.study.groups] or [""]
        return (self.study.wave - 1) * len(groups) + groups.index(group)

    def _blocks_of(self, place: int, group: str, shift: int) -> Sequence[Block | None]:
        """The methods of each of a place's trials, by position. Empty if every trial has all."""
        if not self._blocks:
            return []
        blocks = self._blocks[group].of_place(place)
        if len(self.study.shapes) == 1:
            return [block[shift % len(block) :] + block[: shift % len(block)] for block in blocks]
        # A visit has too few blocks of each dataset and shape for their own orders to even out.
        balancer = positions.Balancer(np.random.default_rng([self.study.seed, place, shift]))
        return [
            tuple(block[index] for index in balancer.order([[method] for method in block]))
            for block in blocks
        ]

    def _shuffled(self, steps: list[Step], rng: random.Random) -> list[Step]:
        """The steps in random order, in which no photo comes again before all others have come."""
        shuffled: list[Step] = []
        for start in range(0, len(steps), self._photos):
            sweep = steps[start : start + self._photos]
            rng.shuffle(sweep)
            names = [self.stimuli[step.stimulus].name for step in (*shuffled[-1:], sweep[0])]
            if len(set(names)) < len(names):
                sweep.reverse()  # or one photo would come twice running
            shuffled += sweep
        return shuffled

    def _one_by_one(self, step: Step) -> list[Step]:
        """A step for each option of a vote, for one ruined option of a check, or else for one."""
        options = self.stimuli[step.stimulus].options
        order = step.order
        if step.kind == CHECK:
            order = [index for index in order if options[index]["methods"] != [INTACT]]
        if step.kind != VOTE:
            order = order[:1]
        return [step._replace(order=[index]) for index in order]

    def _step(
        self,
        kind: str,
        role: str,
        index: int,
        earlier: int,
        block: Block | None,
        rng: random.Random,
        shift: int = 0,
    ) -> Step:
        stimulus, balanced = self.roles[role][index]
        methods = None
        if block is None:
            moves = positions.rearrangement(self.study.seed, len(balanced), earlier)
            order = [balanced[(move + shift) % len(balanced)] for move in moves]
        else:
            methods = [self.study.methods[method].name for method in block]
            places = defaultdict(list)
            for number, option in enumerate(self.pictures[stimulus][1]):
                for name in set(option["methods"]) & set(methods):
                    places[number].append(methods.index(name))
            # Always taking its first method's place would move merged options to the front.
            order = sorted(places, key=lambda number: rng.choice(sorted(places[number])))
        is_tie = len(order) == 1 and self.study.task.skips_ties
        return Step(TIE if is_tie else kind, stimulus, order, methods)

    @property
    def _photos(self) -> int:
        return len(self.roles[TRIAL]) // len(self.study.shapes)

    @cached_property
    def _blocks(self) -> dict[str, allocation.Blocks]:
        """By group, which methods meet in each trial. Empty where every trial has every method."""
        study, names = self.study, list(self.study.titles)
        if study.trial_size == len(names) or not study.task.shows_options:
            return {}
        pool = [self.stimuli[pk] for pk, _ in self.roles[TRIAL]]
        kinds = sorted({(stimulus.dataset, stimulus.aspect) for stimulus in pool})
        numbers = {kind: number for number, kind in enumerate(kinds)}
        datasets = np.array([numbers[stimulus.dataset, stimulus.aspect] for stimulus in pool])
        return {
            group: allocation.Blocks(
                study.seed + study.wave - 1,
                datasets,
                study.photos_per_visit,
                study.photos_for_everyone,
                len(names),
                study.trial_size,
                primary=names.index(study.primary) if study.primary else None,
                places=places,
                shapes=len(study.shapes),
            )
            for group, places in study.planned_places.items()
        }


def merging_of(study: Study) -> Merging:
    """For each of the wave's stimuli that is ready, the number of each method's option."""
    ready = study.wave_stimuli.filter(role=TRIAL, state=DONE, problem="").order_by("pk")
    names = list(study.titles)
    return tuple(
        option_numbers([option["methods"] for option in options], names)
        for options in ready.values_list("options", flat=True).iterator()
    )
