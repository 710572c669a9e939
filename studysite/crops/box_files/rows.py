"""One box as a file gives it, whatever the file's format."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import unquote

import numpy as np

from cropping.geometry.boxes import Box, Floats, Size
from cropping.tables.numbers import parse_numbers
from cropping.tables.reading import BLANKS
from studysite.crops.box_files.conventions import Convention

Cell = str | float  # JSON and workbooks have numbers, whose decimal marks are not in doubt
_URL = re.compile(r"[a-z][a-z\d+]+://([^?#]*)", re.IGNORECASE)


@dataclass(slots=True)
class Row:
    place: str  # like "row 3"
    name: str
    cells: Sequence[Cell] = ()  # the box as written
    fault: str = ""  # why the row can't be used
    kind: str = ""  # its method, shape or label; scores are compared within one kind
    method: str = ""
    convention: str = ""  # what the row says of its numbers
    aspect: str = ""  # its shape, as the file has it
    labels: tuple[str, ...] = ()  # what is in the box, by name or number
    outer_key: str = ""  # a JSON key that may name the photo, where the name has an inner one
    size_cells: Sequence[Cell] = ()  # a width and height beside the box: the photo's, or its own
    score_cell: Cell = ""
    rank_cell: Cell = ""
    order: int = 0  # settles equal scores, in a file that is known to list the best first
    seen_size: Size | None = None  # the photo's size, where the file states it
    values: Floats = field(init=False)  # set by `read_numbers`, as are the rest
    score: float | None = None
    rank: float | None = None
    size_beside: Size | None = None

    def box(self, convention: Convention, size: Size, orientation: int) -> Box:
        """Its box in the upright photo's pixels, by any size that the row itself gives."""
        if self.seen_size:
            convention = convention.seen_at(self.seen_size, size, orientation)
        elif self.size_beside:
            convention = convention.beside(self.size_beside, size, orientation)
        return convention.box(self.values, size, orientation)

    def describe_fault(self, cause: object) -> str:
        return f"{self.place}, {self.name}: {cause}" if self.name else f"{self.place}: {cause}"


def as_cell(value: object) -> Cell:
    """A value from JSON or a workbook, as a finite number or as text."""
    if isinstance(value, float) and math.isfinite(value):
        return value
    return "" if value is None else str(value).strip()


def as_text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else f"{cell:.16g}"


def photo_name(cell: Cell) -> str:
    """The name in a cell. Of a URL, that is its host and path."""
    name = as_text(cell).encode(errors="replace").decode()  # JSON can hold half a character
    url = _URL.match(name)
    return unquote(url[1]) if url else name


def read_numbers(rows: Sequence[Row], convention: Convention) -> None:
    """Gives each row its values and score, or a fault."""
    boxes = _parsed([cell for row in rows for cell in row.cells])
    scores = _parsed([cell for row in rows for cell in (row.score_cell, row.rank_cell)])
    for row in rows:
        score, rank = scores[row.score_cell], scores[row.rank_cell]
        row.score = score if isinstance(score, float) else None
        row.rank = rank if isinstance(rank, float) else None
        row.fault = row.fault or _fault(row.cells, boxes, convention)
        if not row.fault:
            row.values = np.array([boxes[cell] for cell in row.cells])
    if convention.units == "pixels":
        _read_sizes([row for row in rows if row.size_cells and not row.fault], convention)


def _read_sizes(rows: Sequence[Row], convention: Convention) -> None:
    """Takes the sizes beside the boxes for the photos', unless each is that of its own box."""
    parsed = _parsed([cell for row in rows for cell in row.size_cells])
    sized = []
    for row in rows:
        width, height = (parsed[cell] for cell in row.size_cells)
        if isinstance(width, float) and isinstance(height, float):
            sized.append((row, (round(width), round(height))))
        elif any(as_text(cell).casefold() not in BLANKS for cell in row.size_cells):
            written = " x ".join(map(as_text, row.size_cells))
            row.fault = f"the photo's size is given as {written}; write two plain numbers"
    if not all(convention.has_size(row.values, size) for row, size in sized):
        for row, size in sized:
            row.size_beside = size if min(size) > 0 else None


def _parsed(cells: Sequence[Cell]) -> dict[Cell, float | str]:
    """Each distinct cell's number, or why it has none."""
    texts = list({cell for cell in cells if isinstance(cell, str)})
    values, faults = parse_numbers(texts)
    parsed: dict[Cell, float | str] = {cell: cell for cell in cells}
    for at, (text, value) in enumerate(zip(texts, values.tolist(), strict=True)):
        parsed[text] = faults.get(at, value)
    return parsed


def _fault(cells: Sequence[Cell], parsed: dict[Cell, float | str], convention: Convention) -> str:
    """Why these cells are not a box, or an empty text if they are."""
    if all(isinstance(cell, str) and cell.casefold() in BLANKS for cell in cells):
        return "the box is empty"
    if len(cells) != 4:
        return f"a box has four numbers, and this has {len(cells)}"
    for column, cell in zip(convention.layout.split(","), cells, strict=True):
        if isinstance(parsed[cell], str):
            return f"{column} is {cell!r}, {parsed[cell]}"
    return ""
