"""Reads vote tables whose columns have other names, or that have a column for each side."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from cropping.common.errors import InputError
from cropping.tables.reading import BLANKS, MissingColumns, column_name
from studysite.stats.tables import notation
from studysite.stats.tables.cells import is_among, refuse_rows
from studysite.stats.tables.layouts import LAYOUTS, read_columns, read_named
from studysite.stats.tables.layouts.base import WHO_AND_WHAT
from studysite.stats.tables.table import NO, OPTIONAL, YES

SIDES, A_CHOSEN = ("a", "b"), "a_chosen"
_OF_TASKS = [name for layout in LAYOUTS for name in (*layout.columns, *layout.optional)]
_OUR_COLUMNS = tuple(dict.fromkeys((*WHO_AND_WHAT, *_OF_TASKS, *OPTIONAL, *SIDES, A_CHOSEN)))
_HOW_TO_NAME = (
    "Name yours like --column participant=observer. With a column for each side of a pair, name"
    f" a and b, and then chosen or {A_CHOSEN}"
)


def parse_columns(texts: Sequence[str]) -> dict[str, str]:
    """The table's column for each of ours, from texts like `participant=observer`."""
    columns = {}
    for text in texts:
        ours, _, theirs = text.partition("=")
        if column_name(ours) not in _OUR_COLUMNS or not theirs.strip():
            raise InputError(
                f"write --column OURS=YOURS, where OURS is one of {', '.join(_OUR_COLUMNS)}"
            )
        columns[column_name(ours)] = column_name(theirs)
    return columns


def read_frame(
    source: Path | bytes, columns: Mapping[str, str], by: Sequence[str] = ()
) -> pd.DataFrame:
    """Reads a table's columns of text under our names. `columns` has its name for each of ours.

    The columns in `by` are kept too, under those names, where the table has them.
    """
    optional = (*OPTIONAL, *by)
    try:
        if {*SIDES, A_CHOSEN}.isdisjoint(columns):
            return read_columns(source, columns, optional)
        answer = A_CHOSEN if A_CHOSEN in columns else "chosen"
        return _joined_sides(read_named(source, (*SIDES, answer), columns, optional))
    except MissingColumns as error:
        raise InputError(f"{error}. {_HOW_TO_NAME}") from error


def _joined_sides(frame: pd.DataFrame) -> pd.DataFrame:
    """Adds the columns `shown` and `chosen` to a table that has a column for each side."""
    a, b = (frame[side].astype(str) for side in SIDES)
    if A_CHOSEN in frame:
        answer = frame[A_CHOSEN]
        refuse_rows(
            frame, ~is_among(answer, *YES, *NO), A_CHOSEN, "write 1 where a was chosen, and else 0"
        )
        frame = frame.assign(
            chosen=np.where(is_among(answer, *BLANKS), "", np.where(is_among(answer, *YES), a, b))
        )
    return frame.assign(
        shown=list(map(notation.join_cell, zip(a.tolist(), b.tolist(), strict=True)))
    )
