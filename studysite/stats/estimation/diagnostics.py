"""What else could explain the votes: position, merging and the size of crops."""

from dataclasses import dataclass

import numpy as np
import scipy

from cropping.geometry.boxes import area, iou
from studysite.stats.arrays import Floats, Ints, finite_or_none, first_rows, joint_codes
from studysite.stats.clusters import least_p
from studysite.stats.estimation.method_results import clusters_of
from studysite.stats.tables.votes import NONE, Votes

_SAME_SIZE = 0.02  # areas this close, as a part of the larger, count as equal


@dataclass
class PositionBias:
    """The wins at each position, those that chance gives, and the p of their difference."""

    wins: list[int]
    expected: list[float]
    p: float | None


@dataclass
class Merging:
    """How often crops merged, and how alike those that stayed apart were."""

    merged: float  # of all trials, skipped ties too, those with a merged option
    ties: float
    overlap: float | None  # the mean IoU between the options of a trial


@dataclass
class SizeBias:
    """How often the largest crop was chosen, beside how often chance would choose it."""

    largest_chosen: float | None = None
    chance: float | None = None
    p: float | None = None
    why_not: str | None = None


def position_bias(votes: Votes) -> PositionBias:
    """Tests whether some positions win more often than chance, in trials of any size.

    This is Pearson's test, scaled for people's and photos' own leanings by the clustered variance
    over that of independent votes (Rao and Scott 1981).
    """
    positions = int(votes.option_counts.max())
    wins = np.bincount(votes.chosen[votes.has_pick], minlength=positions)
    expected, covariance = np.zeros(positions), np.zeros((positions, positions))
    for count, trials in enumerate(np.bincount(votes.option_counts[votes.has_pick])[2:], start=2):
        chances = np.where(np.arange(positions) < count, 1 / count, 0)
        expected += trials * chances
        covariance += trials * (np.diag(chances) - np.outer(chances, chances))
    excess = wins - expected
    statistic = float(excess @ np.linalg.pinv(covariance, rtol=1e-10) @ excess)
    p = _clustered_p(votes, statistic, np.trace(covariance)) if expected.min() >= 5 else None
    return PositionBias(wins.tolist(), expected.tolist(), p)


def _clustered_p(votes: Votes, statistic: float, independent_variance: float) -> float | None:
    """The p of Pearson's statistic by an F test, or None where no variance can be estimated."""
    clusters = clusters_of(votes, votes.has_pick)
    if clusters.obstacle:
        return None
    chosen, counts = votes.chosen[votes.has_pick], votes.option_counts[votes.has_pick]
    means = [
        clusters.means(
            np.where(chosen == position, 1, 0) - np.where(position < counts, 1 / counts, 0)
        )
        for position in range(counts.max())
    ]
    variances = np.nan_to_num([mean.error[0] for mean in means]) ** 2 * len(chosen) ** 2
    if not variances.any():
        return least_p(means[0].fewest_clusters)
    freedom = np.average(np.nan_to_num([mean.freedom[0] for mean in means]), weights=variances)
    # Where one position's variance dwarfs the others', the test has fewer directions in effect.
    directions = min(len(means) - 1, max(1, variances.sum() ** 2 / np.square(variances).sum() - 1))
    ratio = max(statistic, 0) / (len(means) - 1) * independent_variance / variances.sum()
    p = float(scipy.special.fdtrc(directions, directions * freedom, ratio))
    return max(p, least_p(means[0].fewest_clusters))


def merging(votes: Votes) -> Merging:
    """How often options merged, and their mean overlap where the votes have boxes."""
    overlap = None
    if votes.boxes is not None:
        unit, _, boxes = _boxes_by_unit(votes)
        first, second = np.triu_indices(boxes.shape[1], 1)
        overlaps = iou(boxes[:, first], boxes[:, second])
        weights = np.where(np.isfinite(overlaps), np.bincount(unit)[:, None], 0)
        if weights.any():
            overlap = float(np.average(np.nan_to_num(overlaps), weights=weights))
    return Merging(float(votes.shows_merged.mean()), float((~votes.is_choice).mean()), overlap)


def size_bias(votes: Votes) -> SizeBias:
    """Tests whether the largest crop is chosen more or less often than by chance.

    Only picks among which one crop was clearly the largest count.
    """
    if votes.boxes is None:
        return SizeBias(why_not="the votes come without boxes")
    unit, options, boxes = _boxes_by_unit(votes)
    areas = np.where(options == NONE, 0, area(boxes))
    near_largest = areas >= areas.max(axis=1, keepdims=True) * (1 - _SAME_SIZE)
    largest = options[np.arange(len(options)), areas.argmax(axis=1)]
    rows = (near_largest.sum(axis=1) == 1)[unit] & votes.has_pick
    if not rows.any():
        return SizeBias(why_not="no trial had one crop that was clearly the largest")
    with_largest = votes.where(rows)
    chose_largest = with_largest.chosen_option == largest[unit[rows]]
    chance = 1 / with_largest.option_counts
    clusters = votes.clusters.where(rows)
    p = finite_or_none(clusters.means(np.where(chose_largest, 1, 0) - chance).p())
    return SizeBias(float(chose_largest.mean()), float(chance.mean()), p, clusters.obstacle)


def _boxes_by_unit(votes: Votes) -> tuple[Ints, Ints, Floats]:
    """Each vote's unit, and each unit's options and boxes. A unit is a stimulus with one set."""
    unit = joint_codes(votes.stimulus, votes.choice_sets[1])
    rows = first_rows(unit)
    return unit, votes.shown[rows], votes.boxes_of(votes.stimulus[rows], votes.shown[rows])
