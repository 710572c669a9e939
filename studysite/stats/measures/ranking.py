"""The measure of a ranking of all options."""

import numpy as np

from studysite.stats.measures.base import Measure
from studysite.stats.measures.picks import Picks
from studysite.stats.tables.votes import NONE, RANK, Votes


class Ranking(Measure):
    """A method scores its place among the trial's methods. Merged ones share their places."""

    task = RANK
    lower_is_better = True

    answer_noun = "ranking"
    pick_noun = "first place"
    quantity = "mean rank"
    heading = "mean rank"
    caption = "Each method's mean rank, where 1 is best. Merged crops share their places."
    axis_label = "Mean rank (1 is best)"
    difference_unit = "places"
    is_ahead_of, was_ahead_of = "is ranked above", "was ranked above"
    win_rule = "A method wins when it is ranked above the other."
    breakdown_key = "Below each interval: first places, in % of rankings."

    def limits(self, votes: Votes) -> tuple[float, float]:
        return 1, int(np.max((votes.option_of != NONE).sum(axis=0), initial=1))

    def breakdown(self, picks: Picks) -> dict[str, float | None]:
        return {"first": picks.best}
