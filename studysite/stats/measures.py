"""What is measured of a method: how a trial scores it, and what tables and figures call that.

Estimators, the planner and the reports ask a measure, and never which task gave the votes. The
answers themselves tell the measure, so that `analyse` finds in an export what the site found.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from studysite.stats.arrays import Flags, Floats, Ints
from studysite.stats.tables.votes import NONE, Votes

Scores = NDArray[np.int8]


class Answers(Protocol):
    """Real votes or simulated ones. Both arrays are indexed by method first."""

    @property
    def won(self) -> Flags:
        """Where each method was in the option that was picked as best."""

    @property
    def lost(self) -> Flags:
        """Where each method was in the option that was picked as worst."""


@dataclass
class Picks:
    """How a method fared in the choices that offered it. Skipped ties are not among them."""

    offered: int = 0
    best: float | None = None  # the part in which it was picked, alone or in a merged option
    best_shared: float | None = None  # the part in which it was picked in a merged option
    worst: float | None = None  # these two only where the worst was asked for
    worst_shared: float | None = None
    net: float | None = None  # its mean score; comparisons test differences of this
    low: float | None = None  # of `net`
    high: float | None = None

    @property
    def is_ever_shared(self) -> bool:
        """Whether any of its picks was of a merged option."""
        return bool(self.best_shared or self.worst_shared)


class Bar(NamedTuple):
    """One bar of a method in a figure."""

    direction: int  # 1 for what counts for the method, -1 for what counts against it
    rate: float
    shared_rate: float  # the part of `rate` that came from merged options


class Measure(ABC):
    """All that the statistics and their reports need to know of one kind of answer."""

    uses_worst: bool  # as results.json has it
    lowest_score: int
    highest_score: int

    quantity: str  # what is compared, for a sentence
    heading: str  # of the column of mean scores
    caption: str  # of a table of mean scores
    axis_label: str
    win_rule: str  # a sentence on what counts as a win
    preference_suffix = ""  # follows "preferred in 62%"
    breakdown_key = ""  # a sentence on the numbers of `breakdown`, in a table's note
    marker_label = ""  # of a marker at the mean score, where no bar ends there

    @property
    def largest_lead(self) -> int:
        """The most by which one trial can put a method ahead of another."""
        return self.highest_score - self.lowest_score

    def lead(self, answers: Answers, a: int, b: int) -> Scores:
        """By how much each trial puts method `a` ahead of method `b`."""
        return self.scores(answers, a) - self.scores(answers, b)

    def usable_votes(self, votes: Votes) -> tuple[Votes, list[str]]:
        """The votes without any answers that can't be used, and the caveats that say so."""
        return votes, []

    def net_difference(self, mean_lead: float) -> float | None:
        """The mean lead as it is reported, or None where it is the difference of win rates."""
        return mean_lead

    def breakdown(self, picks: Picks) -> dict[str, float | None]:
        """By heading, the rates that a table shows beside a method's mean score."""
        return {}

    @abstractmethod
    def fits(self, votes: Votes) -> bool:
        """Whether these votes hold the answers that it scores."""

    @abstractmethod
    def scores(self, answers: Answers, method: int) -> Scores:
        """A method's score in each trial. A merged option gives each of its methods all of it."""

    @abstractmethod
    def picks(self, votes: Votes, method: int, rows: Flags) -> Picks:
        """How often a method was picked in these rows, without its mean score and interval."""

    @abstractmethod
    def bars(self, picks: Picks) -> list[Bar]:
        """What a figure draws for a method."""

    @abstractmethod
    def answer_columns(self, answers: Answers) -> dict[str, Flags]:
        """For each answer column of a vote table, the methods that its cells name."""

    @abstractmethod
    def seconds(self, to_pick_best: Floats, option_counts: Ints) -> Floats:
        """How long trials take, from how long it takes to pick the best of their options."""

    @abstractmethod
    def expected_lead(self, gap_in_best_picks: float, gap_in_worst_picks: float) -> float:
        """The mean lead of a method that is picked this much more often than its rival."""


class Best(Measure):
    """A method scores 1 where it is picked, and 0 elsewhere."""

    uses_worst = False
    lowest_score, highest_score = 0, 1

    quantity = "win rate"
    heading = "picked"
    caption = "How often each method was picked, in % of choices."
    axis_label = "Picked (% of choices)"
    win_rule = "A method wins when it is picked while the other has a different crop."

    def fits(self, votes: Votes) -> bool:
        return True

    def net_difference(self, mean_lead: float) -> float | None:
        return None

    def scores(self, answers: Answers, method: int) -> Scores:
        return answers.won[method].astype(np.int8)

    def picks(self, votes: Votes, method: int, rows: Flags) -> Picks:
        best, best_shared = _rates(votes.won[method], votes.chosen_is_merged, rows)
        return Picks(int(rows.sum()), best, best_shared)

    def bars(self, picks: Picks) -> list[Bar]:
        return [Bar(1, picks.best or 0, picks.best_shared or 0)]

    def answer_columns(self, answers: Answers) -> dict[str, Flags]:
        return {"chosen": answers.won}

    def seconds(self, to_pick_best: Floats, option_counts: Ints) -> Floats:
        return to_pick_best

    def expected_lead(self, gap_in_best_picks: float, gap_in_worst_picks: float) -> float:
        return gap_in_best_picks


class BestAndWorst(Measure):
    """A method scores 1 where it is picked as best, -1 as worst, and 0 elsewhere."""

    uses_worst = True
    lowest_score, highest_score = -1, 1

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
    _TIME_FACTOR = 1.5  # assumed

    def fits(self, votes: Votes) -> bool:
        return votes.has_worst_picks

    def usable_votes(self, votes: Votes) -> tuple[Votes, list[str]]:
        if (votes.worst[votes.is_choice] == NONE).mean() <= self._MAX_WITHOUT_WORST:
            return votes, []
        caveat = "Only some trials have a worst pick, so only the best picks are used."
        return replace(votes, worst=np.full(len(votes), NONE)), [caveat]

    def breakdown(self, picks: Picks) -> dict[str, float | None]:
        return {"best": picks.best, "worst": picks.worst}

    def scores(self, answers: Answers, method: int) -> Scores:
        return BEST.scores(answers, method) - answers.lost[method].astype(np.int8)

    def picks(self, votes: Votes, method: int, rows: Flags) -> Picks:
        worst, worst_shared = _rates(votes.lost[method], votes.worst_is_merged, rows)
        return replace(BEST.picks(votes, method, rows), worst=worst, worst_shared=worst_shared)

    def bars(self, picks: Picks) -> list[Bar]:
        return [*BEST.bars(picks), Bar(-1, picks.worst or 0, picks.worst_shared or 0)]

    def answer_columns(self, answers: Answers) -> dict[str, Flags]:
        return {"chosen": answers.won, "worst": answers.lost}

    def seconds(self, to_pick_best: Floats, option_counts: Ints) -> Floats:
        # Of two options, the worst needs no pick of its own.
        return np.where(option_counts > 2, to_pick_best * self._TIME_FACTOR, to_pick_best)

    def expected_lead(self, gap_in_best_picks: float, gap_in_worst_picks: float) -> float:
        return gap_in_best_picks - gap_in_worst_picks


BEST, BEST_AND_WORST = Best(), BestAndWorst()
MEASURES = (BEST_AND_WORST, BEST)  # votes have the first that fits them


def measure_of(votes: Votes) -> Measure:
    """The measure that fits the answers that these votes hold."""
    return next(measure for measure in MEASURES if measure.fits(votes))


def _rates(is_picked: Flags, is_merged: Flags, rows: Flags) -> tuple[float, float]:
    """The part of the rows with a pick, and the part with a pick of a merged option."""
    return float(is_picked[rows].mean()), float((is_picked & is_merged)[rows].mean())
