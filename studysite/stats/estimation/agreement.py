"""Krippendorff's alpha: how far people gave the same answers on the same scene."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from studysite.stats.arrays import Floats, Ints, first_rows, joint_codes
from studysite.stats.tables.votes import NONE, Votes

_TOO_FEW = "too few photos were judged by two people, on the same options"


@dataclass
class Agreement:
    """How far people gave the same answers, or why that can't be said."""

    alpha: float | None = None
    why_not: str | None = None


def agreement_of_choices(votes: Votes) -> Agreement:
    """The nominal alpha of the picks. A unit is a scene with one set of options.

    Chance is taken among units that offer the same options, or is even where there is no other.
    Pooling all units would count the mere fact that they offer different options as agreement.
    """
    choice_set = votes.choice_sets[1]
    unit = joint_codes(votes.scene, choice_set)
    # Each person's first choice on each unit on which at least two people picked an option.
    rows = first_rows(joint_codes(unit, votes.participant))
    rows = rows[votes.has_pick[rows]]
    rows = rows[np.bincount(unit[rows])[unit[rows]] > 1]
    units = rows[first_rows(joint_codes(unit[rows]))]
    if len(units) < 2:
        return Agreement(why_not=_TOO_FEW)
    is_alone = np.bincount(choice_set[units])[choice_set[rows]] == 1
    pooled, alone = rows[~is_alone], rows[is_alone]
    observed = _disagreement(unit[rows], votes.chosen_option[rows])
    expected = _disagreement(choice_set[pooled], votes.chosen_option[pooled])
    expected += float((1 - 1 / votes.option_counts[alone]).sum())
    if not expected:
        return Agreement(why_not="everyone always made the same choice")
    return Agreement(1 - observed / expected)


def agreement_of_rankings(votes: Votes) -> Agreement:
    """The ordinal alpha of the places. A unit is an option among the same others on a scene.

    Places are standardised in each ranking, or else the mere number of options would agree.
    """
    assert votes.marks is not None
    vote, position = np.nonzero((votes.shown != NONE) & votes.is_choice[:, None])
    place = votes.marks.argsort(axis=1).argsort(axis=1)[vote, position]
    count = votes.option_counts[vote]
    standardised = np.asarray((place - (count - 1) / 2) / np.sqrt((count**2 - 1) / 12))
    unit = joint_codes(votes.scene[vote], votes.choice_sets[1][vote], votes.shown[vote, position])
    rows = _pairable(unit, votes.participant[vote])
    return _interval_alpha(unit[rows], standardised[rows])


def agreement_of_ratings(votes: Votes) -> Agreement:
    """The ordinal alpha of the ratings. A unit is an option on a scene."""
    assert votes.marks is not None
    vote, position = np.nonzero(votes.shown != NONE)
    unit = joint_codes(votes.scene[vote], votes.shown[vote, position])
    rows = _pairable(unit, votes.participant[vote])
    # Krippendorff's ordinal distance is that between the mean ranks of two values.
    mean_ranks = np.asarray(pd.Series(votes.marks[vote, position][rows]).rank(), dtype=np.float64)
    return _interval_alpha(unit[rows], mean_ranks)


def _pairable(unit: Ints, participant: Ints) -> Ints:
    """The rows of each person's first answer on each unit that at least two people judged."""
    rows = first_rows(joint_codes(unit, participant))
    return rows[np.bincount(unit[rows])[unit[rows]] > 1]


def _interval_alpha(unit: Ints, values: Floats) -> Agreement:
    """Alpha with squared differences as distances: one less the variance within over the whole."""
    unit = joint_codes(unit)
    sizes = np.bincount(unit)
    if len(sizes) < 2:
        return Agreement(why_not=_TOO_FEW)
    if not np.ptp(values):
        return Agreement(why_not="everyone always gave the same answer")
    squares = np.bincount(unit, (values - (np.bincount(unit, values) / sizes)[unit]) ** 2)
    within = (squares * sizes / (sizes - 1)).sum() / len(values)
    return Agreement(float(1 - within / values.var(ddof=1)))


def _disagreement(group: Ints, value: Ints) -> float:
    """The sum, over rows, of the part of the other rows of its group that have another value."""
    answer = joint_codes(group, value)
    size, alike = np.bincount(group)[group], np.bincount(answer)[answer]
    return float(((size - alike) / (size - 1)).sum())
