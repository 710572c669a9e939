"""Simulated rankings of all options."""

from dataclasses import dataclass

import pandas as pd

from studysite.stats.arrays import Floats, Ints
from studysite.stats.measures import RANKING, Measure
from studysite.stats.power.outcomes import Outcomes
from studysite.stats.power.tasks.base import SECONDS_A_TRIAL, Shown, SimulatedTask, options_cell
from studysite.stats.wording import counted


@dataclass(frozen=True)
class Rank(SimulatedTask):
    _SECONDS_AN_OPTION = 2.0

    @property
    def measure(self) -> Measure:
        return RANKING

    @property
    def usual_gap(self) -> float:
        return 0.3

    def largest_gap(self, options: int) -> float:
        return options / 2  # from the first place to the mean of the others

    def write_gap(self, gap: float, rounded: bool = False) -> str:
        return f"{gap:.2f} places" if rounded else f"{gap:g} places"

    def rows(self, outcomes: Outcomes, shown: Shown) -> pd.DataFrame:
        rankings = [
            options_cell(sorted(options, key=lambda option: -appeal[option.method]))
            for options, appeal in zip(shown, outcomes.appeal[:, :, 0].T.tolist(), strict=True)
        ]
        return pd.DataFrame({"shown": list(map(options_cell, shown)), "ranking": rankings})

    def seconds(self, option_counts: Ints) -> Floats:
        return SECONDS_A_TRIAL + self._SECONDS_AN_OPTION * option_counts

    @property
    def timing(self) -> str:
        return f"A ranking takes {SECONDS_A_TRIAL:g} s, and {self._SECONDS_AN_OPTION:g} s an option"

    def write_answers(self, answers: int, trials: int) -> str:
        rankings, ties = super().write_answers(answers, trials), trials - answers
        return f"{rankings} and {counted(ties, 'tie')}" if ties else rankings
