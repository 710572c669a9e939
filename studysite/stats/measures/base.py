"""What the statistics and their reports ask of a measure."""

import math
from abc import ABC, abstractmethod
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from studysite.stats.arrays import Flags, Floats
from studysite.stats.clusters import Clusters, Means
from studysite.stats.measures.picks import Bar, Picks
from studysite.stats.tables.votes import NONE, Votes
from studysite.stats.wording import UNKNOWN, decimal

Scores = NDArray[Any]  # small integers for picks, and floats for the rest


class Answers(Protocol):
    """Real votes or simulated ones. A measure reads only what its own task gives."""

    @property
    def won(self) -> Flags:
        """Where each method was in the option that was picked as best, by method first."""

    @property
    def lost(self) -> Flags:
        """Where each method was in the option that was picked as worst, by method first."""

    def marks_of(self, method: int) -> Floats:
        """A method's rank, rating or IoU in each trial, or NaN where it has none.

        Merged methods have the mean of the places that they take up, like `rankdata` gives.
        """


class Measure(ABC):
    """All that the statistics and their reports need to know of one kind of answer."""

    task: str  # as `Votes.task` has it
    uses_worst = False  # as results.json has it
    counts_picks = False  # scores are rates of picks, and a pair's `preference` has the interval
    lower_is_better = False  # of a mean score. A lead is always positive for the better method
    largest_lead = math.inf  # the most by which one trial can put a method ahead, if that is fixed
    depends_on_rivals = True  # a method's score changes with the others in its trial

    answer_noun: str  # what one answer is called
    pick_noun = "win"  # what it is called when an option is put before all others
    quantity: str  # what is compared, for a sentence
    heading: str  # of the column of mean scores
    caption: str  # of a table of mean scores
    axis_label: str
    difference_unit: str  # follows a number of `write_difference`
    is_ahead_of: str  # stands between a winner and a loser in the verdict
    was_ahead_of: str  # likewise, in a sentence on what happened
    win_rule: str  # a sentence on what counts as a win
    level_heading = "no preference"  # of the column of a comparison's `no_preference`
    preference_suffix = ""  # follows "preferred in 62%"
    breakdown_key = ""  # a sentence on the numbers of `breakdown`, in a table's note
    marker_label = ""  # of a marker at the mean score, where no bar ends there
    never_met = "they were never shown together"  # why a pair without meetings has no test

    def write(self, value: float | None) -> str:
        """A mean score, or an end of its interval, as it is written."""
        return decimal(value)

    def write_difference(self, value: float | None) -> str:
        """A mean lead, or an end of its interval, as it is written, with its sign."""
        return UNKNOWN if value is None else f"{value:+z.2f}"

    def fits(self, votes: Votes) -> bool:
        """Whether these votes hold the answers that it scores."""
        return votes.task == self.task

    def usable_votes(self, votes: Votes) -> tuple[Votes, list[str]]:
        """The votes without any answers that can't be used, and the caveats that say so."""
        return votes, []

    @abstractmethod
    def limits(self, votes: Votes) -> tuple[float, float]:
        """The lowest and the highest score that a method can have in these votes."""

    def scores(self, answers: Answers, method: int) -> Scores:
        """A method's score in each trial. A merged option gives each of its methods all of it."""
        return answers.marks_of(method)

    def lead(self, answers: Answers, a: int, b: int) -> Scores:
        """By how much each trial puts method `a` ahead of method `b`, where the two `met`."""
        first, second = (b, a) if self.lower_is_better else (a, b)
        return np.asarray(self.scores(answers, first) - self.scores(answers, second))

    def mean_lead(self, clusters: Clusters, leads: Scores) -> Means:
        """The mean of these leads, with what its test needs."""
        return clusters.means(leads)

    def is_scored(self, votes: Votes, method: int) -> Flags:
        """Which votes give a method a score."""
        return np.asarray(votes.option_of[method] != NONE)

    def met(self, votes: Votes, a: int, b: int) -> Flags:
        """Which votes score both methods. Only there does `lead` mean anything."""
        return self.is_scored(votes, a) & self.is_scored(votes, b)

    def is_unpaired(self, votes: Votes, a: int, b: int) -> bool:
        """Whether two methods were mostly judged apart, so that their means must be compared."""
        return False

    def wins(self, leads: Scores) -> int:
        """How many wins these leads give the method that they are the leads of."""
        return int((leads > 0).sum())

    def is_level(self, votes: Votes, a: int, b: int) -> Flags:
        """In which votes someone found two methods equally good."""
        return np.asarray(self.lead(votes, a, b) == 0)

    def answers(self, votes: Votes) -> int:
        """How many answers people really gave."""
        return int(votes.is_choice.sum())

    def breakdown(self, picks: Picks) -> dict[str, float | None]:
        """By heading, the rates that a table shows beside a method's mean score."""
        return {}

    def bars(self, picks: Picks) -> list[Bar]:
        """The bars that a figure draws for a method, where scores are rates of picks."""
        return []
