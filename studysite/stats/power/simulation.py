"""Simulated studies, with tastes that vary by person and by photo."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from studysite.stats.arrays import Flags, Ints
from studysite.stats.design import allocation
from studysite.stats.power.outcomes import Outcomes
from studysite.stats.power.tasks import Cast, Choose, Draw, Option, Rank, Rate, SimulatedTask
from studysite.stats.power.tastes import Tastes
from studysite.stats.tables import notation
from studysite.stats.tables.table import ASPECT, GROUP

__all__ = ["Design", "Merging", "Tastes", "Trials", "simulate", "simulated_table"]

# Blocks repeat sooner than in a study, which only large designs reach, to keep the planner quick.
_LONGEST_CYCLE = 2000

Merging = tuple[tuple[int, ...], ...]  # for each stimulus, the number of each method's option


@dataclass(frozen=True)
class Design:
    """What the planner needs to know of a study. Methods and photos are only counted."""

    participants: int
    images: int  # in the pool
    methods: int
    photos_per_visit: int | None = None  # all of them, if None
    shared_photos: int = 0
    options_per_trial: int | None = None
    best_and_worst: bool = False
    has_primary: bool = False  # the first method is compared with each other one
    looks: tuple[int, ...] = ()
    practice_trials: int = 0
    checks: int = 0
    repeats: int = 0
    datasets: tuple[int, ...] = ()  # their sizes; one dataset, if empty
    merging: Merging = ()  # that of real photos, in place of an assumed one
    seed: int = 0
    task: str = "choose"  # as a study file names it. The next three are settings of tasks
    no_preference: bool = False
    scale_points: int = 5
    one_at_a_time: bool = False
    shapes: int = 1  # at which each photo is cropped
    groups: tuple[tuple[str, int], ...] = ()  # each one's name and places; `participants` in all
    questions: int = 0  # the researcher's own, with answers to pick
    text_questions: int = 0

    @property
    def simulated_task(self) -> SimulatedTask:
        tasks = (
            Choose(self.best_and_worst, self.no_preference),
            Rank(),
            Rate(self.scale_points, self.one_at_a_time),
            Draw(),
        )
        return next(task for task in tasks if task.measure.task == self.task)

    @property
    def visit(self) -> int:
        """How many trials a participant gets. Without a number, that is each photo once."""
        return min(self.photos_per_visit or self.images, self.images * self.shapes)

    @property
    def options(self) -> int:
        """How many methods a trial scores."""
        if not self.simulated_task.shows_options:
            return self.methods
        return min(self.options_per_trial or self.methods, self.methods)

    def resized(self, participants: int) -> "Design":
        """The design for about so many people, with its groups and looks in proportion."""
        groups = tuple(
            (name, max(1, round(places * participants / self.participants)))
            for name, places in self.groups
        )
        participants = sum(places for _, places in groups) or participants
        looks = tuple(max(1, look * participants // self.participants) for look in self.looks)
        return replace(self, participants=participants, groups=groups, looks=looks)

    @cached_property
    def trials(self) -> "Trials":
        """The trials of the whole study, allocated as in a real one."""
        sizes = self.datasets or (self.images,)
        datasets = allocation.interleaved([[dataset] * size for dataset, size in enumerate(sizes)])
        # These two are of each stimulus, in the order of the allocation's pool.
        dataset = np.tile(datasets, self.shapes)
        later = np.arange(self.shapes)[:, None]
        shape = ((later + allocation.first_shapes(datasets, self.shapes)) % self.shapes).ravel()
        group_sizes = [places for _, places in self.groups] or [self.participants]
        people = [(group, place) for group, size in enumerate(group_sizes) for place in range(size)]
        rotation = (self.images, self.visit, self.shared_photos, self.shapes)
        stimulus = np.concatenate(
            [allocation.photos_of_place(place, *rotation)[0] for _, place in people]
        )
        shown = np.full((self.methods, len(stimulus)), self.options == self.methods)
        if self.options < self.methods:
            blocks = [self._blocks(dataset * self.shapes + shape, size) for size in group_sizes]
            dealt = np.concatenate([blocks[group].of_place(place) for group, place in people])
            shown[dealt.T, np.arange(len(stimulus))] = True
        return Trials(
            participant=np.arange(len(people)).repeat(self.visit),
            image=stimulus % self.images,
            stimulus=stimulus,
            shown=shown,
            task=self.simulated_task,
            dataset=dataset[stimulus],
            shape=shape[stimulus],
            group=np.repeat([group for group, _ in people], self.visit),
            merging=self.merging,
            has_primary=self.has_primary,
        )

    def _blocks(self, kinds: Ints, places: int) -> allocation.Blocks:
        """Deals the methods to one group. `kinds` tells each stimulus's dataset and shape."""
        return allocation.Blocks(
            self.seed,
            kinds,
            self.visit,
            self.shared_photos,
            self.methods,
            self.options,
            primary=0 if self.has_primary else None,
            places=places,
            longest_cycle=_LONGEST_CYCLE,
            shapes=self.shapes,
        )

    def strangers(self, count: int) -> "Trials":
        """Trials like this design's, no two of them by one person or on one photo."""
        shown = np.arange(self.methods)[:, None].repeat(count, axis=1) < self.options
        everyone = np.arange(count)
        return Trials(
            participant=everyone,
            image=everyone,
            stimulus=everyone,
            shown=shown,
            task=self.simulated_task,
            merging=self.merging,
            has_primary=self.has_primary,
        )


@dataclass(frozen=True)
class Trials:
    """Who sees which methods on which photo, in each trial."""

    participant: Ints
    image: Ints
    stimulus: Ints  # a photo at one shape
    shown: Flags  # (method, trial)
    task: SimulatedTask = field(default_factory=Choose)
    dataset: Ints | None = None
    shape: Ints | None = None
    group: Ints | None = None
    merging: Merging = ()
    has_primary: bool = False


def simulate(
    trials: Trials, tastes: Tastes, advantage: float, studies: int, rng: np.random.Generator
) -> Outcomes:
    """Simulates these trials in many studies, with preferences by Luce's model.

    The first method is ahead of all the others by `advantage`, in log-odds.
    """
    methods, count = trials.shown.shape
    image, stimulus = pd.factorize(trials.image)[0], pd.factorize(trials.stimulus)[0]
    photos, people = image.max() + 1, trials.participant.max() + 1

    def normal(rows: int, spread: float) -> np.ndarray:
        return rng.standard_normal((methods, rows, studies), dtype=np.float32) * np.float32(spread)

    taste = normal(people, tastes.by_person)[:, trials.participant]
    taste += normal(photos, tastes.by_photo)[:, image]
    for lead, values, turns_in_all in (
        (tastes.by_dataset, trials.dataset, methods),
        (tastes.by_shape, trials.shape, None),
        (tastes.by_group, trials.group, None),
    ):
        if lead and values is not None and values.any():
            cycle = turns_in_all or min(values.max() + 1, methods)
            turns = rng.random((methods, 1, studies)).argsort(axis=0)
            is_favourite = turns % cycle == values[:, None] % cycle
            taste += np.where(is_favourite, np.float32(lead), np.float32(0))
    # Gumbel noise, with which picking the highest appeal is Luce's model.
    whim = -np.log(rng.standard_exponential((methods, count, studies), dtype=np.float32) + 1e-30)
    same, alike = _twins(trials, tastes, (methods, stimulus.max() + 1, studies), rng)
    if tastes.near_twins:
        taste = np.take_along_axis(taste, alike[:, stimulus], axis=0)
    appeal = np.take_along_axis(taste + whim, same[:, stimulus], axis=0)
    with_leader = (same == same[0]).astype(np.float32)
    leaders_part = (with_leader / with_leader.sum(axis=0))[:, stimulus]
    outcomes = Outcomes(appeal, trials.shown[:, :, None], leaders_part).with_advantage(advantage)
    cast = Cast(trials.participant, image, stimulus, same)
    return trials.task.answers(outcomes, cast, tastes, rng)


def _twins(
    trials: Trials, tastes: Tastes, shape: tuple[int, int, int], rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Whose crop each method has, and whose it looks like, as (method, stimulus, study)."""
    methods, own = shape[0], np.arange(shape[0], dtype=np.int8)[:, None, None]
    if methods == 1:
        return np.zeros(shape, dtype=int), np.zeros(shape, dtype=int)
    if trials.merging:
        options = np.array(trials.merging, dtype=np.int8).T
        # Any rival may be the one that matters, and so may any leader unless one is planned.
        luck = rng.random(shape)
        if trials.has_primary:
            luck[0] -= 1  # so that it sorts first
        options = options[luck.argsort(axis=0), rng.integers(options.shape[1], size=shape[1:])]
        same = np.stack([(options == option).argmax(axis=0) for option in options])
        return same, same
    first = rng.integers(methods, size=shape[1:], dtype=np.int8)
    second = (first + rng.integers(1, methods, size=first.shape)) % methods
    luck = rng.random(first.shape)
    if tastes.same_pair:
        first[luck < tastes.merged], second[luck < tastes.merged] = methods - 1, methods - 2
    same = np.where((own == second) & (luck < tastes.merged), first, own)
    alike = np.where((own == second) & (luck < tastes.merged + tastes.near_twins), first, own)
    return same, alike


def simulated_table(
    design: Design, tastes: Tastes, advantage: float, rng: np.random.Generator
) -> pd.DataFrame:
    """One study as a table of answers, with the methods `m0`, `m1` and so on."""
    trials = design.trials
    assert trials.dataset is not None and trials.shape is not None and trials.group is not None
    outcomes = simulate(trials, tastes, advantage, 1, rng)
    table = pd.DataFrame(
        {
            "participant": trials.participant.astype(str),
            "image": trials.image.astype(str),
            "dataset": [f"d{dataset}" for dataset in trials.dataset] if design.datasets else "",
        }
    )
    if design.shapes > 1:
        table[ASPECT] = [f"{shape + 1}:1" for shape in trials.shape]
    if design.groups:
        table[GROUP] = [design.groups[group][0] for group in trials.group]
    answers = trials.task.rows(outcomes, _shown_options(outcomes, rng))
    return table.join(answers).assign(simulated="true").reset_index(drop=True)


def _shown_options(outcomes: Outcomes, rng: np.random.Generator) -> list[list[Option]]:
    """The options of each trial of the first study, in random order."""
    appeal = np.where(outcomes.shown, outcomes.appeal, np.nan)[:, :, 0].T
    # An option is a bit mask of its methods, and is kept only at the first of them.
    bits = 2 ** np.arange(appeal.shape[1])
    merged_with = (appeal[:, :, None] == appeal[:, None]) @ bits
    first_of_option = (merged_with > 0) & (merged_with % bits == 0)
    masks = rng.permuted(np.where(first_of_option, merged_with, 0), axis=1)
    options = {}
    for mask in np.unique(masks[masks > 0]).tolist():
        methods = np.flatnonzero(mask & bits).tolist()
        options[mask] = Option(notation.write_option(f"m{index}" for index in methods), methods[0])
    return [[options[mask] for mask in row if mask] for row in masks.tolist()]
