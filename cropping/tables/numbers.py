"""Reads the numbers in a table's cells, with either decimal mark."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from cropping.common.errors import InputError
from cropping.geometry.boxes import Floats

if TYPE_CHECKING:
    import pandas as pd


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
    """Which texts are like 1.200, among numbers that don't show the mark to be a decimal one."""
    other = "." if mark == "," else ","
    # No lookahead: where pyarrow is installed, pandas matches with RE2, which has none.
    grouped = text.str.fullmatch(rf"-?[1-9]\d?[{mark}]\d{{3}}(?:[{other}]\d+)?")
    marked = text.str.contains(mark, regex=False)
    if (marked & ~grouped).any() or marked.all():
        return np.zeros(len(text), dtype=bool)
    return grouped.to_numpy(bool)
