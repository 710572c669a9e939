"""The measure of a ranking of all options."""

from dataclasses import replace

import numpy as np

from studysite.stats.clusters import Clusters, Means
from studysite.stats.measures.base import Measure, Scores
from studysite.stats.measures.picks import Picks
from studysite.stats.tables.votes import NONE, RANK, Votes

# Leads in rank are flatter than normal, which makes Student's t too bold for a dozen people.
_PART_OF_FREEDOM = 0.8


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

    def mean_lead(self, clusters: Clusters, leads: Scores) -> Means:
        mean = super().mean_lead(clusters, leads)
        return replace(mean, freedom=_PART_OF_FREEDOM * mean.freedom)

    def breakdown(self, picks: Picks) -> dict[str, float | None]:
        return {"first": picks.best}
