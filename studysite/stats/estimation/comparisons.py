"""Each pair of methods, on the trials that showed both, with full credit for a merged option."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from studysite.stats.arrays import Flags, Floats, finite_or_none
from studysite.stats.clusters import Means
from studysite.stats.measures import BEST, Measure, measure_for
from studysite.stats.tables.votes import NONE, Votes


@dataclass
class Comparison:
    """With worst picks, the test is of `net_difference`, and a win is also b's being the worst."""

    a: str
    b: str
    trials: int
    participants: int = 0
    images: int = 0
    a_wins: int = 0  # picks of a that did not hold b
    b_wins: int = 0
    same_crop: int = 0  # trials in which the two were one option, skipped ties among them
    a_photos: int = 0  # photos on which a had more wins
    b_photos: int = 0
    preference: float | None = None  # a's part of both methods' wins
    preference_low: float | None = None
    preference_high: float | None = None
    difference: float | None = None  # a's win rate minus b's
    net_difference: float | None = None  # the same for best picks minus worst picks
    low: float | None = None
    high: float | None = None
    p: float | None = None
    p_adjusted: float | None = None
    merged: float | None = None
    primary: bool = False
    significant: bool | None = None
    why_no_test: str | None = None

    @property
    def measure(self) -> Measure:
        return measure_for(uses_worst=self.net_difference is not None)

    @property
    def winner(self) -> str | None:
        """The method that is shown to be preferred, if one is."""
        if not self.significant:
            return None
        return self.a if self.a_wins > self.b_wins else self.b

    def hold_back(self, reason: str) -> None:
        """Removes the test, and all that it could be worked out from at a glance."""
        self.low = self.high = self.p = self.preference_low = self.preference_high = None
        self.why_no_test = reason


def planned_among(comparisons: Sequence[Comparison]) -> list[Comparison]:
    """The primary comparisons, or all of them where none is primary."""
    return [one for one in comparisons if one.primary] or list(comparisons)


def compare(votes: Votes, measure: Measure, methods: Sequence[str]) -> list[Comparison]:
    was_shown = votes.option_of != NONE
    return [
        _compare(votes, measure, votes.methods.index(a), votes.methods.index(b), was_shown)
        for a, b in itertools.combinations(methods, 2)
    ]


def _compare(votes: Votes, measure: Measure, a: int, b: int, was_shown: Flags) -> Comparison:
    rows = np.flatnonzero(was_shown[a] & was_shown[b])
    result = Comparison(votes.methods[a], votes.methods[b], len(rows))
    if not len(rows):
        result.why_no_test = "they were never shown together"
        return result
    everywhere = len(rows) == len(votes)
    met = slice(None) if everywhere else rows
    clusters = votes.clusters if everywhere else votes.clusters.where(rows)
    leads = measure.lead(votes, a, b)[met]
    result.participants = clusters.participants
    result.images = min(clusters.images, votes.images)
    # A trial never gives wins to both methods, so its lead counts one method's wins.
    result.a_wins, result.b_wins = int(leads[leads > 0].sum()), int(-leads[leads < 0].sum())
    by_photo = np.bincount(votes.image[met], leads)
    result.a_photos, result.b_photos = int((by_photo > 0).sum()), int((by_photo < 0).sum())
    result.same_crop = int((votes.option_of[a, met] == votes.option_of[b, met]).sum())
    result.merged = result.same_crop / len(rows)
    result.difference = float(BEST.lead(votes, a, b)[met].mean())
    _add_test(result, clusters.means(leads), measure)
    if result.p is None:
        alike = "their crops always merged" if result.merged == 1 else "no vote set them apart"
        result.why_no_test = clusters.obstacle or alike
    return result


def _add_test(result: Comparison, mean: Means, measure: Measure) -> None:
    low, high = mean.interval()
    bound = measure.largest_lead
    result.net_difference = measure.net_difference(float(mean.value[0]))
    result.low, result.high = (
        finite_or_none(low.clip(min=-bound)),
        finite_or_none(high.clip(max=bound)),
    )
    result.p = finite_or_none(mean.p())
    if wins := result.a_wins + result.b_wins:
        result.preference = result.a_wins / wins
        # The difference on another scale, so that the two intervals never tell different stories.
        result.preference_low, result.preference_high = (
            finite_or_none((0.5 + end * result.trials / wins / 2).clip(0, 1)) for end in (low, high)
        )


def correct(comparisons: Sequence[Comparison], level: float) -> None:
    """Primary comparisons are corrected among themselves, and exploratory ones among all."""
    for family in (comparisons, [one for one in comparisons if one.primary]):
        tested = [one for one in family if one.p is not None]
        for one, p in zip(tested, holm(np.array([one.p for one in tested])), strict=True):
            one.p_adjusted, one.significant = float(p), bool(p < level)


def holm(p: Floats) -> Floats:
    """Holm's adjusted p-values, for a family along the first axis."""
    order = np.argsort(p, axis=0)
    remaining = np.arange(len(p), 0, -1).reshape(-1, *[1] * (p.ndim - 1))
    stepped = np.maximum.accumulate(np.take_along_axis(p, order, 0) * remaining).clip(max=1)
    return np.take_along_axis(stepped, np.argsort(order, axis=0), 0)
