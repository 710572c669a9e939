"""What rankings say of each method: its mean rank, its first places and its strength."""

from dataclasses import replace

import numpy as np

from studysite.stats.estimation.method_results import Limits, MethodResult, mean_scores
from studysite.stats.estimation.strengths import add_strengths
from studysite.stats.measures import BEST, Measure
from studysite.stats.tables.votes import CHOOSE, NONE, Votes

MAX_OPTIONS_IN_PICKS = 60_000_000  # bounds the memory that the strengths take


def ranks(votes: Votes, measure: Measure, limits: Limits) -> dict[str, MethodResult]:
    """By name, the numbers of each method that was shown."""
    results = mean_scores(votes, measure, limits)
    for name, result in results.items():
        method = votes.methods.index(name)
        rows = measure.is_scored(votes, method) & votes.is_choice
        result.mean_rank, result.first_places = result.mean, int(votes.won[method, rows].sum())
        if rows.any():
            result.picks = BEST.picks(votes, method, rows)
    if (votes.option_counts - 1).sum() * votes.option_counts.max() > MAX_OPTIONS_IN_PICKS:
        for result in results.values():
            result.why_no_strength = "the rankings are too many and too long to fit"
    else:
        add_strengths(_successive_picks(votes), results)
    return results


def _successive_picks(votes: Votes) -> Votes:
    """Each ranking as picks of the best of the options that are left (Plackett 1975)."""
    assert votes.marks is not None
    ranked = np.take_along_axis(votes.shown, np.argsort(votes.marks, axis=1), axis=1)
    # The last option is picked from no others, which says nothing.
    vote, place = np.nonzero(ranked[:, 1:] != NONE)
    picks = replace(votes, task=CHOOSE, shown=ranked, marks=None).where(vote)
    picks.shown[np.arange(ranked.shape[1]) < place[:, None]] = NONE
    return replace(picks, chosen=place)
