"""Reads tables as people save them."""

import io
import re
import unicodedata
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import webencodings

from cropping.common.errors import InputError
from cropping.tables.formulas import from_text_cell
from cropping.tables.sniffing import TopRow, find_start, top_rows

if TYPE_CHECKING:
    import pandas as pd

MAX_TABLE_BYTES = 2 * 10**9
CORNERS = ("x1", "y1", "x2", "y2")
BLANKS = ("", "na", "n/a", "nan", "null", "none")  # as R, pandas and people write nothing


class MissingColumns(InputError):
    """No row of a table names all the columns that are needed."""


def read_text(source: Path | bytes) -> str:
    """A file's text, without its byte-order mark. What is not text is refused, with the cause."""
    if isinstance(source, Path):
        source = _read_bytes(source)
    if source.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError('this is a workbook or an archive; save the sheet as "CSV UTF-8"')
    try:
        text: str = webencodings.decode(source, "utf-8", errors="strict")[0]
    except UnicodeDecodeError as error:
        line = source.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not UTF-8 text; save the file as UTF-8") from error
    return text


def read_table(
    source: Path | bytes, required: Collection[str], optional: Collection[str] = ()
) -> "pd.DataFrame":
    """The named columns as trimmed text, indexed by their row numbers in a spreadsheet.

    The header is the first row that has every required column, in any letter case.
    """
    import pandas as pd  # slow to import, and cropping a photo needs no table

    text = read_text(source)
    separator, header_row, titles = _find_header(text, required)
    header = [column_name(title) for title in titles]
    wanted = {name: header.index(name) for name in (*required, *optional) if name in header}
    if repeated := [name for name in wanted if header.count(name) > 1]:
        raise InputError(f"row {header_row}: there are two columns named {repeated[0]}")
    width = len(header)
    data = io.BytesIO(text.encode())
    del text
    try:
        cells = pd.read_csv(
            data,
            sep=separator,
            # Without names, a short or empty first row would set the width.
            names=range(width + 1),
            skiprows=header_row - 1,
            # One byte will do for a column that nobody reads.
            dtype={
                at: object if at in (*wanted.values(), width) else "S1" for at in range(width + 1)
            },
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
        ).iloc[1:]
    except pd.errors.ParserError as error:
        cause = str(error).split("C error: ")[-1].strip()
        raise InputError(f"a row has too many cells or an unclosed quote ({cause})") from error
    cells.index = pd.RangeIndex(header_row + 1, header_row + 1 + len(cells))
    if (spilled := _tidy(cells[width]) != "").any():
        raise InputError(
            f"row {spilled.idxmax()} has more cells than the header;"
            f" put quotes around a value that contains {separator!r}"
        )
    table = pd.DataFrame({name: _tidy(cells[column]) for name, column in wanted.items()})
    blank = (table == "").all(axis=1)
    header_again = table
    for name in required:
        codes, values = pd.factorize(header_again[name])
        is_title = np.array([value.casefold() == name for value in values], bool)
        header_again = header_again[is_title[codes]]
    return table[~(blank | table.index.isin(header_again.index))]


def _read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_TABLE_BYTES // 10**9} GB")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} can't be read: {str(error.strerror).lower()}") from error


def _find_header(text: str, required: Collection[str]) -> TopRow:
    def missing_from(cells: list[str]) -> list[str]:
        header = set(map(column_name, cells))
        return [name for name in required if name not in header]

    if start := find_start(text, lambda cells: not missing_from(cells)):
        return start
    missing = min((missing_from(row.cells) for row in top_rows(text)), key=len, default=required)
    raise MissingColumns(
        f"the header needs the columns {', '.join(required)}; missing: {', '.join(missing)}"
    )


def column_name(cell: str) -> str:
    """A header's cell as a column is named in code: `Image name` is `image_name`."""
    return re.sub(r"[\s-]+", "_", cell.strip().casefold())


def _tidy(column: "pd.Series[str]") -> "pd.Series[str]":
    """A column's cells trimmed and in one Unicode form, as a categorical.

    It works on the distinct values, so that long tables cost little more than short ones.
    """
    import pandas as pd

    codes, values = pd.factorize(column.to_numpy())
    texts = [from_text_cell(unicodedata.normalize("NFC", value.strip())) for value in values]
    merged, distinct = pd.factorize(np.array(texts, dtype=object))
    tidied = pd.Categorical.from_codes(merged[codes], pd.Index(distinct, dtype=object))
    return pd.Series(tidied, index=column.index)
