"""What the planner asks of a task."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from cropping.common.errors import InputError
from studysite.stats.arrays import Floats, Ints
from studysite.stats.measures import Measure
from studysite.stats.power.outcomes import Outcomes
from studysite.stats.power.tastes import Tastes
from studysite.stats.tables import notation
from studysite.stats.tables.votes import Votes
from studysite.stats.wording import counted

SECONDS_A_TRIAL = 2.0  # before its options. It is assumed, as are all the tasks' times


class Cast(NamedTuple):
    """Who and what is in each simulated trial, numbered from 0 up."""

    participant: Ints
    image: Ints
    stimulus: Ints
    crop_of: Ints  # whose crop each method has, as (method, stimulus, study)


class Option(NamedTuple):
    """An option of one simulated trial."""

    name: str
    method: int  # any of those that it stands for


Shown = Sequence[Sequence[Option]]  # of each trial of one study


class SimulatedTask(ABC):
    """One kind of answer, with the settings that change what it can find."""

    fewest_methods: ClassVar[int] = 2
    skips_ties: ClassVar[bool] = True
    shows_options: ClassVar[bool] = True  # if not, every trial scores every method
    has_spread: ClassVar[bool] = False  # `Tastes.spread` bears on its answers
    cell_cost: ClassVar[int] = 1  # the work of simulating one score, beside that of a choice
    gap_limit: ClassVar[str] = "when this many crops merge"  # why a large gap can't be simulated

    @property
    @abstractmethod
    def measure(self) -> Measure:
        """What the results test."""

    @property
    def gap_measure(self) -> Measure:
        """What a gap is stated in."""
        return self.measure

    @property
    def gap_subject(self) -> str:
        """Completes "a gap in"."""
        return self.measure.quantity

    @property
    @abstractmethod
    def usual_gap(self) -> float:
        """The gap to plan for, unless one is given."""

    @abstractmethod
    def largest_gap(self, options: int) -> float:
        """A bound on the gap, in trials of so many methods."""

    @abstractmethod
    def write_gap(self, gap: float, rounded: bool = False) -> str:
        """A gap with its unit."""

    def read_gap(self, number: float) -> float:
        """The gap that `write_gap` writes with this number."""
        return number

    def check_gap(self, gap: float, options: int) -> None:
        """Refuses a gap that can't be one of this task."""
        if not 0 < gap < (largest := self.largest_gap(options)):
            raise InputError(
                f"a gap in {self.gap_subject} lies between 0 and {largest:g} here, like"
                f" {self.usual_gap:g}"
            )

    def answers(
        self, outcomes: Outcomes, cast: Cast, tastes: Tastes, rng: np.random.Generator
    ) -> Outcomes:
        """These outcomes, with whatever else goes into this task's answers."""
        return outcomes

    @abstractmethod
    def rows(self, outcomes: Outcomes, shown: Shown) -> pd.DataFrame:
        """The task's own columns of the first study's table, indexed by trial."""

    @abstractmethod
    def seconds(self, option_counts: Ints) -> Floats:
        """How long one screen of each of these trials takes."""

    @property
    @abstractmethod
    def timing(self) -> str:
        """What `seconds` assumes, as a clause."""

    def screens(self, option_counts: Ints) -> Ints:
        """How many screens each of these trials takes."""
        return np.where(option_counts > 1, 1, 0) if self.skips_ties else np.ones_like(option_counts)

    def answer_counts(self, option_counts: Ints) -> Ints:
        """How many answers each of these trials gives."""
        return self.screens(option_counts)

    def write_answers(self, answers: int, trials: int) -> str:
        """So many answers to so many trials, in words."""
        return counted(answers, self.measure.answer_noun)

    def assumptions(self, tastes: Tastes) -> list[str]:
        """Sentences on what else its simulated answers rest on."""
        return []

    def as_in_pilot(self, votes: Votes) -> Self:
        """The task with the settings that a pilot's votes show."""
        return self


def options_cell(options: Sequence[Option]) -> str:
    """The table's cell for these options, in their order."""
    return notation.join_cell(option.name for option in options)
