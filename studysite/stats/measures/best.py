"""The measure of a choice of the best option."""

import numpy as np

from studysite.stats.arrays import Flags
from studysite.stats.measures.base import Answers, Measure, Scores
from studysite.stats.measures.picks import Bar, Picks, pick_rates
from studysite.stats.tables.votes import CHOOSE, NONE, Votes
from studysite.stats.wording import percent, points


class Best(Measure):
    """A method scores 1 where it is picked, and 0 elsewhere."""

    task = CHOOSE
    counts_picks = True
    largest_lead = 1

    answer_noun = "choice"
    is_ahead_of, was_ahead_of = "is preferred to", "was preferred to"
    difference_unit = "percentage points"
    quantity = "win rate"
    heading = "picked"
    caption = "How often each method was picked, in % of choices."
    axis_label = "Picked (% of choices)"
    win_rule = "A method wins when it is picked while the other has a different crop."

    def write(self, value: float | None) -> str:
        return percent(value)

    def write_difference(self, value: float | None) -> str:
        return points(value)

    def limits(self, votes: Votes) -> tuple[float, float]:
        return 0, 1

    def is_level(self, votes: Votes, a: int, b: int) -> Flags:
        return np.asarray(votes.chosen == NONE)

    def scores(self, answers: Answers, method: int) -> Scores:
        return answers.won[method].astype(np.int8)

    def picks(self, votes: Votes, method: int, rows: Flags) -> Picks:
        """How often a method was picked in these rows, without its mean score and interval."""
        best, best_shared = pick_rates(votes.won[method], votes.chosen_is_merged, rows)
        return Picks(int(rows.sum()), best, best_shared)

    def bars(self, picks: Picks) -> list[Bar]:
        return [Bar(1, picks.best or 0, picks.best_shared or 0)]
