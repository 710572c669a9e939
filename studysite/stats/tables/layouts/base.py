"""What reading a table asks of each task."""

from abc import ABC, abstractmethod

import numpy as np
import pandas as pd

from studysite.stats.arrays import Flags, Ints
from studysite.stats.tables.cells import is_among, refuse_rows
from studysite.stats.tables.options import Options
from studysite.stats.tables.votes import Votes

WHO_AND_WHAT = ("participant", "image")  # the columns that every table has


class Layout(ABC):
    """One task's columns, and how its cells become votes. Frames hold categorical text."""

    task: str
    columns: tuple[str, ...]  # those that it needs, by which its tables are known
    optional: tuple[str, ...] = ()
    options_column = "shown"

    @abstractmethod
    def is_unanswered(self, frame: pd.DataFrame) -> Flags:
        """Which rows hold no answer, where one was due."""

    def shown(self, frame: pd.DataFrame, options: Options) -> Ints:
        """Each row's options, as (row, position), with NONE past the last."""
        column = self.options_column
        refuse_rows(frame, is_among(frame[column], ""), column, "every vote needs one")
        return options.of_trials(frame, column)

    @abstractmethod
    def answered(self, votes: Votes, frame: pd.DataFrame, options: Options) -> Votes:
        """The votes, one for each row, with their answers. Refuses the first faulty row."""

    def gathered(self, votes: Votes, frame: pd.DataFrame, is_excluded: Flags) -> tuple[Votes, Ints]:
        """The votes with the rows of each trial joined, and the first row of each."""
        return votes, np.arange(len(votes))
