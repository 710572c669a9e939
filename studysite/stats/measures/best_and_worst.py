"""The measure of a choice of the best option and the worst."""

from dataclasses import replace

import numpy as np

from studysite.stats.arrays import Flags
from studysite.stats.measures.base import Answers, Scores
from studysite.stats.measures.best import Best
from studysite.stats.measures.picks import Bar, Picks, pick_rates
from studysite.stats.tables.votes import NONE, Votes


class BestAndWorst(Best):
    """A method scores 1 where it is picked as best, -1 as worst, and 0 elsewhere."""

    uses_worst = True
    largest_lead = 2

    quantity = "best picks minus worst picks"
    heading = "best - worst"
    caption = "How often each method was picked as best, less as worst, in % of choices."
    axis_label = "Worst (−), best (+), % of choices"
    win_rule = (
        "With different crops, a method gets one win when it is picked as best, and one when"
        " the other is picked as worst, so a trial can give two."
    )
    preference_suffix = " of their best and worst picks"
    breakdown_key = "Below each interval: best / worst."
    marker_label = "Best minus worst"

    _MAX_WITHOUT_WORST = 0.05  # of the choices

    def fits(self, votes: Votes) -> bool:
        return super().fits(votes) and votes.has_worst_picks

    def usable_votes(self, votes: Votes) -> tuple[Votes, list[str]]:
        if (votes.worst[votes.has_pick] == NONE).mean() <= self._MAX_WITHOUT_WORST:
            return votes, []
        caveat = "Only some trials have a worst pick, so only the best picks are used."
        return replace(votes, worst=np.full(len(votes), NONE)), [caveat]

    def limits(self, votes: Votes) -> tuple[float, float]:
        return -1, 1

    def wins(self, leads: Scores) -> int:
        # A trial never gives wins to both methods, so its lead counts one method's wins.
        return int(leads[leads > 0].sum())

    def breakdown(self, picks: Picks) -> dict[str, float | None]:
        return {"best": picks.best, "worst": picks.worst}

    def scores(self, answers: Answers, method: int) -> Scores:
        return super().scores(answers, method) - answers.lost[method].astype(np.int8)

    def picks(self, votes: Votes, method: int, rows: Flags) -> Picks:
        worst, worst_shared = pick_rates(votes.lost[method], votes.worst_is_merged, rows)
        return replace(super().picks(votes, method, rows), worst=worst, worst_shared=worst_shared)

    def bars(self, picks: Picks) -> list[Bar]:
        return [*super().bars(picks), Bar(-1, picks.worst or 0, picks.worst_shared or 0)]
