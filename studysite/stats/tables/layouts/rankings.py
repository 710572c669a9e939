"""A table of rankings: a row for each trial, with all its options from the best to the worst."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cropping.tables.reading import BLANKS
from studysite.stats.arrays import Flags, Ints
from studysite.stats.tables import notation
from studysite.stats.tables.cells import cell_codes, is_among, refuse_rows
from studysite.stats.tables.layouts.base import Layout
from studysite.stats.tables.options import Options
from studysite.stats.tables.votes import NONE, RANK, Votes

_REMEDY = "write all the options shown, each once, best first, like b|a+c|d"


class Rankings(Layout):
    task = RANK
    columns = ("shown", "ranking")

    def is_unanswered(self, frame: pd.DataFrame) -> Flags:
        return is_among(frame["ranking"], *BLANKS) & (_option_counts(frame["shown"]) > 1)

    def answered(self, votes: Votes, frame: pd.DataFrame, options: Options) -> Votes:
        """Gives each option the mean of the places that its methods take up.

        Twins that come first share places 1 and 2, and get 1.5 each. So every method's mean rank
        by chance is the same, however often it merges.
        """
        is_given = ~is_among(frame["ranking"], *BLANKS)
        has_other_count = _option_counts(frame["ranking"]) != votes.option_counts
        refuse_rows(frame, has_other_count, "ranking", _REMEDY)
        given = options.of_trials(frame[is_given], "ranking")
        ranking = votes.shown.copy()  # a tie needs no ranking
        ranking[is_given, : given.shape[1]] = given
        by_shown, by_ranking = np.argsort(votes.shown, axis=1), np.argsort(ranking, axis=1)
        rows = np.arange(len(votes))[:, None]
        differs = (votes.shown[rows, by_shown] != ranking[rows, by_ranking]).any(axis=1)
        refuse_rows(frame, differs, "ranking", _REMEDY)
        sizes = votes.members.sum(axis=1)[ranking]
        ranks = np.where(ranking == NONE, np.nan, sizes.cumsum(axis=1) - (sizes - 1) / 2)
        marks = np.empty_like(ranks)
        marks[rows, by_shown] = ranks[rows, by_ranking]
        return replace(votes, marks=marks, chosen=(votes.shown == ranking[:, :1]).argmax(axis=1))


def _option_counts(column: "pd.Series[str]") -> Ints:
    codes, texts = cell_codes(column)
    return np.array(list(map(notation.count_options, texts)), dtype=int)[codes]
