"""The difference of two methods' mean scores, where people mostly judged only one of them."""

import numpy as np

from studysite.stats.arrays import Flags
from studysite.stats.clusters import Means
from studysite.stats.measures import Measure
from studysite.stats.tables.votes import Votes


def on_shared_stimuli(votes: Votes, measure: Measure, a: int, b: int) -> Flags:
    """Which votes score either method, on a stimulus on which both were scored by someone."""
    has_a, has_b = measure.is_scored(votes, a), measure.is_scored(votes, b)
    is_shared = np.ones(len(votes.stimuli), dtype=bool)
    for is_scored in (has_a, has_b):
        is_shared &= np.bincount(votes.stimulus[is_scored], minlength=len(is_shared)) > 0
    return (has_a | has_b) & is_shared[votes.stimulus]


def difference_of_means(votes: Votes, measure: Measure, a: int, b: int) -> Means:
    """The mean score of `a` less that of `b`, with its two-way clustered error.

    The method with fewer people or photos limits how sure it can be.
    """
    difference, influence, fewest = 0.0, np.zeros(len(votes)), votes.clusters.fewest
    people = votes.clusters.participants
    for method, sign in ((a, 1), (b, -1)):
        rows = measure.is_scored(votes, method)
        scores, own = measure.scores(votes, method)[rows], votes.clusters.where(rows)
        difference += sign * scores.mean()
        # Each method's mean uses up one of its own people, not one of everybody.
        for_lost_freedom = own.participants / max(own.participants - 1, 1) * (people - 1) / people
        influence[rows] += sign * (scores - scores.mean()) * for_lost_freedom**0.5 / rows.mean()
        fewest = min(fewest, own.fewest)
    spread = votes.clusters.means(influence)
    error = spread.error if fewest > 1 else np.array([np.nan])
    return Means(np.array([difference]), error, spread.freedom.clip(max=max(fewest - 1, 1)), fewest)
