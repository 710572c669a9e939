"""Finds where a table starts in a text, and what separates its cells."""

import csv
import io
import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

from cropping.common.errors import InputError

# Commas come last: as decimal marks, they also split a row into numbers.
SEPARATORS = ";\t|,"
_MAX_TITLE_ROWS, _MAX_TITLE_CHARACTERS = 50, 100_000


class TopRow(NamedTuple):
    """One of a text's first rows, as one separator splits it."""

    separator: str
    number: int  # from 1, as in a spreadsheet
    cells: list[str]


def find_start(
    text: str, is_start: Callable[[list[str]], bool], separators: str = SEPARATORS
) -> TopRow | None:
    """The first row whose cells `is_start` accepts, under the first separator that gives one."""
    return next((row for row in top_rows(text, separators) if is_start(row.cells)), None)


def top_rows(text: str, separators: str = SEPARATORS) -> Iterator[TopRow]:
    """The rows where a table may start, below any titles, under each separator in turn."""
    for separator in separators:
        rows = split_rows(text[:_MAX_TITLE_CHARACTERS], separator)
        for number, cells in enumerate(itertools.islice(rows, _MAX_TITLE_ROWS), start=1):
            yield TopRow(separator, number, cells)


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
