"""Simulated ratings on a scale."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from cropping.common.errors import InputError
from studysite.stats.arrays import Floats, Ints
from studysite.stats.measures import RATING, Measure
from studysite.stats.power.outcomes import Outcomes, Ratings
from studysite.stats.power.tasks.base import SECONDS_A_TRIAL, Cast, Shown, SimulatedTask
from studysite.stats.power.tastes import Tastes
from studysite.stats.tables.votes import Votes


@dataclass(frozen=True)
class Rate(SimulatedTask):
    points: int = 5
    one_at_a_time: bool = False

    fewest_methods, skips_ties, has_spread = 1, False, True
    gap_limit = "on this scale, when this many crops merge"

    _SECONDS_AN_OPTION = 2.5
    _MOOD_SD = 0.8  # of each of: a person's leniency, a photo's charm, and the moment
    _STEEPNESS = 1 / 9  # so that ratings on five points have an SD of about 1

    @property
    def measure(self) -> Measure:
        return RATING

    @property
    def gap_subject(self) -> str:
        return f"mean rating on a scale of {self.points}"

    @property
    def usual_gap(self) -> float:
        return round(0.05 * (self.points - 1), 2)

    def largest_gap(self, options: int) -> float:
        return self.points - 1

    def write_gap(self, gap: float, rounded: bool = False) -> str:
        return f"{gap:.2f} points" if rounded else f"{gap:g} points"

    def answers(
        self, outcomes: Outcomes, cast: Cast, tastes: Tastes, rng: np.random.Generator
    ) -> Outcomes:
        methods, trials, studies = outcomes.appeal.shape

        def moods(*shape: int) -> np.ndarray:
            return self._MOOD_SD * rng.standard_normal((*shape, studies), dtype=np.float32)

        mood = moods(cast.participant.max() + 1)[cast.participant]
        mood += moods(cast.image.max() + 1)[cast.image]
        # Crops that are seen together share the moment, which then cancels in their difference.
        if self.one_at_a_time:
            moment = np.take_along_axis(moods(methods, trials), cast.crop_of[:, cast.stimulus], 0)
        else:
            moment = moods(1, trials)
        steepness = self._STEEPNESS * tastes.spread
        return Ratings(
            **vars(outcomes), mood=mood + moment, points=self.points, steepness=steepness
        )

    def rows(self, outcomes: Outcomes, shown: Shown) -> pd.DataFrame:
        ratings = [outcomes.marks_of(method)[:, 0] for method in range(len(outcomes.appeal))]
        rows = [
            (trial, name, f"{ratings[method][trial]:g}")
            for trial, options in enumerate(shown)
            for name, method in options
        ]
        return pd.DataFrame(rows, columns=["trial", "method", "rating"]).set_index("trial")

    def seconds(self, option_counts: Ints) -> Floats:
        on_screen = np.ones_like(option_counts) if self.one_at_a_time else option_counts
        return SECONDS_A_TRIAL + self._SECONDS_AN_OPTION * on_screen

    @property
    def timing(self) -> str:
        return f"A screen takes {SECONDS_A_TRIAL:g} s, and {self._SECONDS_AN_OPTION:g} s a rating"

    def screens(self, option_counts: Ints) -> Ints:
        return option_counts if self.one_at_a_time else super().screens(option_counts)

    def answer_counts(self, option_counts: Ints) -> Ints:
        return option_counts

    def assumptions(self, tastes: Tastes) -> list[str]:
        point = 1 / (self._STEEPNESS * tastes.spread * self.points)
        sentences = [f"One point of the scale is {point:.2g} log-odds."]
        if self.one_at_a_time:
            sentences.append(f"Seeing a crop alone adds noise with SD {self._MOOD_SD:g}.")
        return sentences

    def as_in_pilot(self, votes: Votes) -> Self:
        if len(votes.scale) < 2 or not all(float(rating).is_integer() for rating in votes.scale):
            raise InputError("the pilot's ratings must be whole numbers, and not all the same")
        return replace(self, points=int(votes.scale[-1] - min(votes.scale[0], 1)) + 1)
