"""The measure of crops that people drew."""

import numpy as np

from studysite.stats.arrays import Flags
from studysite.stats.measures.base import Measure
from studysite.stats.tables.votes import DRAW, Votes
from studysite.stats.wording import UNKNOWN


class Overlap(Measure):
    """A method scores the IoU of its box with the crop that was drawn."""

    task = DRAW
    depends_on_rivals = False
    largest_lead = 1

    answer_noun = "drawn crop"
    quantity = "mean IoU with people's crops"
    heading = "mean IoU"
    caption = "Each method's mean overlap (IoU) with the crops that people drew."
    axis_label = "Mean IoU with people's crops"
    difference_unit = "IoU"
    is_ahead_of = "is closer to people's crops than"
    was_ahead_of = "was closer to people's crops than"
    win_rule = "A method wins when its box overlaps a drawn crop more than the other's does."
    level_heading = "equally close"
    never_met = "no photo has a box of both"

    def write(self, value: float | None) -> str:
        return UNKNOWN if value is None else f"{value:z.3f}"

    def write_difference(self, value: float | None) -> str:
        return UNKNOWN if value is None else f"{value:+z.3f}"

    def limits(self, votes: Votes) -> tuple[float, float]:
        return 0, 1

    def is_scored(self, votes: Votes, method: int) -> Flags:
        """Which votes have the method's box. A finished image has none."""
        return np.asarray(np.isfinite(votes.marks_of(method)))
