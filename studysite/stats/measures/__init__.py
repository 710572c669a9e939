"""What is measured of a method: how a trial scores it, and what tables and figures call that.

Estimators, the planner and the reports ask a measure, and never which task gave the votes. The
answers themselves tell the measure, so that `analyse` finds in an export what the site found.
"""

from studysite.stats.measures.base import Answers, Measure, Scores
from studysite.stats.measures.best import Best
from studysite.stats.measures.best_and_worst import BestAndWorst
from studysite.stats.measures.overlap import Overlap
from studysite.stats.measures.picks import Bar, Picks
from studysite.stats.measures.ranking import Ranking
from studysite.stats.measures.rating import Rating
from studysite.stats.tables.votes import Votes

__all__ = [
    "BEST", "BEST_AND_WORST", "MEASURES", "OVERLAP", "RANKING", "RATING",
    "Answers", "Bar", "Best", "Measure", "Picks", "Scores", "measure_of",
]  # fmt: skip

BEST, BEST_AND_WORST = Best(), BestAndWorst()
RANKING, RATING, OVERLAP = Ranking(), Rating(), Overlap()
MEASURES = (BEST_AND_WORST, BEST, RANKING, RATING, OVERLAP)  # votes have the first that fits them


def measure_of(votes: Votes) -> Measure:
    """The measure that fits the answers that these votes hold."""
    return next(measure for measure in MEASURES if measure.fits(votes))
