"""How the votes fell for each method: how often it was picked, and its split share."""

import numpy as np

from studysite.stats.arrays import finite_or_none
from studysite.stats.estimation.method_results import Limits, MethodResult, estimate
from studysite.stats.measures import Best, Picks
from studysite.stats.tables.votes import NONE, Votes


def shares(votes: Votes, measure: Best) -> dict[str, MethodResult]:
    """By name, how the votes fell for each method that was shown."""
    portion = 1 / votes.members.sum(axis=1).clip(min=1)  # of an option, for each of its methods
    credit = portion[votes.chosen_option]
    # Where someone had no preference, chance picks nothing either.
    odds = np.where(votes.chosen == NONE, 0, 1 / votes.option_counts)
    random_picks = sum(
        np.bincount(options % len(portion), odds, len(portion)) for options in votes.shown.T
    )
    chances = (random_picks * portion) @ votes.members
    results = {}
    for method, name in enumerate(votes.methods):
        if not (shown := int((votes.option_of[method] != NONE).sum())):
            continue
        won = votes.won[method]
        mean, wins = votes.clusters.means(np.where(won, credit, 0)), int(won.sum())
        margin = mean.margin()
        why_no_interval = None
        if not finite_or_none(margin):
            no_spread = "its share did not vary" if wins else "it never won"
            why_no_interval = votes.clusters.obstacle or no_spread
        results[name] = MethodResult(
            picks=_picks(votes, measure, method),
            share=float(mean.value[0]),
            low=finite_or_none((mean.value - margin).clip(min=0)),
            high=finite_or_none((mean.value + margin).clip(max=1)),
            votes=float(credit[won].sum()),
            chance=float(chances[method] / len(votes)),
            win_rate=wins / shown,
            wins=wins,
            shown=shown,
            why_no_interval=why_no_interval,
        )
    return results


def _picks(votes: Votes, measure: Best, method: int) -> Picks:
    """How a method fared in the choices that offered it, with the interval of its mean score."""
    rows = (votes.option_of[method] != NONE) & votes.is_choice
    if not rows.any():
        return Picks()
    picks = measure.picks(votes, method, rows)
    is_in_every_choice = picks.offered == len(votes.choice_clusters.participant)
    clusters = votes.choice_clusters if is_in_every_choice else votes.clusters.where(rows)
    mean = clusters.means(measure.scores(votes, method)[rows])
    score = estimate(mean, Limits(*measure.limits(votes)))
    picks.net, picks.low, picks.high = score.mean, score.low, score.high
    return picks
