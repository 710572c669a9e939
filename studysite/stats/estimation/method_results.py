"""One method's numbers, for any task. What a task does not give stays None."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from studysite.stats.arrays import Flags, finite_or_none
from studysite.stats.clusters import LEVEL, Clusters, Means, clusters_needed, least_p
from studysite.stats.measures import Measure, Picks, Scores
from studysite.stats.tables.votes import NONE, Votes


@dataclass
class Estimate:
    """A mean with its 95% interval."""

    mean: float | None = None
    low: float | None = None
    high: float | None = None

    def hold_back(self) -> None:
        self.low = self.high = None


@dataclass
class FloorGap:
    """How far a method's IoU is above the blind floor that it is least surely above."""

    floor: str
    difference: float
    low: float | None
    high: float | None
    p: float | None
    p_adjusted: float | None = None  # for the number of methods
    is_above: bool | None = None  # whether it is shown to be above every floor


@dataclass
class MethodResult:
    """One method's numbers. Those about picks are also given for the first places of rankings."""

    picks: Picks = field(default_factory=Picks)
    share: float | None = None  # `votes` as a part of all votes
    low: float | None = None  # of `mean`; for choices, which have none, of `share`
    high: float | None = None
    votes: float | None = None  # a merged option's vote is split among its methods
    chance: float | None = None  # the share that random picks would give
    win_rate: float | None = None
    wins: int | None = None  # with full credit for a merged option, and for a tie
    shown: int = 0  # the votes that score it
    why_no_interval: str | None = None
    strength: float | None = None  # the log-strength in the model of Luce, or Plackett and Luce
    strength_low: float | None = None
    strength_high: float | None = None
    why_no_strength: str | None = None
    mean: float | None = None  # its mean rank, rating or IoU
    mean_rank: float | None = None  # `mean` again, for rankings. A skipped tie is the middle rank
    first_places: int | None = None  # with full credit for a merged option; ties don't count
    distribution: list[int] | None = None  # its ratings at each point of the result's `scale`
    displacement: Estimate | None = None  # of its edges from drawn ones, as a part of the photo
    over_floor: FloorGap | None = None

    @property
    def headline(self) -> Estimate:
        """The mean score that tables and figures lead with. The measure names and writes it."""
        if self.mean is None:
            return Estimate(self.picks.net, self.picks.low, self.picks.high)
        return Estimate(self.mean, self.low, self.high)

    def hold_back(self, reason: str) -> None:
        """Removes the intervals from which the tests could be guessed."""
        self.strength_low = self.strength_high = self.picks.low = self.picks.high = None
        self.over_floor = None
        self.low = self.high = None
        if self.mean is not None or self.share is not None:
            self.why_no_interval = reason
        if self.displacement:
            self.displacement.hold_back()


class Limits(NamedTuple):
    """The range of a score."""

    lowest: float
    highest: float


UNIT_RANGE = Limits(0, 1)


def estimate(mean: Means, limits: Limits) -> Estimate:
    """A mean with Student's interval. It has none where clusters are too few for any finding."""
    if least_p(mean.fewest_clusters) >= LEVEL:
        return Estimate(float(mean.value[0]))
    low, high = ((mean.value + margin).clip(*limits) for margin in (-mean.margin(), mean.margin()))
    return Estimate(float(mean.value[0]), finite_or_none(low), finite_or_none(high))


def clusters_of(votes: Votes, rows: Flags) -> Clusters:
    """The clusters of some of the votes."""
    return votes.clusters if rows.all() else votes.clusters.where(rows)


def mean_where(votes: Votes, values: Scores, rows: Flags, limits: Limits) -> Estimate:
    """The mean of the values in these rows, with its interval."""
    if not rows.any():
        return Estimate()
    return estimate(clusters_of(votes, rows).means(values[rows]), limits)


def mean_scores(votes: Votes, measure: Measure, limits: Limits) -> dict[str, MethodResult]:
    """By name, the mean score of each method that was shown."""
    results = {}
    for method in np.flatnonzero((votes.option_of != NONE).any(axis=1)).tolist():
        rows = measure.is_scored(votes, method)
        score = mean_where(votes, measure.scores(votes, method), rows, limits)
        results[votes.methods[method]] = MethodResult(
            mean=score.mean,
            low=score.low,
            high=score.high,
            shown=int(rows.sum()),
            why_no_interval=_why_no_interval(votes, rows) if score.low is None else None,
        )
    return results


def _why_no_interval(votes: Votes, rows: Flags) -> str:
    if not rows.any():
        return "it has no box, as with a finished image"
    clusters, needed = clusters_of(votes, rows), clusters_needed(LEVEL, 1)
    if clusters.fewest < needed:
        return clusters.obstacle or f"that takes {needed} participants and {needed} photos"
    return "its scores did not vary"
