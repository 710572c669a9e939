"""How the votes fell for each method: how often it was picked, and its split share."""

from dataclasses import dataclass

import numpy as np

from studysite.stats.arrays import finite_or_none
from studysite.stats.clusters import LEVEL, least_p
from studysite.stats.measures import Measure, Picks
from studysite.stats.tables.votes import NONE, Votes


@dataclass
class MethodResult:
    """One method's numbers. Its strength is filled in by `add_strengths`."""

    picks: Picks
    share: float  # `votes` as a part of all votes
    low: float | None  # of `share`
    high: float | None
    votes: float  # a merged option's vote is split among its methods
    chance: float  # the share that random picks would give
    win_rate: float
    wins: int  # with full credit for a merged option, and for a tie
    shown: int
    why_no_interval: str | None
    strength: float | None = None  # the log-strength in Luce's model
    strength_low: float | None = None
    strength_high: float | None = None
    why_no_strength: str | None = None

    def hold_back(self) -> None:
        """Removes the intervals from which the tests could be guessed."""
        self.strength_low = self.strength_high = self.picks.low = self.picks.high = None


def shares(votes: Votes, measure: Measure) -> dict[str, MethodResult]:
    """By name, how the votes fell for each method that was shown."""
    portion = 1 / votes.members.sum(axis=1).clip(min=1)  # of an option, for each of its methods
    credit = portion[votes.chosen_option]
    random_picks = sum(
        np.bincount(options % len(portion), 1 / votes.option_counts, len(portion))
        for options in votes.shown.T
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


def _picks(votes: Votes, measure: Measure, method: int) -> Picks:
    """How a method fared in the choices that offered it, with the interval of its mean score."""
    rows = (votes.option_of[method] != NONE) & votes.is_choice
    if not rows.any():
        return Picks()
    picks = measure.picks(votes, method, rows)
    is_in_every_choice = picks.offered == len(votes.choice_clusters.participant)
    clusters = votes.choice_clusters if is_in_every_choice else votes.clusters.where(rows)
    mean = clusters.means(measure.scores(votes, method)[rows])
    picks.net = float(mean.value[0])
    if least_p(mean.fewest_clusters) < LEVEL:
        picks.low = finite_or_none((mean.value - mean.margin()).clip(min=measure.lowest_score))
        picks.high = finite_or_none((mean.value + mean.margin()).clip(max=measure.highest_score))
    return picks
