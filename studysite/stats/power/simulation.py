"""Simulated studies, with tastes that vary by person and by photo."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from studysite.stats.arrays import Flags, Floats, Ints
from studysite.stats.design import allocation
from studysite.stats.measures import BEST, BEST_AND_WORST, Measure
from studysite.stats.tables import notation
from studysite.stats.tables.table import ANSWERS

# Blocks repeat sooner than in a study, which only large designs reach, to keep the planner quick.
_LONGEST_CYCLE = 2000

Merging = tuple[tuple[int, ...], ...]  # for each photo, the number of each method's option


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

    @property
    def measure(self) -> Measure:
        return BEST_AND_WORST if self.best_and_worst else BEST

    @property
    def visit(self) -> int:
        """How many photos a participant sees."""
        return min(self.photos_per_visit or self.images, self.images)

    @property
    def options(self) -> int:
        """How many methods a trial shows."""
        return min(self.options_per_trial or self.methods, self.methods)

    @cached_property
    def trials(self) -> "Trials":
        """The trials of the whole study, allocated as in a real one."""
        places = range(self.participants)
        sizes = self.datasets or (self.images,)
        pool = np.array(
            allocation.interleaved([[dataset] * size for dataset, size in enumerate(sizes)])
        )
        visits = [
            allocation.photos_of_place(place, self.images, self.visit, self.shared_photos)[0]
            for place in places
        ]
        image = np.concatenate(visits)
        shown = np.full((self.methods, len(image)), self.options == self.methods)
        if self.options < self.methods:
            blocks = allocation.Blocks(
                self.seed,
                pool,
                self.visit,
                self.shared_photos,
                self.methods,
                self.options,
                primary=0 if self.has_primary else None,
                places=self.participants,
                longest_cycle=_LONGEST_CYCLE,
            )
            dealt = np.concatenate([blocks.of_place(place) for place in places])
            shown[dealt.T, np.arange(len(image))] = True
        participant = np.arange(self.participants).repeat(self.visit)
        return Trials(participant, image, shown, pool[image], self.merging, self.has_primary)

    def strangers(self, count: int) -> "Trials":
        """Trials like this design's, no two of them by one person or on one photo."""
        shown = np.arange(self.methods)[:, None].repeat(count, axis=1) < self.options
        everyone = np.arange(count)
        return Trials(everyone, everyone, shown, None, self.merging, self.has_primary)


@dataclass(frozen=True)
class Trials:
    """Who sees which methods on which photo, in each trial."""

    participant: Ints
    image: Ints
    shown: Flags  # (method, trial)
    dataset: Ints | None = None
    merging: Merging = ()
    has_primary: bool = False


@dataclass(frozen=True)
class Tastes:
    """How simulated people and photos vary. Standard deviations are in log-odds."""

    by_person: float = 0.3
    by_photo: float = 0.8
    merged: float = 0.35  # of the photos, those on which two methods give one crop
    near_twins: float = 0.0  # and those on which two crops look alike but stay apart
    same_pair: bool = False  # it is always the last two methods that merge
    by_dataset: float = 0.0  # the lead of a dataset's favourite; the methods take turns at that


@dataclass(frozen=True)
class Outcomes:
    """How much each method appealed in simulated trials. Each array is (method, trial, study)."""

    appeal: Floats  # equal for merged methods
    shown: Flags
    leaders_part: Floats  # of the option that each method is in

    def with_advantage(self, advantage: float) -> "Outcomes":
        """The outcomes with the first method further ahead by this much.

        A merged option has its methods' mean advantage.
        """
        return replace(self, appeal=self.appeal + advantage * self.leaders_part)

    @cached_property
    def won(self) -> Flags:
        """Where each method was in the option that appealed most."""
        offered = np.where(self.shown, self.appeal, -np.inf)
        return np.asarray(offered == offered.max(axis=0))

    @cached_property
    def lost(self) -> Flags:
        """Where each method was in the option that appealed least."""
        offered = np.where(self.shown, self.appeal, np.inf)
        return np.asarray(offered == offered.min(axis=0))

    @cached_property
    def option_counts(self) -> Ints:
        """How many options are left once crops have merged, as (trial, study)."""
        ordered = np.sort(np.where(self.shown, self.appeal, np.nan), axis=0)
        return np.asarray((np.diff(ordered, axis=0) > 0).sum(axis=0) + 1)


def simulate(
    trials: Trials, tastes: Tastes, advantage: float, studies: int, rng: np.random.Generator
) -> Outcomes:
    """Simulates these trials in many studies, with choices by Luce's model.

    The first method is ahead of all the others by `advantage`, in log-odds.
    """
    methods, count = trials.shown.shape
    image = pd.factorize(trials.image)[0]
    photos, people = image.max() + 1, trials.participant.max() + 1

    def normal(rows: int, spread: float) -> np.ndarray:
        return rng.standard_normal((methods, rows, studies), dtype=np.float32) * np.float32(spread)

    taste = normal(people, tastes.by_person)[:, trials.participant]
    taste += normal(photos, tastes.by_photo)[:, image]
    if tastes.by_dataset and trials.dataset is not None:
        turns = rng.random((methods, 1, studies)).argsort(axis=0)
        is_favourite = turns == trials.dataset[:, None] % methods
        taste += np.where(is_favourite, np.float32(tastes.by_dataset), np.float32(0))
    # Gumbel noise, with which picking the highest appeal is Luce's model.
    whim = -np.log(rng.standard_exponential((methods, count, studies), dtype=np.float32) + 1e-30)
    same, alike = _twins(trials, tastes, (methods, photos, studies), rng)
    if tastes.near_twins:
        taste = np.take_along_axis(taste, alike[:, image], axis=0)
    appeal = np.take_along_axis(taste + whim, same[:, image], axis=0)
    with_leader = (same == same[0]).astype(np.float32)
    leaders_part = (with_leader / with_leader.sum(axis=0))[:, image]
    return Outcomes(appeal, trials.shown[:, :, None], leaders_part).with_advantage(advantage)


def _twins(
    trials: Trials, tastes: Tastes, shape: tuple[int, int, int], rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Whose crop each method has, and whose it looks like, as (method, photo, study)."""
    methods, own = shape[0], np.arange(shape[0], dtype=np.int8)[:, None, None]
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
    """One study as a vote table, with the methods `m0`, `m1` and so on."""
    trials = design.trials
    assert trials.dataset is not None
    outcomes = simulate(trials, tastes, advantage, 1, rng)
    appeal = np.where(trials.shown, outcomes.appeal[:, :, 0], np.nan).T
    # An option is a bit mask of its methods, and is kept only at the first of them.
    bits = 2 ** np.arange(design.methods)
    merged_with = (appeal[:, :, None] == appeal[:, None]) @ bits
    first_of_option = (merged_with > 0) & (merged_with % bits == 0)
    options = rng.permuted(np.where(first_of_option, merged_with, 0), axis=1)
    names = {
        int(mask): notation.write_option(f"m{index}" for index in np.flatnonzero(mask & bits))
        for mask in np.unique(options)
    }

    table = pd.DataFrame(
        {
            "participant": trials.participant.astype(str),
            "image": trials.image.astype(str),
            "dataset": [f"d{dataset}" for dataset in trials.dataset] if design.datasets else "",
            "shown": [
                notation.join_cell(names[mask] for mask in row if mask) for row in options.tolist()
            ],
            **dict.fromkeys(ANSWERS, ""),
            "simulated": "true",
        }
    )
    for column, is_named in design.measure.answer_columns(outcomes).items():
        table[column] = [names[mask] for mask in (bits @ is_named[:, :, 0]).tolist()]
    return table
