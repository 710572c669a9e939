"""Reads tables as people save them, and writes ones that spreadsheets can't run."""

import csv
import io
import itertools
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import webencodings
from numpy.typing import NDArray

from cropping.common.errors import InputError
from cropping.geometry.boxes import Floats

if TYPE_CHECKING:
    import pandas as pd

MAX_TABLE_BYTES = 2 * 10**9
CORNERS = ("x1", "y1", "x2", "y2")
BLANKS = ("", "na", "n/a", "nan", "null", "none")  # as R, pandas and people write nothing
SEPARATORS = ",;\t|"
_MAX_TITLE_ROWS = 50
_STARTS_FORMULA = re.compile(r"'*\s*[=+\-@]")
# A spreadsheet that splits at semicolons or tabs honours a quote only at the start of one of its
# own cells. So quoting ours protects nothing, and each of these starts a new cell.
_BREAK = r"[;\t\r\n]"
_FORMULA = r'(?:"|[^\S\t\r\n])*[=+\-@]'
_INNER_FORMULA = re.compile(f"{_BREAK}{_FORMULA}")
_MARKABLE = re.compile(f"({_BREAK})(?='*{_FORMULA})")
_MARKED = re.compile(f"({_BREAK})'(?='*{_FORMULA})")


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


def split_rows(text: str, separator: str) -> Iterator[list[str]]:
    """Each row's cells, trimmed."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    count = 0
    try:
        for row in reader:
            count += 1
            yield [cell.strip() for cell in row]
    except csv.Error as error:
        raise InputError(f"row {count + 1} has an unclosed quote") from error


def top_rows(text: str, separator: str) -> Iterator[list[str]]:
    """The rows among which a header is looked for."""
    return itertools.islice(split_rows(text[:100_000], separator), _MAX_TITLE_ROWS)


def numbers(table: "pd.DataFrame", columns: Iterable[str]) -> Floats:
    """The columns as one array. A cell that `parse_numbers` can't read is an error."""
    names = list(columns)
    cells = table[names].to_numpy(object).ravel().tolist()
    values, faults = parse_numbers(cells)
    for at, fault in faults.items():
        row, column = divmod(at, len(names))
        raise InputError(f"row {table.index[row]}: {names[column]} is {cells[at]!r}, {fault}")
    return values.reshape(-1, len(names))


def parse_numbers(cells: Sequence[str]) -> tuple[Floats, dict[int, str]]:
    """The numbers of one table, and by position, why some cells are not numbers.

    A comma or a point is a decimal mark, unless it may mark thousands.
    """
    import pandas as pd

    text = pd.Series(cells, dtype=str).str.replace(r"[\s'’]", "", regex=True).str.replace("−", "-")
    values = pd.to_numeric(text.str.replace(",", "."), errors="coerce").to_numpy(float)
    faults = dict.fromkeys(np.flatnonzero(~np.isfinite(values)).tolist(), "which is not a number")
    # Only a number can show what a mark means: "n.a." must not.
    numeric = text[np.isfinite(values) | text.str.fullmatch(r"-?\d[\d.,]*").to_numpy(bool)]
    for at in numeric.index[_may_be_thousands(numeric, ",") | _may_be_thousands(numeric, ".")]:
        faults[at] = "which could be thousands or a decimal; write numbers without a thousands mark"
    return values, dict(sorted(faults.items()))


def _may_be_thousands(text: "pd.Series[str]", mark: str) -> NDArray[np.bool_]:
    """Like 1.200, among numbers that don't show the mark to be a decimal one."""
    other = "." if mark == "," else ","
    # No lookahead: where pyarrow is installed, pandas matches with RE2, which has none.
    grouped = text.str.fullmatch(rf"-?[1-9]\d?[{mark}]\d{{3}}(?:[{other}]\d+)?")
    marked = text.str.contains(mark, regex=False)
    return grouped.to_numpy(bool) & (not (marked & ~grouped).any()) & (not marked.all())


def as_text_cell(text: str) -> str:
    """Adds the apostrophes that stop a spreadsheet from running a cell, or a part of it.

    A text that gets any also gets one in front, which tells `from_text_cell` to take them off.
    """
    looks_marked = text.lstrip().startswith("'") and _MARKED.search(text)
    if _STARTS_FORMULA.match(text) or _INNER_FORMULA.search(text) or looks_marked:
        return "'" + _MARKABLE.sub(r"\1'", text)
    return text


def from_text_cell(cell: str) -> str:
    """The text that `as_text_cell` was given."""
    if cell.startswith("'") and (_STARTS_FORMULA.match(cell) or _MARKED.search(cell)):
        return _MARKED.sub(r"\1", cell[1:])
    return cell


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
        for number, row in enumerate(top_rows(text, separator), start=1):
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
    texts = [from_text_cell(unicodedata.normalize("NFC", value.strip())) for value in values]
    merged, distinct = pd.factorize(np.array(texts, dtype=object))
    tidied = pd.Categorical.from_codes(merged[codes], pd.Index(distinct, dtype=object))
    return pd.Series(tidied, index=column.index)
