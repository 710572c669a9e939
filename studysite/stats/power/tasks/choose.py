"""Simulated choices of the best option, and maybe of the worst."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from cropping.common.errors import InputError
from studysite.stats.arrays import Flags, Floats, Ints
from studysite.stats.measures import BEST, BEST_AND_WORST, Measure
from studysite.stats.power.outcomes import HesitantChoices, Outcomes
from studysite.stats.power.tasks.base import (
    SECONDS_A_TRIAL,
    Cast,
    Shown,
    SimulatedTask,
    options_cell,
)
from studysite.stats.power.tastes import Tastes
from studysite.stats.tables import notation
from studysite.stats.tables.votes import NONE, Votes
from studysite.stats.wording import choices_and_ties


@dataclass(frozen=True)
class Choose(SimulatedTask):
    best_and_worst: bool = False
    no_preference: bool = False

    _SECONDS_AN_OPTION = 1.0
    _WITH_WORST = 1.5  # times as long
    _FEWEST_POINTS, _MOST_POINTS = 0.5, 90

    @property
    def measure(self) -> Measure:
        return BEST_AND_WORST if self.best_and_worst else BEST

    @property
    def gap_measure(self) -> Measure:
        return BEST

    @property
    def gap_subject(self) -> str:
        return "how often methods are picked"

    @property
    def usual_gap(self) -> float:
        return 0.1

    def largest_gap(self, options: int) -> float:
        return 1

    def write_gap(self, gap: float, rounded: bool = False) -> str:
        return f"{100 * gap:.0f} points" if rounded else f"{100 * gap:g} points"

    def read_gap(self, number: float) -> float:
        if not self._FEWEST_POINTS <= number <= self._MOST_POINTS:
            raise InputError(
                f"a gap in {self.gap_subject} is {self._FEWEST_POINTS} to {self._MOST_POINTS}"
                " points"
            )
        return number / 100

    def check_gap(self, gap: float, options: int) -> None:
        if not 0 < gap < 1:
            raise InputError("the gap is a fraction between 0 and 1: write 0.1 for 10 points")

    def answers(
        self, outcomes: Outcomes, cast: Cast, tastes: Tastes, rng: np.random.Generator
    ) -> Outcomes:
        if not self.no_preference:
            return outcomes
        return HesitantChoices(**vars(outcomes), undecided=tastes.undecided)

    def rows(self, outcomes: Outcomes, shown: Shown) -> pd.DataFrame:
        def named(is_picked: Flags, otherwise: str) -> list[str]:
            return [
                next((name for name, method in options if picked[method]), otherwise)
                for options, picked in zip(shown, is_picked[:, :, 0].T.tolist(), strict=True)
            ]

        return pd.DataFrame(
            {
                "shown": list(map(options_cell, shown)),
                "chosen": named(outcomes.won, notation.NO_PREFERENCE),
                "worst": named(outcomes.lost, "") if self.best_and_worst else "",
            }
        )

    def seconds(self, option_counts: Ints) -> Floats:
        to_pick_best = SECONDS_A_TRIAL + self._SECONDS_AN_OPTION * option_counts
        # Of two options, the worst needs no pick of its own.
        picks_worst = self.best_and_worst & (option_counts > 2)
        return np.where(picks_worst, to_pick_best * self._WITH_WORST, to_pick_best)

    @property
    def timing(self) -> str:
        worst = f", times {self._WITH_WORST:g} with the worst" if self.best_and_worst else ""
        return (
            f"A choice takes {SECONDS_A_TRIAL:g} s, and {self._SECONDS_AN_OPTION:g} s an"
            f" option{worst}"
        )

    def write_answers(self, answers: int, trials: int) -> str:
        return choices_and_ties(answers, trials - answers)

    def assumptions(self, tastes: Tastes) -> list[str]:
        if not self.no_preference:
            return []
        return [f"People have no preference in the closest {tastes.undecided:.0%} of choices."]

    def as_in_pilot(self, votes: Votes) -> Self:
        return replace(self, no_preference=bool((votes.chosen == NONE).any()))
