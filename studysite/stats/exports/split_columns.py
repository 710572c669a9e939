"""Finds and tidies the columns that votes are split by."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from cropping.tables.reading import column_name, read_table, read_text
from cropping.tables.sniffing import find_start

# As R and pandas write an empty cell. `none` is left, since that is an answer to many questions.
_NO_ANSWER = ("NA", "NaN", "nan", "NULL", "null")


def header_of(table: Path | bytes, columns: Mapping[str, str]) -> list[str]:
    """The names of a table's columns. `columns` has its own name for any of ours."""
    participant = columns.get("participant", "participant")
    start = find_start(read_text(table), lambda cells: participant in map(column_name, cells))
    return [column_name(cell) for cell in start.cells if cell] if start else []


def with_column_of_people(frame: pd.DataFrame, people: Path | bytes, name: str) -> pd.DataFrame:
    """The votes with a column of the table of participants, if only that has it."""
    if name in frame or name not in header_of(people, {}):
        return frame
    cells = read_table(people, ["participant", name]).astype(object)
    by_person = dict(zip(cells["participant"], cells[name], strict=True))
    return frame.assign(**{name: frame["participant"].astype(object).map(by_person).fillna("")})


def without_placeholders(frame: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """The votes with an empty cell wherever these columns have a word for no answer."""
    cells = {name: frame[name].astype(object) for name in names if name in frame}
    return frame.assign(
        **{name: column.mask(column.isin(_NO_ANSWER), "") for name, column in cells.items()}
    )
