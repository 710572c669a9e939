"""Intervals and tests for how often something befalls a photo's crops.

A photo counts once, with the part of its crops that it befell. Such a part varies no more than a
yes or a no does, so the exact methods for counts err on the safe side.
"""

import numpy as np
import scipy

from studysite.stats.arrays import Floats, Ints
from studysite.stats.clusters import LEVEL
from studysite.stats.estimation.differences import Differences
from studysite.stats.estimation.method_results import Estimate


def rate_of(count: float, photos: int) -> Estimate:
    """The rate, with the interval of Clopper and Pearson."""
    rest = photos - count
    low = scipy.special.betaincinv(count, rest + 1, LEVEL / 2) if count > 0 else 0
    high = scipy.special.betaincinv(count + 1, rest, 1 - LEVEL / 2) if rest > 0 else 1
    return Estimate(count / photos, float(low), float(high))


def rate_differences(counts: Floats, photos: Ints) -> Differences:
    """Each value's rate, and Fisher's exact test of each two: twice the smaller tail."""
    from scipy.stats import hypergeom  # slow to import, and most studies have no use for it

    whole = counts.round()
    u, v = np.triu_indices(len(photos), 1)
    urn = photos[u] + photos[v], whole[u] + whole[v], photos[u]
    tail = np.minimum(hypergeom.cdf(whole[u], *urn), hypergeom.sf(whole[u] - 1, *urn))
    pairs = zip(u.tolist(), v.tolist(), strict=True)
    return Differences(counts / photos, dict(zip(pairs, (2 * tail).clip(max=1), strict=True)))
