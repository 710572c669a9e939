"""Any task's votes as choices among boxes, to which tastes can be fitted."""

import numpy as np

from studysite.stats.arrays import Floats, Ints, joint_codes
from studysite.stats.estimation.tastes import ScoredChoices
from studysite.stats.measures import measure_of
from studysite.stats.tables.votes import Votes


def scored_choices(votes: Votes, scores: Floats) -> tuple[ScoredChoices, list[str]]:
    """The votes that put one box before all others, and the names of their participants.

    `scores` is (vote, position, criterion), and NaN for a finished image, which has no box.
    """
    has_box = np.isfinite(scores[:, :, 0])
    merits = np.where(has_box, _merits(votes), -np.inf)
    is_best = merits == merits.max(axis=1, keepdims=True)
    rows = np.flatnonzero((has_box.sum(axis=1) > 1) & (is_best.sum(axis=1) == 1))
    participant: Ints = votes.participant[rows]
    names = [votes.participant_names[code] for code in dict.fromkeys(participant.tolist())]
    choices = ScoredChoices(
        joint_codes(participant),
        joint_codes(votes.image[rows]),
        scores[rows],
        is_best[rows].argmax(axis=1),
    )
    return choices, names


def _merits(votes: Votes) -> Floats:
    """How good each option was found, as (vote, position). A worst pick is not used."""
    if votes.marks is None:
        is_picked = np.arange(votes.shown.shape[1]) == votes.chosen[:, None]
        return np.where(is_picked, 1.0, 0.0)
    return -votes.marks if measure_of(votes).lower_is_better else votes.marks
