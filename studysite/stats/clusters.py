"""The uncertainty of a mean of votes, where the same people judge the same photos."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy
from numpy.typing import NDArray

from studysite.stats.arrays import Floats

LEVEL = 0.05
FEW = 10  # people or photos; up to this many, the t test alone can't be trusted
NO_SPREAD, NO_LEAN = 1e-20, 1e-12  # a variance, and a mean, that only rounding left
_CAPS = 25  # how many caps `_capped` tries


class Leans(NamedTuple):
    """Means in the direction of the whole mean, with their t tests' terms, as (case, column)."""

    value: Floats
    error: Floats
    freedom: Floats


@dataclass(frozen=True)
class Means:
    """The mean of each column of values, with what its test and interval need.

    `error` is the standard error, or NaN where it can't be estimated.

    Where clusters are few, a mean has to pass an exact test of signs beside the t test. And the
    t test takes the best of `weaker`, or else one keen person could undo a finding by adding
    to its variance.
    """

    value: Floats
    error: Floats
    freedom: Floats  # degrees of freedom
    fewest_clusters: int
    weaker: Leans | None = None  # the same votes, with the keenest clusters held to some cap
    subset_leans: Floats | None = None  # the mean of each subset of the clusters, sorted

    def margin(self, level: float = LEVEL) -> Floats:
        """Half the width of Student's interval."""
        return np.asarray(scipy.special.stdtrit(self.freedom, 1 - level / 2) * self.error)

    def interval(self, level: float = LEVEL) -> tuple[Floats, Floats]:
        """The ends of the confidence interval.

        It excludes zero just when p is below the level, and is infinite if p never is.
        """
        if least_p(self.fewest_clusters) >= level:
            # An error that is not known leaves the ends NaN.
            return self.error - np.inf, self.error + np.inf
        lean, error, freedom = self._leans
        near = (lean - scipy.special.stdtrit(freedom, 1 - level / 2) * error).max(axis=0)
        far = np.abs(self.value) + self.margin(level)
        if self.subset_leans is not None:
            may_disagree = math.ceil(level / least_p(self.fewest_clusters)) - 2
            near = np.minimum(near, self.subset_leans[may_disagree])
            far = np.maximum(far, self.subset_leans[-1 - may_disagree])
        return np.where(self.value < 0, -far, near), np.where(self.value < 0, -near, far)

    def p(self) -> Floats:
        """The two-sided p against a mean of zero: the larger of the t test's and the sign test's.

        The sign test asks how often the clusters' sums would lean as far if each were as likely
        to be reversed, which is as often as a subset of them fails to lean the same way.
        """
        if self.fewest_clusters < 2:
            return np.full_like(self.value, np.nan)
        lean, error, freedom = self._leans
        by_t = 2 * scipy.special.stdtr(freedom, -lean.clip(min=0) / error).min(axis=0)
        is_unanimous = np.isnan(self.error) & (self.value != 0)
        disagreeing = 0 if self.subset_leans is None else (self.subset_leans <= NO_LEAN).sum(axis=0)
        by_signs = np.minimum((1 + disagreeing) * least_p(self.fewest_clusters), 1)
        return np.maximum(np.where(is_unanimous, 0, by_t), by_signs)

    @property
    def _leans(self) -> Leans:
        """The means that the t test may choose from."""
        return self.weaker or Leans(np.abs(self.value)[None], self.error[None], self.freedom[None])


def least_p(clusters: int) -> float:
    """The chance that this many people, or photos, all lean one way. No p is smaller."""
    return 0.5 ** (clusters - 1)


def clusters_needed(level: float, comparisons: int) -> int:
    """The fewest people, and photos, with which any of these comparisons can be a finding."""
    return math.floor(math.log2(comparisons / max(level, 1e-300))) + 2


def two_way_variance(
    by_person: Floats | float, by_photo: Floats | float, by_both: Floats | float
) -> Floats:
    """The variance clustered both ways, from the three that are each clustered one way."""
    variance = np.maximum(by_person + by_photo - by_both, np.maximum(by_person, by_photo))
    # People and photos that agree better than chance make votes no surer than separate ones.
    return np.asarray(np.maximum(variance, by_both))


class Clusters:
    """Two-way cluster-robust variances (Cameron, Gelbach and Miller 2011)."""

    def __init__(self, participant: NDArray[np.int_], image: NDArray[np.int_]) -> None:
        self.participant, self.image = pd.factorize(participant)[0], pd.factorize(image)[0]
        self.participants = int(self.participant.max(initial=-1)) + 1
        self.images = int(self.image.max(initial=-1)) + 1
        self.fewest = min(self.participants, self.images)

    @property
    def obstacle(self) -> str | None:
        """Why no variance can be estimated, or None if one can."""
        if not self.participants:
            return "there are no votes"
        if self.participants == 1:
            return "there is only one participant"
        return "there is only one photo" if self.images == 1 else None

    def where(self, rows: NDArray[np.bool_] | NDArray[np.int_]) -> "Clusters":
        """The clusters of these votes alone."""
        return Clusters(self.participant[rows], self.image[rows])

    def means(self, values: NDArray[np.generic]) -> Means:
        """The mean of each column of `values`, which is one number a vote or (vote, column)."""
        columns = np.asarray(values, dtype=float).reshape(len(self.participant), -1)
        mean = columns.mean(axis=0)
        if self.obstacle:
            unknown = np.full_like(mean, np.nan)
            return Means(mean, unknown, unknown, self.fewest)
        variances = self.variances(columns - mean)
        error, freedom = self._error_and_freedom(*variances)
        if self.fewest > FEW:
            return Means(mean, error, freedom, self.fewest)
        way = 0 if self.participants <= self.images else 1  # whichever has the fewer clusters
        adder = self.adders[way]
        counts = (np.ones(len(columns)) if adder is None else adder.sum(axis=1))[:, None]
        sums = (columns if adder is None else adder @ columns) * np.where(mean < 0, -1, 1)
        # Each row marks the clusters of one subset. The first would be the empty one.
        subsets = np.array(list(itertools.product((0, 1), repeat=self.fewest))[1:])
        subset_leans = np.sort(subsets @ sums / (subsets @ counts), axis=0)
        weaker_lean, variances[way] = _capped(sums / counts, counts)
        weaker = Leans(weaker_lean, *self._error_and_freedom(*variances))
        return Means(mean, error, freedom, self.fewest, weaker, subset_leans)

    def _error_and_freedom(
        self, by_person: Floats, by_photo: Floats, by_both: Floats
    ) -> tuple[Floats, Floats]:
        """The two-way standard error, and its degrees of freedom after Satterthwaite."""
        variance = two_way_variance(by_person, by_photo, by_both)
        variance[variance < NO_SPREAD] = np.nan
        noise = by_person**2 / (self.participants - 1) + by_photo**2 / (self.images - 1)
        # A few people who agree by chance would otherwise get the certainty of their many photos.
        most_freedom = 1.5 * (self.fewest - 1) if self.fewest <= FEW else len(self.participant) - 1
        return np.sqrt(variance), np.minimum(
            variance**2 / noise.clip(min=NO_SPREAD**2), most_freedom
        )

    def variances(self, residuals: Floats) -> list[Floats]:
        """The variances of the mean, clustered by participant, by photo, and by both."""
        variances = []
        for adder in self.adders:
            sums = residuals if adder is None else np.asarray(adder @ residuals)
            squares = np.einsum("ij,ij->j", sums, sums)
            variances.append(squares / len(residuals) ** 2 * len(sums) / (len(sums) - 1))
        return variances

    @cached_property
    def adders(self) -> list["scipy.sparse.csc_array[np.float64] | None"]:
        """Matrices that add up each cluster's votes. None where each vote is its own cluster."""
        cell = pd.factorize(self.participant * self.images + self.image)[0]
        vote_count = len(cell)
        return [
            None
            if codes.max() + 1 == vote_count
            else scipy.sparse.csc_array((np.ones(vote_count), codes, np.arange(vote_count + 1)))
            for codes in (self.participant, self.image, cell)
        ]


def _capped(leans: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """The mean and its variance by cluster, with the clusters' leans held to rising caps.

    `leans` is (cluster, column), and the results are (cap, column). The last cap holds none.
    """
    caps = np.linspace(leans.min(axis=0), leans.max(axis=0), _CAPS)
    capped, weights = np.minimum(leans, caps[:, None]), counts / counts.sum()
    mean = (capped * weights).sum(axis=1)
    squares = np.square((capped - mean[:, None]) * weights).sum(axis=1)
    return mean, squares * len(leans) / (len(leans) - 1)
