"""Reads vote tables whose columns have other names, or that have a column for each side."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from cropping.common.errors import InputError
from cropping.tables.reading import BLANKS, MissingColumns, column_name, read_table
from studysite.stats.tables import notation
from studysite.stats.tables.table import NO, OPTIONAL, REQUIRED, YES, among, refuse

SIDES, A_CHOSEN = ("a", "b"), "a_chosen"
_OURS = (*REQUIRED, *OPTIONAL, *SIDES, A_CHOSEN)
_HOW = (
    "Name yours like --column participant=observer. With a column for each side of a pair, name"
    f" a and b, and then chosen or {A_CHOSEN}"
)


def parse_columns(texts: Sequence[str]) -> dict[str, str]:
    """The table's column for each of ours, from texts like `participant=observer`."""
    columns = {}
    for ours, _, theirs in (text.partition("=") for text in texts):
        if column_name(ours) not in _OURS or not theirs.strip():
            raise InputError(f"write --column OURS=YOURS, where OURS is one of {', '.join(_OURS)}")
        columns[column_name(ours)] = column_name(theirs)
    return columns


def read_frame(source: Path | bytes, columns: Mapping[str, str]) -> pd.DataFrame:
    """The table's columns of text, under our names."""
    has_sides = bool({*SIDES, A_CHOSEN} & set(columns))
    answer = A_CHOSEN if A_CHOSEN in columns else "chosen"
    needed = ("participant", "image", *(SIDES if has_sides else ["shown"]), answer, *columns)
    required = {name: columns.get(name, name) for name in needed}
    optional = [name for name in OPTIONAL if name not in (*required, *required.values())]
    try:
        table = read_table(source, list(dict.fromkeys(required.values())), optional)
    except MissingColumns as error:
        raise InputError(f"{error}. {_HOW}") from error
    frame = table[[name for name in optional if name in table]].assign(
        **{ours: table[theirs] for ours, theirs in required.items()}
    )
    return _joined_sides(frame) if has_sides else frame


def _joined_sides(frame: pd.DataFrame) -> pd.DataFrame:
    a, b = (frame[side].astype(str) for side in SIDES)
    if A_CHOSEN in frame:
        answer = frame[A_CHOSEN]
        refuse(frame, ~among(answer, *YES, *NO), A_CHOSEN, "write 1 where a was chosen, and else 0")
        frame = frame.assign(
            chosen=np.where(among(answer, *BLANKS), "", np.where(among(answer, *YES), a, b))
        )
    return frame.assign(
        shown=list(map(notation.join_cell, zip(a.tolist(), b.tolist(), strict=True)))
    )
