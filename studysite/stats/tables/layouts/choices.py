"""A table of choices: a row for each trial, with the option picked as best, and maybe the worst."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cropping.tables.reading import BLANKS
from studysite.stats.arrays import Flags
from studysite.stats.tables import notation
from studysite.stats.tables.cells import is_among, refuse_rows
from studysite.stats.tables.layouts.base import Layout
from studysite.stats.tables.notation import NO_PREFERENCE
from studysite.stats.tables.options import Options, option_key
from studysite.stats.tables.votes import CHOOSE, NONE, Votes

_NOT_SHOWN = "it is not among the options shown"


class Choices(Layout):
    task = CHOOSE
    columns = ("shown", "chosen")

    def is_unanswered(self, frame: pd.DataFrame) -> Flags:
        """Which trials have several options and no pick.

        A pick that reads like a blank still counts if a method has that name, such as `none`.
        """
        is_unanswered = is_among(frame["chosen"], *BLANKS) & is_among(frame["worst"], *BLANKS)
        is_unanswered[is_unanswered] = [
            notation.count_options(shown) > 1
            and option_key(chosen) not in map(option_key, notation.split_cell(shown))
            for shown, chosen in frame.loc[is_unanswered, ["shown", "chosen"]].to_numpy()
        ]
        return is_unanswered

    def answered(self, votes: Votes, frame: pd.DataFrame, options: Options) -> Votes:
        is_tie = votes.option_counts == 1
        chosen = options.position(frame["chosen"], votes.shown)
        chosen[is_tie & is_among(frame["chosen"], *BLANKS, NO_PREFERENCE)] = 0
        has_no_preference = (chosen == NONE) & is_among(frame["chosen"], NO_PREFERENCE)
        refuse_rows(frame, (chosen == NONE) & ~has_no_preference, "chosen", _NOT_SHOWN)
        worst = options.position(frame["worst"], votes.shown)
        has_worst = ~is_among(frame["worst"], *BLANKS, NO_PREFERENCE)
        refuse_rows(frame, has_worst & (worst == NONE), "worst", _NOT_SHOWN)
        refuse_rows(
            frame, has_worst & has_no_preference, "worst", "with no preference, leave it empty"
        )
        refuse_rows(
            frame,
            (worst == chosen) & has_worst & ~is_tie,
            "worst",
            "it was also chosen as the best",
        )
        return replace(
            votes, chosen=chosen, worst=np.where(is_tie | has_no_preference, NONE, worst)
        )
