"""The measures of Celona et al. 2021 (section 4.2), each for one photo."""

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

from cropping.geometry.boxes import Floats, Size, area, iou, to_fractions

EQUAL_AREA = 0.02


def plcc(scores: Floats, ratings: Floats) -> float:
    """Pearson's correlation. It is 0 where the scores are all equal, and so predict nothing."""
    if np.ptp(scores) == 0 or np.ptp(ratings) == 0:
        return 0.0
    return float(np.corrcoef(scores, ratings)[0, 1])


def srocc(scores: Floats, ratings: Floats) -> float:
    """Spearman's rank correlation."""
    return plcc(scipy.stats.rankdata(scores), scipy.stats.rankdata(ratings))


def top_accuracy(scores: Floats, ratings: Floats, k: int, n: int, weighted: bool = False) -> float:
    """Acc K/N: the share of the k boxes scored highest that are among the n rated highest.

    Boxes with equal ratings share the best of their ranks.
    """
    rank = scipy.stats.rankdata(-ratings, method="min")
    returned = np.sort(rank[np.argsort(-scores, kind="stable")[:k]])
    places_lost = (returned - np.arange(1, len(returned) + 1)).clip(min=0)
    weights = np.exp(-places_lost / n) if weighted else 1
    return float(np.mean((returned <= n) * weights))


def boundary_displacement(box: ArrayLike, truths: ArrayLike, size: Size) -> Floats:
    """How far the box's edges are from those of each true box, on average, in fractions."""
    return np.asarray(np.abs(to_fractions(truths, size) - to_fractions(box, size)).mean(axis=-1))


def mutual_iou(crops: Floats) -> float:
    """The mean IoU of two different ones of these crops."""
    first, second = np.triu_indices(len(crops), k=1)
    return float(iou(crops[first], crops[second]).mean())


def pair_credit(scores: Floats, votes: Floats) -> Floats:
    """For each (pair, side): 1 where the majority's choice scores higher, and 0.5 for a draw."""
    agreement = np.sign(scores[:, 0] - scores[:, 1]) * np.sign(votes[:, 0] - votes[:, 1])
    return np.asarray((agreement + 1) / 2)


def has_equal_area(pairs: Floats) -> NDArray[np.bool_]:
    """Which pairs, given as (pair, side, 4), have two boxes of about the same area."""
    areas = area(pairs)
    return np.asarray(np.ptp(areas, axis=1) < EQUAL_AREA * areas.max(axis=1))
