"""Counts a study's answers on each stimulus. A snapshot holds these counts, so they stay small."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from studysite.results.gallery_tasks import GALLERIES, first_on_each
from studysite.stats.tables.table import ASPECT, FREE, GROUP, VoteTable
from studysite.stats.tables.votes import NONE, Votes

EVERYONE = ""  # in place of a group
StimulusKey = tuple[str, str, int]  # a photo's name, a shape that is empty if free, and a wave


@dataclass
class Counts:
    """Some people's answers. Each table is indexed by a stimulus's number."""

    # answers, ties, undecided (no preference), and disagreement
    stimuli: pd.DataFrame
    # By method, where it has answers: their number, the `total` of their marks, `firsts` for those
    # that put it first, and a column for each rating. Merged methods each get full credit.
    methods: dict[str, pd.DataFrame]
    drawn: pd.DataFrame  # the corners of the first crops that were drawn on it

    def means(self) -> pd.DataFrame:
        """A column of mean marks for each method, with NaN where it has no answers."""
        return pd.DataFrame(
            {name: marks["total"] / marks["answers"] for name, marks in self.methods.items()}
        )


@dataclass
class PhotoVotes:
    """The answers that count, of everyone and of each group."""

    numbers: dict[StimulusKey, int]
    has_shapes: bool  # without it, the answers don't say which one shape the study has
    groups: dict[str, Counts]

    def number_of(self, name: str, aspect: str, wave: int) -> int:
        """A stimulus's number in the counts, or NONE if it has no answers."""
        return self.numbers.get((name, aspect if self.has_shapes else "", wave), NONE)

    def of_group(self, group: str) -> Counts:
        if group in self.groups:
            return self.groups[group]
        everyone = self.groups[EVERYONE]
        return Counts(everyone.stimuli[:0], {}, everyone.drawn[:0])


def count_by_photo(table: VoteTable) -> PhotoVotes:
    """Counts one study's answers, without those of excluded participants."""
    votes = table.votes.where(~table.excluded)
    groups = {EVERYONE: _count(votes)}
    if factor := votes.factors.get(GROUP):
        for code, group in enumerate(factor.values):
            groups[group] = _count(votes.where(factor.codes == code))
    numbers = {
        (name, "" if aspect == FREE else aspect, int(wave or 1)): number
        for number, (name, aspect, wave) in enumerate(votes.stimuli)
    }
    return PhotoVotes(numbers, ASPECT in votes.factors, groups)


def _count(votes: Votes) -> Counts:
    gallery, answers = GALLERIES[votes.task], votes.where(votes.is_choice)
    kinds = {
        "answers": votes.is_choice,
        "ties": ~votes.is_choice,
        "undecided": gallery.is_undecided(votes),
    }
    stimuli = _small(pd.DataFrame(kinds).groupby(votes.stimulus).sum())
    stimuli["disagreement"] = gallery.disagreement(answers)
    methods = {name: _count_method(answers, number) for number, name in enumerate(votes.methods)}
    return Counts(stimuli, methods, _first_drawn(answers))


def _count_method(answers: Votes, method: int) -> pd.DataFrame:
    marks = GALLERIES[answers.task].marks(answers, method)
    is_marked = ~np.isnan(marks)
    marks, stimulus = marks[is_marked], answers.stimulus[is_marked]
    counted = {
        "answers": np.ones(len(marks), dtype=bool),
        "firsts": answers.won[method][is_marked],
        **{f"{rating:g}": marks == rating for rating in answers.scale},
    }
    counts = _small(pd.DataFrame(counted).groupby(stimulus).sum())
    return counts.assign(total=pd.Series(marks).groupby(stimulus).sum())


def _first_drawn(answers: Votes) -> pd.DataFrame:
    if answers.drawn is None:
        return pd.DataFrame()
    rows = first_on_each(answers.stimulus)
    return _small(pd.DataFrame(answers.drawn[rows].round().astype(int), answers.stimulus[rows]))


def _small(counts: pd.DataFrame) -> pd.DataFrame:
    """The same whole numbers, in as few bytes as hold them."""
    return pd.DataFrame({name: pd.to_numeric(counts[name], downcast="integer") for name in counts})
