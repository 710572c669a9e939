"""How the votes fell for each method: how often it was picked, and its split share."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from studysite.stats.estimation.clusters import LEVEL, known, least_p
from studysite.stats.tables.votes import NONE, Votes


@dataclass
class Picks:
    """Of the choices that offered a method. Skipped ties are not among them."""

    offered: int = 0
    best: float | None = None  # the part in which it was picked, alone or in a merged option
    best_shared: float | None = None  # the part in which it was picked in a merged option
    worst: float | None = None  # these two only where the worst was asked for
    worst_shared: float | None = None
    net: float | None = None  # best minus worst; comparisons test differences of this
    low: float | None = None  # of `net`
    high: float | None = None


@dataclass
class MethodResult:
    picks: Picks
    share: float
    low: float | None
    high: float | None
    votes: float  # a merged option's vote is split among its methods
    chance: float  # the share that random picks would give
    win_rate: float
    wins: int
    shown: int
    why_no_interval: str | None
    strength: float | None = None
    strength_low: float | None = None
    strength_high: float | None = None
    why_no_strength: str | None = None


def shares(votes: Votes) -> dict[str, MethodResult]:
    """Of the methods that were shown."""
    portion = 1 / votes.members.sum(axis=1).clip(min=1)
    credit = portion[votes.chosen_option]
    random_picks = sum(
        np.bincount(options % len(portion), 1 / votes.option_counts, len(portion))
        for options in votes.shown.T
    )
    chances = (random_picks * portion) @ votes.members
    results = {}
    for name, picks, won, option, chance in zip(
        votes.methods, _picks(votes), votes.won, votes.option_of, chances, strict=True
    ):
        if not (shown := int((option != NONE).sum())):
            continue
        mean, wins = votes.clusters.means(won * credit), int(won.sum())
        margin = mean.margin()
        no_spread = "its share did not vary" if wins else "it never won"
        results[name] = MethodResult(
            picks=picks,
            share=float(mean.value[0]),
            low=known((mean.value - margin).clip(min=0)),
            high=known((mean.value + margin).clip(max=1)),
            votes=float(credit[won].sum()),
            chance=float(chance / len(votes)),
            win_rate=wins / shown,
            wins=wins,
            shown=shown,
            why_no_interval=None if known(margin) else votes.clusters.obstacle or no_spread,
        )
    return results


def _picks(votes: Votes) -> Iterator[Picks]:
    is_merged = votes.members.sum(axis=1) > 1
    best_is_merged, worst_is_merged = is_merged[votes.chosen_option], is_merged[votes.worst_option]
    of_choices = votes.choice_clusters
    for won, lost, option in zip(votes.won, votes.lost, votes.option_of, strict=True):
        rows = (option != NONE) & votes.is_choice
        if not (offered := int(rows.sum())):
            yield Picks()
            continue
        picks = Picks(offered, float(won[rows].mean()), float((won & best_is_merged)[rows].mean()))
        if votes.uses_worst:
            picks.worst = float(lost[rows].mean())
            picks.worst_shared = float((lost & worst_is_merged)[rows].mean())
        is_everywhere = offered == len(of_choices.participant)
        clusters = of_choices if is_everywhere else votes.clusters.where(rows)
        mean = clusters.means(won[rows].astype(np.int8) - lost[rows])
        picks.net = float(mean.value[0])
        if least_p(mean.fewest_clusters) < LEVEL:
            picks.low = known((mean.value - mean.margin()).clip(min=-1 if votes.uses_worst else 0))
            picks.high = known((mean.value + mean.margin()).clip(max=1))
        yield picks
