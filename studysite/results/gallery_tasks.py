"""How the gallery reads each task's answers, and which template shows them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np
import pandas as pd

from cropping.geometry.boxes import iou
from studysite.stats.arrays import Flags, Floats, Ints
from studysite.stats.tables.votes import CHOOSE, DRAW, NONE, RANK, RATE, Votes
from studysite.stats.wording import decimal
from studysite.trials.base import Task

MOST_DRAWN = 30  # on one stimulus. More would hide the photo


class TaskGallery(ABC):
    template: str  # extends results/gallery.html
    noun: str  # by which a stimulus's answers are counted
    direction = 1  # -1 where a lower mark is the better one
    even_merit = 0.0  # of a method that neither wins nor loses
    # For the figure of examples:
    shows_means = True  # which, unlike picks of those offered, do not say how many answered
    merit_in_words = "lead over the others"
    why_unmarked = "a crop got no answer, as when all of a trial's crops were the same"

    def in_brief(self, mean: float, firsts: int, answers: int, of_row: int) -> str:
        """What stands under a crop in the figure, where `of_row` answered on its stimulus."""
        return decimal(mean) if answers == of_row else f"{decimal(mean)} ({answers:,})"

    @abstractmethod
    def key(self, task: Task, answers: int) -> Iterator[str]:
        """Sentences on what those numbers are, where no stimulus has more `answers`."""

    def marks(self, answers: Votes, method: int) -> Floats:
        """What each answer gave a method, or NaN where it gave nothing."""
        return answers.marks_of(method)

    def is_undecided(self, votes: Votes) -> Flags:
        """Whether each vote was for no preference."""
        return np.zeros(len(votes), dtype=bool)

    @abstractmethod
    def disagreement(self, answers: Votes) -> "pd.Series[float]":
        """How far two people's answers are apart, for the stimuli that have two."""

    def merit(self, means: pd.DataFrame, method: str) -> "pd.Series[float]":
        """How well a method did on each stimulus, given a column of mean marks for each method.

        It is the lead over the others, because all crops of a hard photo get low marks.
        """
        if len(means.columns) == 1:
            return self.direction * means[method]
        return self.direction * (means[method] - means.drop(columns=method).mean(axis=1))


class _Choices(TaskGallery):
    template, noun = "results/gallery_choose.html", "choice"
    even_merit = 0.5
    shows_means, merit_in_words = False, "share of picks"

    def in_brief(self, mean: float, firsts: int, answers: int, of_row: int) -> str:
        return f"{firsts:,}/{answers:,}"

    def key(self, task: Task, answers: int) -> Iterator[str]:
        yield "Numbers are a crop's picks as best, out of the picks that offered it."
        if task.values.get("no_preference"):
            yield "Answers of no preference are left out."

    def marks(self, answers: Votes, method: int) -> Floats:
        is_marked = (answers.option_of[method] != NONE) & answers.has_pick
        return np.where(is_marked, answers.won[method], np.nan)

    def is_undecided(self, votes: Votes) -> Flags:
        return votes.is_choice & ~votes.has_pick

    def disagreement(self, answers: Votes) -> "pd.Series[float]":
        """The chance that two choices differ."""
        picks = pd.Series(answers.chosen_option).groupby(answers.stimulus)
        alike, choices = picks.value_counts(), picks.size()
        pairs_alike = (alike * (alike - 1)).groupby(level=0).sum()
        return 1 - pairs_alike / (choices * (choices - 1))

    def merit(self, means: pd.DataFrame, method: str) -> "pd.Series[float]":
        return means[method]


class _Ratings(TaskGallery):
    template, noun = "results/gallery_rate.html", "rater"

    def key(self, task: Task, answers: int) -> Iterator[str]:
        ends = f"1 (“{task.scale[0]}”) to {len(task.scale)} (“{task.scale[-1]}”)"
        yield f"Numbers are mean ratings, from {ends}."

    def disagreement(self, answers: Votes) -> "pd.Series[float]":
        """The variance of the marks that one option got, pooled over the options."""
        assert answers.marks is not None
        vote, position = np.nonzero(answers.shown != NONE)
        keys = [answers.stimulus[vote], answers.shown[vote, position]]
        marks = pd.Series(answers.marks[vote, position]).groupby(keys)
        freedom = marks.count() - 1
        return (marks.var() * freedom).groupby(level=0).sum() / freedom.groupby(level=0).sum()


class _Rankings(_Ratings):
    template, noun = "results/gallery_rank.html", "ranking"
    direction = -1

    def key(self, task: Task, answers: int) -> Iterator[str]:
        yield "Numbers are mean ranks, where 1 is best. Methods with one crop share their places."


class _Drawings(TaskGallery):
    template, noun = "results/gallery_draw.html", "drawn crop"
    why_unmarked = "there is nothing to compare: no drawn crop, or a finished image without a box"

    def key(self, task: Task, answers: int) -> Iterator[str]:
        first = f" (the first {MOST_DRAWN} are shown)" if answers > MOST_DRAWN else ""
        yield f"Yellow boxes are the crops that participants drew{first}."
        yield "Numbers are the mean IoU with those crops."

    def disagreement(self, answers: Votes) -> "pd.Series[float]":
        """One less the mean IoU of two of the crops that the gallery shows."""
        assert answers.drawn is not None
        rows = first_on_each(answers.stimulus)
        stimulus, boxes = answers.stimulus[rows], answers.drawn[rows]
        overlaps, pairs = np.zeros((2, len(answers.stimuli)))
        for gap in range(1, MOST_DRAWN):
            first = np.flatnonzero(stimulus[gap:] == stimulus[:-gap])
            np.add.at(overlaps, stimulus[first], iou(boxes[first], boxes[first + gap]))
            np.add.at(pairs, stimulus[first], 1)
        return 1 - pd.Series(overlaps) / pd.Series(pairs)


GALLERIES = {CHOOSE: _Choices(), RANK: _Rankings(), RATE: _Ratings(), DRAW: _Drawings()}


def first_on_each(stimulus: Ints) -> Ints:
    """The rows of up to `MOST_DRAWN` answers on each stimulus, with a stimulus's rows together."""
    rows = np.flatnonzero(pd.Series(stimulus).groupby(stimulus).cumcount() < MOST_DRAWN)
    return rows[np.argsort(stimulus[rows], kind="stable")]
