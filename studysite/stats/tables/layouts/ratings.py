"""A table of ratings: a row for each option that someone rated."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from cropping.tables.reading import BLANKS
from studysite.stats.arrays import Flags, Floats, Ints, first_rows, joint_codes
from studysite.stats.tables.cells import is_among, numbers, refuse_rows
from studysite.stats.tables.layouts.base import Layout
from studysite.stats.tables.options import Options
from studysite.stats.tables.votes import NONE, RATE, Votes

_MAX_RATING = 1e6
_LIKE_A_CODE = re.compile(r"-[789]|-?(9+[6-9]|66+|77+|88+)")  # as surveys mark a missing answer


class Ratings(Layout):
    task = RATE
    columns = ("method", "rating")
    options_column = "method"

    def is_unanswered(self, frame: pd.DataFrame) -> Flags:
        return is_among(frame["rating"], *BLANKS)

    def answered(self, votes: Votes, frame: pd.DataFrame, options: Options) -> Votes:
        remedy = "a row rates one option; join methods that had the same crop with +"
        refuse_rows(frame, votes.option_counts > 1, "method", remedy)
        ratings = numbers(frame, "rating")
        refuse_rows(frame, np.isnan(ratings), "rating", "write a number, where higher is better")
        remedy = f"a rating is a number between -{_MAX_RATING:,.0f} and {_MAX_RATING:,.0f}"
        refuse_rows(frame, np.abs(ratings) > _MAX_RATING, "rating", remedy)
        remedy = (
            "that is so far from the other ratings that it looks like a code for no answer. Leave"
            " such cells empty"
        )
        refuse_rows(frame, np.isin(ratings, _codes_among(np.unique(ratings))), "rating", remedy)
        return replace(votes, marks=ratings[:, None], scale=tuple(np.unique(ratings).tolist()))

    def gathered(self, votes: Votes, frame: pd.DataFrame, is_excluded: Flags) -> tuple[Votes, Ints]:
        """Joins one person's ratings of one stimulus. Second ratings make a second vote."""
        assert votes.marks is not None
        option = votes.shown[:, 0]
        sitting = joint_codes(votes.participant, votes.stimulus, is_excluded.astype(int))
        vote = joint_codes(sitting, _earlier_alike(joint_codes(sitting, option)))
        firsts = first_rows(vote)
        _refuse_methods_rated_twice(frame, votes, vote)
        for column, factor in votes.factors.items():
            remedy = "the same person's other ratings of this photo have another value"
            refuse_rows(frame, factor.codes != factor.codes[firsts][vote], column, remedy)
        position = _earlier_alike(vote)
        shown = np.full((len(firsts), position.max(initial=0) + 1), NONE, dtype=option.dtype)
        marks = np.full(shown.shape, np.nan)
        shown[vote, position], marks[vote, position] = option, votes.marks[:, 0]
        return replace(votes.where(firsts), shown=shown, marks=marks), firsts


def _codes_among(ratings: Floats) -> Floats:
    """Those that are written like a code for no answer, and lie far beyond all that are not."""
    is_suspect = np.array([bool(_LIKE_A_CODE.fullmatch(f"{each:g}")) for each in ratings], bool)
    suspects, others = ratings[is_suspect], ratings[~is_suspect]
    if not len(others):
        return others
    return suspects[(suspects <= 3 * min(others.min(), 0)) | (suspects > 4 * np.abs(others).max())]


def _earlier_alike(codes: Ints) -> Ints:
    """How many earlier rows have each row's code."""
    return np.asarray(pd.Series(codes).groupby(codes).cumcount())


def _refuse_methods_rated_twice(frame: pd.DataFrame, votes: Votes, vote: Ints) -> None:
    """Refuses a row whose method is in another option of the same vote."""
    is_faulty = np.zeros(len(vote), dtype=bool)
    for method in np.flatnonzero(votes.members[votes.is_merged].any(axis=0)):
        rows = np.flatnonzero(votes.members[votes.shown[:, 0], method])
        is_faulty[rows] |= pd.Series(vote[rows]).duplicated().to_numpy()
    remedy = "this person also rated one of these methods on this photo as part of another option"
    refuse_rows(frame, is_faulty, "method", remedy)
