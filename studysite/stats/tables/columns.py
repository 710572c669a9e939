"""Reads vote tables whose columns have other names, or that have a column for each side."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from cropping.common.errors import InputError
from cropping.tables.reading import BLANKS, MissingColumns, column_name, read_table
from studysite.stats.tables import notation
from studysite.stats.tables.table import NO, OPTIONAL, REQUIRED, YES, is_among, refuse_rows

SIDES, A_CHOSEN = ("a", "b"), "a_chosen"
_OUR_COLUMNS = (*REQUIRED, *OPTIONAL, *SIDES, A_CHOSEN)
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


def read_frame(source: Path | bytes, columns: Mapping[str, str]) -> pd.DataFrame:
    """Reads a table's columns of text under our names. `columns` has its name for each of ours."""
    has_sides = bool({*SIDES, A_CHOSEN} & set(columns))
    answer = A_CHOSEN if A_CHOSEN in columns else "chosen"
    options = SIDES if has_sides else ["shown"]
    needed = ("participant", "image", *options, answer, *columns)
    required = {name: columns.get(name, name) for name in needed}
    optional = [name for name in OPTIONAL if name not in (*required, *required.values())]
    try:
        table = read_table(source, list(dict.fromkeys(required.values())), optional)
    except MissingColumns as error:
        raise InputError(f"{error}. {_HOW_TO_NAME}") from error
    frame = table[[name for name in optional if name in table]].assign(
        **{ours: table[theirs] for ours, theirs in required.items()}
    )
    return _joined_sides(frame) if has_sides else frame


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
