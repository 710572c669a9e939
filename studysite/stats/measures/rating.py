"""The measure of ratings on a scale."""

from studysite.stats.measures.base import Measure
from studysite.stats.tables.votes import RATE, Votes


class Rating(Measure):
    """A method scores the rating of its option."""

    task = RATE
    depends_on_rivals = False

    answer_noun = "rating"
    quantity = "mean rating"
    heading = "mean rating"
    caption = "Each method's mean rating, where higher is better."
    axis_label = "Mean rating"
    difference_unit = "points"
    is_ahead_of, was_ahead_of = "is rated higher than", "was rated higher than"
    win_rule = "A method wins when a person rates it higher than the other on the same photo."
    level_heading = "rated alike"
    never_met = "nobody rated both on the same photo"

    def limits(self, votes: Votes) -> tuple[float, float]:
        return votes.scale[0], votes.scale[-1]

    def is_unpaired(self, votes: Votes, a: int, b: int) -> bool:
        """Whether more of their ratings are a person's only one of a photo than are in pairs."""
        is_alone = (votes.option_counts == 1) & ~votes.shows_merged
        alone = [int((is_alone & self.is_scored(votes, method)).sum()) for method in (a, b)]
        pairs = (self.met(votes, a, b) & (votes.option_of[a] != votes.option_of[b])).sum()
        return bool(all(alone) and sum(alone) > 2 * pairs)

    def answers(self, votes: Votes) -> int:
        return int(votes.option_counts.sum())
