"""Each pair of methods, on the trials that showed both, with full credit for a merged option."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from studysite.stats.arrays import Flags, Floats, finite_or_none
from studysite.stats.clusters import Means
from studysite.stats.measures import BEST, Measure
from studysite.stats.tables.votes import NONE, Votes


@dataclass
class Comparison:
    """Method `a` against method `b`, on the trials that showed both.

    The test is of `net_difference` where the measure has one, and otherwise of `difference`. What a
    win is follows the measure too.
    """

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
    low: float | None = None  # of the difference that is tested
    high: float | None = None
    p: float | None = None
    p_adjusted: float | None = None
    merged: float | None = None  # `same_crop` as a part of `trials`
    primary: bool = False
    significant: bool | None = None
    why_no_test: str | None = None
    measure: Measure = BEST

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
    return [pair for pair in comparisons if pair.primary] or list(comparisons)


def compare(votes: Votes, measure: Measure, methods: Sequence[str]) -> list[Comparison]:
    """Compares each pair of these methods, in their order. No p is corrected yet."""
    was_shown = votes.option_of != NONE
    return [
        _compare(votes, measure, votes.methods.index(a), votes.methods.index(b), was_shown)
        for a, b in itertools.combinations(methods, 2)
    ]


def _compare(votes: Votes, measure: Measure, a: int, b: int, was_shown: Flags) -> Comparison:
    """Counts and tests one pair. `was_shown` is (method, vote)."""
    rows = np.flatnonzero(was_shown[a] & was_shown[b])
    pair = Comparison(votes.methods[a], votes.methods[b], len(rows), measure=measure)
    if not len(rows):
        pair.why_no_test = "they were never shown together"
        return pair
    is_in_every_vote = len(rows) == len(votes)
    meetings = slice(None) if is_in_every_vote else rows
    clusters = votes.clusters if is_in_every_vote else votes.clusters.where(rows)
    leads = measure.lead(votes, a, b)[meetings]
    pair.participants = clusters.participants
    pair.images = min(clusters.images, votes.images)
    # A trial never gives wins to both methods, so its lead counts one method's wins.
    pair.a_wins, pair.b_wins = int(leads[leads > 0].sum()), int(-leads[leads < 0].sum())
    by_photo = np.bincount(votes.image[meetings], leads)
    pair.a_photos, pair.b_photos = int((by_photo > 0).sum()), int((by_photo < 0).sum())
    pair.same_crop = int((votes.option_of[a, meetings] == votes.option_of[b, meetings]).sum())
    pair.merged = pair.same_crop / len(rows)
    pair.difference = float(BEST.lead(votes, a, b)[meetings].mean())
    _add_test(pair, clusters.means(leads), measure)
    if pair.p is None:
        why_alike = "their crops always merged" if pair.merged == 1 else "no vote set them apart"
        pair.why_no_test = clusters.obstacle or why_alike
    return pair


def _add_test(pair: Comparison, mean: Means, measure: Measure) -> None:
    """Fills in a comparison's p, its interval and its preference, from its mean lead."""
    low, high = mean.interval()
    bound = measure.largest_lead
    pair.net_difference = measure.net_difference(float(mean.value[0]))
    pair.low, pair.high = (
        finite_or_none(low.clip(min=-bound)),
        finite_or_none(high.clip(max=bound)),
    )
    pair.p = finite_or_none(mean.p())
    if wins := pair.a_wins + pair.b_wins:
        pair.preference = pair.a_wins / wins
        # The difference on another scale, so that the two intervals never tell different stories.
        pair.preference_low, pair.preference_high = (
            finite_or_none((0.5 + end * pair.trials / wins / 2).clip(0, 1)) for end in (low, high)
        )


def add_holm_correction(comparisons: Sequence[Comparison], level: float) -> None:
    """Fills in each adjusted p, and whether it is a finding at this level.

    Primary comparisons are corrected among themselves, and exploratory ones among all.
    """
    primary = [pair for pair in comparisons if pair.primary]
    for family in (comparisons, primary):  # the second overwrites the first
        tested = [pair for pair in family if pair.p is not None]
        for pair, p in zip(tested, holm(np.array([pair.p for pair in tested])), strict=True):
            pair.p_adjusted, pair.significant = float(p), bool(p < level)


def holm(p: Floats) -> Floats:
    """The adjusted p-values of Holm (1979), for a family along the first axis."""
    order = np.argsort(p, axis=0)
    remaining = np.expand_dims(np.arange(len(p), 0, -1), axis=tuple(range(1, p.ndim)))
    stepped = np.maximum.accumulate(np.take_along_axis(p, order, 0) * remaining).clip(max=1)
    return np.take_along_axis(stepped, np.argsort(order, axis=0), 0)
