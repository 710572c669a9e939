"""Tests whether a mean of votes differs between the values of a column.

Each two values are compared with the two-way cluster-robust variance of their difference. A
person or photo that has votes under both adds its covariance, so one test serves a column that
parts people, like their group, and one that each person meets whole, like the shape.
"""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import scipy

from studysite.stats.arrays import Floats, Ints, first_rows, joint_codes
from studysite.stats.clusters import FEW, NO_LEAN, NO_SPREAD, Clusters, two_way_variance

VERY_FEW = 4  # so few clusters say too little of their variance to borrow freedom from the others
# So few may be of two camps, and all in one by chance, which makes Student's t too bold.
_PART_OF_FREEDOM = 0.9


class Differences(NamedTuple):
    """Each value's mean, and the p of each two values that can be compared."""

    means: Floats
    p: dict[tuple[int, int], float]


class Spread(NamedTuple):
    """The variance of a difference between two means, by one way of clustering."""

    variance: float
    freedom: float
    clusters: int  # in the value that has fewer


class ValueClusters:
    """Votes grouped by their value of a column, and within it by person, by photo and by both."""

    def __init__(self, clusters: Clusters, value: Ints, value_count: int) -> None:
        self.value, self.value_count = value, value_count
        cell = joint_codes(clusters.participant, clusters.image)
        self.ways = [
            _Way(cluster, value, value_count)
            for cluster in (clusters.participant, clusters.image, cell)
        ]

    def means(self, scores: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """For each value, its votes' whole weight, and their weighted mean score or else 0."""
        rows = np.flatnonzero(weights > 0)
        value, weights = self.value[rows], weights[rows]
        totals = np.asarray(np.bincount(value, weights, self.value_count), dtype=float)
        sums = np.bincount(value, scores[rows] * weights, self.value_count)
        return totals, sums / totals.clip(min=1)

    def differences(self, scores: Floats, weights: Floats) -> Differences:
        """Compares the values' mean scores. A vote counts as many times as its weight."""
        totals, means = self.means(scores, weights)
        rows = np.flatnonzero(weights > 0)  # in most choices, neither of a pair is picked
        value = self.value[rows]
        shares = weights[rows] / totals.clip(min=1)[value]
        residuals = (scores[rows] - means[value]) * shares
        people, photos, cells = (way.totals(rows, residuals, shares) for way in self.ways)
        can_vary = np.flatnonzero((people.clusters > 1) & (photos.clusters > 1)).tolist()
        p = {
            (u, v): _p(means[u] - means[v], u, v, people, photos, cells)
            for u, v in itertools.combinations(can_vary, 2)
        }
        return Differences(means, p)


def as_wins(leads: Floats) -> tuple[Floats, Floats]:
    """Leads in picks as scores and weights, whose mean is one's part of the wins less the other's.

    A trial without a win has no weight, and one with a best and a worst pick may have two.
    """
    return np.sign(leads), np.abs(leads)


def in_both(first: Differences, second: Differences) -> Differences:
    """The first means, with the p that two values differ the same way in the second too."""
    p = {}
    for u, v in first.p.keys() & second.p.keys():
        agree = (first.means[u] - first.means[v]) * (second.means[u] - second.means[v]) > 0
        p[u, v] = max(first.p[u, v], second.p[u, v]) if agree else 1.0
    return Differences(first.means, dict(sorted(p.items())))


def of_any(p: Mapping[tuple[int, int], float]) -> float:
    """The p that any two values differ: the least of their own, with Bonferroni's correction."""
    return min(1.0, min(p.values()) * len(p))


class _Way:
    """One way of clustering. An entry holds the votes of one cluster under one value."""

    def __init__(self, cluster: Ints, value: Ints, value_count: int) -> None:
        self.entry = joint_codes(cluster, value)
        firsts = first_rows(self.entry)
        self.cluster, self.value, self.value_count = cluster[firsts], value[firsts], value_count

    def totals(self, rows: Ints, residuals: Floats, shares: Floats) -> "_Totals":
        """Adds up these votes in each entry, and drops the entries that have none."""
        entry = self.entry[rows]
        share = np.asarray(np.bincount(entry, shares), dtype=float)
        used = np.flatnonzero(share > 0)
        residual = np.asarray(np.bincount(entry, residuals), dtype=float)[used]
        return _Totals(
            self.cluster[used], self.value[used], residual, share[used], self.value_count
        )


@dataclass(frozen=True)
class _Totals:
    """For each entry, what it adds to the error of its value's mean, and its part of the votes."""

    cluster: Ints
    value: Ints
    residual: Floats
    share: Floats
    value_count: int

    @cached_property
    def clusters(self) -> Ints:
        """How many clusters each value has."""
        return np.bincount(self.value, minlength=self.value_count)

    def spread(self, u: int, v: int) -> Spread:
        """The variance of the difference between two values, and its degrees of freedom."""
        both = [u, v]
        variances, weights = self._covariance.diagonal()[both], self._weights[both]
        freedoms, fewest = 1 / weights - 1, int(self.clusters[both].min())
        if self._shared[u, v]:
            return Spread(variances.sum() - 2 * self._covariance[u, v], freedoms.min(), fewest)
        # A few people may be alike by chance, so they are taken to vary as much as all do.
        pooled = np.average(variances / weights, weights=freedoms) * weights
        variances = np.where(self.clusters[both] <= FEW, np.maximum(variances, pooled), variances)
        if fewest <= VERY_FEW:
            return Spread(variances.sum(), _PART_OF_FREEDOM * freedoms.min(), fewest)
        freedom = min(_satterthwaite(variances, freedoms), _satterthwaite(weights, freedoms))
        return Spread(variances.sum(), freedom, fewest)

    def least_p(self, difference: float, u: int, v: int) -> float:
        """The p below which an exact test would not let this difference go.

        Few clusters must lean together further than if each were as likely to be reversed. And
        clusters that each have one value can be dealt out to the two in only so many ways.
        """
        of_u, of_v, shared = int(self.clusters[u]), int(self.clusters[v]), int(self._shared[u, v])
        by_signs = self._p_by_signs(difference, u, v) if of_u + of_v - shared <= FEW else 0
        if shared or min(of_u, of_v) > FEW:
            return by_signs
        return max(by_signs, (2 if of_u == of_v else 1) / math.comb(of_u + of_v, of_u))

    def _p_by_signs(self, difference: float, u: int, v: int) -> float:
        rows = np.isin(self.value, (u, v))
        errors = np.where(self.value[rows] == u, 1, -1) * self.residual[rows]
        parts = errors + difference * self.share[rows] / 2  # they add up to the difference
        leans = np.bincount(joint_codes(self.cluster[rows]), parts)
        return float((np.abs(_signs(len(leans)) @ leans) >= abs(difference) - NO_LEAN).mean())

    @cached_property
    def _covariance(self) -> Floats:
        """Of the values' means, by the jackknife: how far each would move without each cluster."""
        return self._products(self.residual / (1 - self.share).clip(min=NO_LEAN))

    @cached_property
    def _shared(self) -> Floats:
        """How many clusters have votes under each two values."""
        return self._products(np.ones(len(self.cluster)))

    @cached_property
    def _weights(self) -> Floats:
        """The variance of each value's mean, if each cluster's own mean had the variance 1."""
        return np.asarray(np.bincount(self.value, self.share**2, self.value_count), dtype=float)

    def _products(self, entries: Floats) -> Floats:
        """For each two values, the sum over the clusters of their two entries' product."""
        shape = (self.cluster.max() + 1, self.value_count)
        matrix = scipy.sparse.csr_array((entries, (self.cluster, self.value)), shape)
        return np.asarray((matrix.T @ matrix).toarray())


def _p(
    difference: float, u: int, v: int, people: _Totals, photos: _Totals, cells: _Totals
) -> float:
    """The two-sided p of one difference: the largest of the t test's and the exact tests'."""
    if abs(difference) < NO_LEAN:
        return 1.0
    ways = people.spread(u, v), photos.spread(u, v)
    by_cell = cells.spread(u, v)
    variance = float(two_way_variance(ways[0].variance, ways[1].variance, by_cell.variance))
    by_t = 0.0
    if variance >= NO_SPREAD:
        noise = sum(way.variance**2 / way.freedom for way in ways)
        limits = [way.freedom for way in ways if way.clusters <= FEW]
        freedom = min(variance**2 / max(noise, NO_SPREAD**2), by_cell.freedom, *limits)
        by_t = float(2 * scipy.special.stdtr(freedom, -abs(difference) / math.sqrt(variance)))
    return max(by_t, people.least_p(difference, u, v), photos.least_p(difference, u, v))


def _satterthwaite(variances: Floats, freedoms: Floats) -> float:
    """The degrees of freedom of a sum of independent variances."""
    if variances.sum() < NO_SPREAD:
        return float(freedoms.min())
    return float(variances.sum() ** 2 / (variances**2 / freedoms).sum())


@cache
def _signs(count: int) -> Floats:
    """Each way to keep or reverse this many numbers, as a row."""
    return np.array(list(itertools.product((1.0, -1.0), repeat=count)))
