"""Reads boxes from rows of cells, with a header or without."""

import re
from collections.abc import Iterable, Sequence

from cropping.common.errors import InputError
from cropping.images.sources import has_photo_suffix
from cropping.tables.formulas import from_text_cell
from cropping.tables.reading import BLANKS
from cropping.tables.sniffing import SEPARATORS, find_start, split_rows
from studysite.crops.box_files import headers
from studysite.crops.box_files.conventions import Convention
from studysite.crops.box_files.rows import Cell, Row, as_text, photo_name
from studysite.crops.box_files.statements import Statement

_NUMBER = re.compile(r"[-−+]?[.,]?\d[\d.,\s'’]*(e[-+]?\d+)?", re.IGNORECASE)

Boxes = tuple[list[Row], Convention]


def text_rows(text: str, given: Statement) -> Boxes | None:
    """The boxes in a text whose cells are split by one of the usual separators, or by spaces."""
    text = text.removeprefix("# ")  # NumPy writes its header as a comment
    start = find_start(text, lambda row: headers.is_header(row) or _is_box(row), f"{SEPARATORS} ")
    if not start:
        return None
    lines = ([from_text_cell(cell) for cell in row] for row in split_rows(text, start.separator))
    return table_rows(enumerate(lines, start=1), given)


def table_rows(
    lines: Iterable[tuple[int, Sequence[Cell]]], given: Statement, has_notes: bool = False
) -> Boxes | None:
    """The boxes in numbered lines. Titles are passed over, and a header holds until the next.

    What is not `given` of their convention is taken from the first of them.
    Where no separator can have split a value, the table `has_notes` in the cells beside it.
    """
    header: tuple[str, ...] = ()
    title: Sequence[Cell] = ()
    rows: list[Row] = []
    convention = None
    for number, line in lines:
        cells = _without_notes(line, header) if has_notes else line
        if all(cell == "" for cell in cells):
            continue
        if headers.is_header(line):
            header = tuple(map(as_text, line))
        elif header:
            if not convention:
                convention = given.settled(headers.convention_cell(header, cells))
            rows.append(_row_under(header, number, cells, convention))
        elif rows or _has_values(cells) or has_photo_suffix(as_text(cells[0])):
            if not convention:
                convention = given.settled()
                _check_title(title, cells, convention)
            rows.append(_bare_row(number, cells))
        else:
            title = cells
    for row in rows:
        if any("\n" in as_text(cell) for cell in (row.name, *row.cells)):
            raise InputError(f"{row.place} has an unclosed quote, or a line break in a cell")
    return (rows, convention) if convention else None


def split_box(cell: Cell) -> list[Cell]:
    """The numbers of a box that is written as one text, like `[1, 2, 3, 4]`."""
    text = as_text(cell).strip("[]() ")
    return list(re.split(r"\s*;\s*" if ";" in text else r"\s*,\s*|\s+", text))


def _without_notes(line: Sequence[Cell], header: tuple[str, ...]) -> Sequence[Cell]:
    if header:
        return line[: len(header)]
    return line if len(line) > 5 and _NUMBER.fullmatch(as_text(line[5])) else line[:5]


def _check_title(title: Sequence[Cell], first: Sequence[Cell], convention: Convention) -> None:
    """Refuses a title that has a name above each number of the first box: it may be any layout."""
    if len(title) >= 5 and "" not in title[1:5] and not any(title[len(first) :]):
        raise InputError(
            f"the columns {', '.join(map(as_text, title[1:5]))} are not understood; if they are"
            f" {convention.layout}, give them those names or delete that row"
        )


def _row_under(
    header: tuple[str, ...], number: int, line: Sequence[Cell], convention: Convention
) -> Row:
    cells = [*line, *[""] * len(header)][: len(header)]
    row = headers.labelled_row(f"row {number}", header, cells)
    if headers.has_box_column(header):
        row.cells = split_box(cells[headers.box_column(header, convention)])
    else:
        row.cells = [cells[at] for at in headers.edge_columns(header, convention)]
    if headers.lists_best_first(header):
        row.order = number
    if any(cell != "" for cell in line[len(header) :]):
        row.fault = "it has more cells than the header; put quotes around a value with a separator"
    return row


def _bare_row(number: int, cells: Sequence[Cell]) -> Row:
    row = Row(f"row {number}", photo_name(cells[0]), cells[1:5])
    if any(cell != "" for cell in cells[5:]):
        row.fault = "it has more cells than a name and a box; give a header that names each column"
    return row


def _has_values(cells: Sequence[Cell]) -> bool:
    """Whether numbers, or marks like `#N/A` for missing ones, follow the first cell."""
    texts = [as_text(cell).casefold() for cell in cells[1:5] if cell != ""]
    values = [text for text in texts if _NUMBER.fullmatch(text) or text[0] == "#" or text in BLANKS]
    return len(values) == 4 or (bool(values) and len(texts) == len(cells) - 1 == 4)


def _is_box(cells: Sequence[Cell]) -> bool:
    return len(cells) >= 5 and all(_NUMBER.fullmatch(as_text(cell)) for cell in cells[1:5])
