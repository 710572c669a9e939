"""Each pair of methods, on the trials that showed both, with full credit for a merged option."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from studysite.stats.arrays import Flags, Floats, finite_or_none
from studysite.stats.clusters import LEVEL, NO_LEAN, Means, clusters_needed
from studysite.stats.estimation.unpaired import difference_of_means, on_shared_stimuli
from studysite.stats.measures import BEST, Measure
from studysite.stats.tables.votes import Votes


@dataclass
class Comparison:
    """Method `a` against method `b`, on the trials that showed both.

    The test is of `lead`, which is positive where `a` is ahead. What a win is follows the measure.
    """

    a: str
    b: str
    trials: int
    participants: int = 0
    images: int = 0
    a_wins: int = 0  # picks of a that did not hold b, or votes that scored a better
    b_wins: int = 0
    same_crop: int = 0  # trials in which the two were one option, skipped ties among them
    a_photos: int = 0  # photos on which a was ahead
    b_photos: int = 0
    preference: float | None = None  # a's part of both methods' wins
    preference_low: float | None = None  # only for choices, where it is the test's own interval
    preference_high: float | None = None
    difference: float | None = None  # a's win rate, rating or IoU minus b's; b's rank minus a's
    net_difference: float | None = None  # the same for best picks minus worst picks
    low: float | None = None  # of `lead`
    high: float | None = None
    p: float | None = None
    p_adjusted: float | None = None
    merged: float | None = None  # `same_crop` as a part of `trials`
    primary: bool = False
    significant: bool | None = None
    why_no_test: str | None = None
    no_preference: int = 0  # trials with two crops, of which the person found neither better
    paired: bool = True  # if not, `trials` are the votes for either, and no wins are counted
    why_no_interval: str | None = None
    measure: Measure = BEST

    @property
    def lead(self) -> float | None:
        """The mean lead of `a`, which is what is tested."""
        return self.difference if self.net_difference is None else self.net_difference

    @property
    def winner(self) -> str | None:
        """The method that is shown to be ahead, if one is."""
        if not self.significant:
            return None
        return self.a if (self.lead or 0) > 0 else self.b

    def hold_back(self, reason: str) -> None:
        """Removes the test, and all that it could be worked out from at a glance."""
        self.low = self.high = self.p = self.preference_low = self.preference_high = None
        self.why_no_test = self.why_no_interval = reason


def planned_among(comparisons: Sequence[Comparison]) -> list[Comparison]:
    """The primary comparisons, or all of them where none is primary."""
    return [pair for pair in comparisons if pair.primary] or list(comparisons)


def compare(votes: Votes, measure: Measure, methods: Sequence[str]) -> list[Comparison]:
    """Compares each pair of these methods, in their order. No p is corrected yet."""
    is_scored = {name: measure.is_scored(votes, votes.methods.index(name)) for name in methods}
    comparisons = []
    for names in itertools.combinations(methods, 2):
        a, b = map(votes.methods.index, names)
        if measure.is_unpaired(votes, a, b):
            comparisons.append(_unpaired(votes, measure, a, b))
        else:
            met = is_scored[names[0]] & is_scored[names[1]]
            comparisons.append(_paired(votes, measure, a, b, met))
    return comparisons


def _paired(votes: Votes, measure: Measure, a: int, b: int, met: Flags) -> Comparison:
    """Counts and tests one pair, in the votes that score both."""
    rows = np.flatnonzero(met)
    pair = Comparison(votes.methods[a], votes.methods[b], len(rows), measure=measure)
    if not len(rows):
        pair.why_no_test = measure.never_met
        return pair
    is_in_every_vote = len(rows) == len(votes)
    meetings = slice(None) if is_in_every_vote else rows
    clusters = votes.clusters if is_in_every_vote else votes.clusters.where(rows)
    leads = measure.lead(votes, a, b)[meetings]
    pair.participants = clusters.participants
    pair.images = min(clusters.images, votes.images)
    pair.a_wins, pair.b_wins = measure.wins(leads), measure.wins(-leads)
    if wins := pair.a_wins + pair.b_wins:
        pair.preference = pair.a_wins / wins
    by_photo = np.bincount(votes.image[meetings], leads)
    pair.a_photos, pair.b_photos = int((by_photo > NO_LEAN).sum()), int((by_photo < -NO_LEAN).sum())
    is_same_crop = votes.option_of[a, meetings] == votes.option_of[b, meetings]
    pair.same_crop = int(is_same_crop.sum())
    pair.no_preference = int((measure.is_level(votes, a, b)[meetings] & ~is_same_crop).sum())
    pair.merged = pair.same_crop / len(rows)
    mean = measure.mean_lead(clusters, leads)
    _add_test(pair, mean)
    if measure.counts_picks:
        _add_pick_rates(pair, mean, float(BEST.lead(votes, a, b)[meetings].mean()))
    if pair.p is None:
        why_alike = "their crops always merged" if pair.merged == 1 else "no vote set them apart"
        pair.why_no_test = clusters.obstacle or why_alike
    return pair


def _unpaired(votes: Votes, measure: Measure, a: int, b: int) -> Comparison:
    """Tests the difference of two methods' means, on the stimuli on which both were scored."""
    has_several_photos = votes.images > 1
    votes = votes.where(on_shared_stimuli(votes, measure, a, b))
    pair = Comparison(votes.methods[a], votes.methods[b], len(votes), paired=False, measure=measure)
    if not len(votes) or (has_several_photos and votes.images == 1):
        pair.why_no_test = "fewer than two photos have answers on both"
        return pair
    pair.participants, pair.images = votes.clusters.participants, votes.images
    pair.same_crop = int((votes.option_of[a] == votes.option_of[b]).sum())
    pair.merged = pair.same_crop / len(votes)
    mean = difference_of_means(votes, measure, a, b)
    _add_test(pair, mean)
    if pair.p is None:
        is_alone = mean.fewest_clusters < 2
        pair.why_no_test = (
            "one was judged by only one person" if is_alone else "no vote set them apart"
        )
    return pair


def _add_test(pair: Comparison, mean: Means) -> None:
    """Fills in a comparison's difference, its interval and its p, from its mean lead."""
    bound = pair.measure.largest_lead
    pair.difference, pair.p = float(mean.value[0]), finite_or_none(mean.p())
    pair.low, pair.high = (finite_or_none(end.clip(-bound, bound)) for end in mean.interval())
    if pair.low is None:
        needed = clusters_needed(LEVEL, 1)
        pair.why_no_interval = (
            f"that takes {needed} participants and {needed} photos"
            if mean.fewest_clusters < needed
            else "the answers did not vary, so their error is unknown"
        )


def _add_pick_rates(pair: Comparison, mean: Means, difference_in_best_picks: float) -> None:
    """Fills in the difference of win rates, and the interval of the preference."""
    if pair.measure.uses_worst:
        pair.net_difference, pair.difference = pair.difference, difference_in_best_picks
    if wins := pair.a_wins + pair.b_wins:
        # The difference on another scale, so that the two intervals never tell different stories.
        pair.preference_low, pair.preference_high = (
            finite_or_none((0.5 + end * pair.trials / wins / 2).clip(0, 1))
            for end in mean.interval()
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
