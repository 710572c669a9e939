"""Reads tables as people save them, and writes ones that spreadsheets can't run."""

import csv
import io
import itertools
import re
import unicodedata
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import webencodings
from numpy.typing import NDArray

from cropping.boxes import Floats
from cropping.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

MAX_TABLE_BYTES = 2 * 10**9
CORNERS = ("x1", "y1", "x2", "y2")
BLANKS = ("", "na", "n/a", "nan", "null", "none")  # as R, pandas and people write nothing
SEPARATORS = ",;\t|"
_MAX_TITLE_ROWS = 50
_NEEDS_QUOTE = re.compile(r"'*\s*[=+\-@]")


class MissingColumns(InputError):
    """No row of a table names all the columns that are needed."""


def read_text(source: Path | bytes) -> str:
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
    separator, header_row, header = _find_header(text, required)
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
        header_again = header_again[np.array([v.casefold() == name for v in values], bool)[codes]]
    return table[~(blank | table.index.isin(header_again.index))]


def numbers(table: "pd.DataFrame", columns: Iterable[str]) -> Floats:
    """As one array. A comma or a point is a decimal mark, unless it may mark thousands."""
    import pandas as pd

    names = list(columns)
    cells = pd.Series(table[names].to_numpy(object).ravel(), dtype=str)
    text = cells.str.replace(r"[\s'’]", "", regex=True).str.replace("−", "-")
    values = pd.to_numeric(text.str.replace(",", "."), errors="coerce").to_numpy(float)
    faults = {
        "which could be thousands or a decimal; write numbers without a thousands mark": (
            _may_be_thousands(text, ",") | _may_be_thousands(text, ".")
        ),
        "which is not a number": ~np.isfinite(values),
    }
    for fault, where in faults.items():
        if where.any():
            at = int(np.argmax(where))
            row, column = divmod(at, len(names))
            raise InputError(f"row {table.index[row]}: {names[column]} is {cells[at]!r}, {fault}")
    return values.reshape(-1, len(names))


def _may_be_thousands(text: "pd.Series[str]", mark: str) -> NDArray[np.bool_]:
    """Like 1.200, among numbers that don't show the mark to be a decimal one."""
    other = "." if mark == "," else ","
    # No lookahead: where pyarrow is installed, pandas matches with RE2, which has none.
    grouped = text.str.fullmatch(rf"-?[1-9]\d?[{mark}]\d{{3}}(?:[{other}]\d+)?")
    marked = text.str.contains(mark, regex=False)
    return grouped.to_numpy(bool) & (not (marked & ~grouped).any()) & (not marked.all())


def as_text_cell(text: str) -> str:
    """Adds the apostrophe that stops a spreadsheet from running a cell. `read_table` removes it."""
    return f"'{text}" if _NEEDS_QUOTE.match(text) else text


def _read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_TABLE_BYTES // 10**9} GB")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} can't be read: {str(error.strerror).lower()}") from error


def _find_header(text: str, required: Collection[str]) -> tuple[str, int, list[str]]:
    nearest: set[str] = set()
    for separator in SEPARATORS:
        top = io.StringIO(text[:100_000], newline="")
        rows = csv.reader(top, delimiter=separator, skipinitialspace=True)
        for number, row in enumerate(itertools.islice(rows, _MAX_TITLE_ROWS), start=1):
            header = [column_name(cell) for cell in row]
            if set(required) <= set(header):
                return separator, number, header
            nearest = max(nearest, set(required) & set(header), key=len)
    missing = ", ".join(name for name in required if name not in nearest)
    raise MissingColumns(f"the header needs the columns {', '.join(required)}; missing: {missing}")


def column_name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip().casefold())


def _tidy(column: "pd.Series[str]") -> "pd.Series[str]":
    """Works on the distinct values, so that a million rows cost little more than a thousand."""
    import pandas as pd

    codes, values = pd.factorize(column.to_numpy())
    trimmed = (unicodedata.normalize("NFC", value.strip()) for value in values)
    texts = [text[1:] if text[:1] == "'" and _NEEDS_QUOTE.match(text) else text for text in trimmed]
    merged, distinct = pd.factorize(np.array(texts, dtype=object))
    tidied = pd.Categorical.from_codes(merged[codes], pd.Index(distinct, dtype=object))
    return pd.Series(tidied, index=column.index)
