"""What a table's column names, or a JSON object's keys, say of their values."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from cropping.common.errors import InputError
from cropping.images.sources import clean_name, has_photo_suffix, without_suffix
from studysite.crops.box_files.columns import EDGES, meanings, stated_layout
from studysite.crops.box_files.conventions import LAYOUTS, Convention
from studysite.crops.box_files.rows import Cell, Row, as_text, photo_name

_NAMES = ("image", "path", "url", "name", "id")
_ROW_NUMBERS = re.compile(r"|unnamed.*|index|idx|row|no|#", re.IGNORECASE)
_NO_CENTRES = "give each box's corner in place of its centre"
_CROP_COMMAND = ("image", "method", "x1", "y1", "x2", "y2", "score")


class MissingEdges(InputError):
    """A header names too few of a box's numbers to be any layout."""


def has_edges(header: tuple[str, ...]) -> bool:
    """Whether a header names at least two of a box's four numbers."""
    return len(EDGES.intersection(meanings(header))) >= 2


def has_name(header: tuple[str, ...]) -> bool:
    """Whether a header has a column that may name the photo."""
    return any(meaning in _NAMES for meaning in meanings(header))


def has_box_column(header: tuple[str, ...]) -> bool:
    """Whether one column holds whole boxes. Beside it, a width and a height are the photo's."""
    return "box" in meanings(header) and "x" not in meanings(header)


def box_column(header: tuple[str, ...], convention: Convention) -> int:
    """Where the boxes are. A layout in that column's name must be the convention's."""
    at = _only("box", header)
    if (layout := stated_layout(header[at])) not in (None, convention.layout):
        advice = f"choose the layout {layout}" if layout in LAYOUTS else _NO_CENTRES
        raise InputError(f"the file has {header[at]}, which is not {convention.layout}; {advice}")
    return at


def is_header(cells: Sequence[Cell]) -> bool:
    """Whether a row's cells are the names of a box's columns."""
    if any(isinstance(cell, float) or cell.isdigit() or "{" in cell for cell in cells[1:5]):
        return False
    header = tuple(map(as_text, cells))
    return has_edges(header) or (has_box_column(header) and has_name(header))


def labelled_row(place: str, header: tuple[str, ...], cells: Sequence[Cell]) -> Row:
    """A row without its box: what the cells say of its photo, score and kind."""
    row, columns = Row(place, ""), meanings(header)
    _name_row(row, header, cells)
    for meaning, cell in zip(columns, cells, strict=True):
        describe(row, meaning, cell)
        # Detectors call a class's name `name`.
        if meaning == "name" and cell != "" and not _agree(photo_name(cell), row.name):
            row.labels += (as_text(cell),)
    by_meaning = dict(zip(columns, cells, strict=True))
    if "photo_w" in columns and "photo_h" in columns:
        row.size_cells = by_meaning["photo_w"], by_meaning["photo_h"]
    elif "w" in columns and "h" in columns and ("x2" in columns or has_box_column(header)):
        row.size_cells = by_meaning["w"], by_meaning["h"]
    return row


def describe(row: Row, meaning: str | None, cell: Cell) -> None:
    """Gives a row the score, rank, kind, shape, label or convention in a cell."""
    if meaning == "score":
        row.score_cell = cell
    elif meaning == "rank":
        row.rank_cell = cell
    elif meaning == "convention":
        row.convention = as_text(cell)
    elif meaning in ("kind", "aspect", "label") and cell != "":
        row.kind = f"{row.kind} {as_text(cell)}".strip()
        if meaning == "kind":
            row.method = as_text(cell)
        if meaning == "label":
            row.labels += (as_text(cell),)
        if meaning == "aspect":
            row.aspect = as_text(cell)


def convention_cell(header: tuple[str, ...], cells: Sequence[Cell]) -> str:
    """What a row under this header says of its numbers, if anything."""
    return as_text(dict(zip(meanings(header), cells, strict=False)).get("convention", ""))


def lists_best_first(header: tuple[str, ...]) -> bool:
    """Whether the header is that of `cropstudy crop`, which lists a photo's best crop first."""
    return header[: len(_CROP_COMMAND)] == _CROP_COMMAND  # earlier releases wrote only these


def _name_row(row: Row, header: tuple[str, ...], cells: Sequence[Cell]) -> None:
    """Gives a row the name that its cells agree on, after its set and folder, or else a fault."""
    texts: dict[str | None, list[str]] = defaultdict(list)
    for title, meaning, cell in zip(header, meanings(header), cells, strict=True):
        text = photo_name(cell)
        # Row numbers would match photos that are numbered.
        if text and not (text.isdigit() and _ROW_NUMBERS.fullmatch(title)):
            texts[meaning].append(text)
    names = texts["image"] + list(filter(has_photo_suffix, texts["name"]))
    folders = texts["set"] + texts["folder"]
    for path in texts["path"]:
        is_folder = names and not has_photo_suffix(path) and not _agree(path, names[0])
        (folders if is_folder else names).append(path)
    names = names or texts["url"] or texts["name"]
    if not names and set(meanings(header)).isdisjoint(("image", "path", "url", "name")):
        names = list(filter(has_photo_suffix, texts[None])) or texts["id"]
        if not names and len(texts[None]) == 1 and "id" not in meanings(header):
            names = texts[None]
    if not names:
        return
    longest = max(names, key=lambda name: clean_name(name).count("/"))
    if others := [name for name in names if not _agree(name, longest)]:
        row.fault = f"it names both {longest} and {others[0]}; keep only the photo's column"
    elif longest != names[0]:
        file = clean_name(next(filter(has_photo_suffix, names), longest)).rpartition("/")[2]
        longest = f"{clean_name(longest).rpartition('/')[0]}/{file}"
    row.name = "/".join([*folders, longest])


def _agree(first: str, second: str) -> bool:
    """Whether one name is the end of the other, whatever their suffixes."""
    ends = (f"/{without_suffix(clean_name(name)).casefold()}" for name in (first, second))
    shorter, longer = sorted(ends, key=len)
    return longer.endswith(shorter)


@lru_cache(maxsize=100)
def edge_columns(header: tuple[str, ...], convention: Convention) -> list[int]:
    """Where the four numbers are. If the header contradicts the convention, neither is believed."""
    columns, wanted = meanings(header), convention.columns
    if "cx" in columns and "x" not in columns:
        raise InputError(f"the file has {', '.join(header)}; {_NO_CENTRES}")
    layouts = _layouts(columns)
    if convention.layout in layouts:
        return [_only(meaning, header) for meaning in wanted]
    message = f"the file has {', '.join(header)}, which is not {convention.layout}"
    if not layouts:
        raise MissingEdges(f"{message}; give the box's four columns those names")
    raise InputError(f"{message}; choose the layout {layouts[0]}")


def _layouts(columns: Sequence[str | None]) -> Sequence[str]:
    """The layouts that agree with a header. Beside corners, a width may be the photo's own."""
    if {"x", "y", "x2", "y2"} <= set(columns):
        layouts = LAYOUTS[::2]
    elif {"x", "y", "w", "h"} <= set(columns):
        layouts = LAYOUTS[1::2]
    else:
        return ()
    return layouts[:1] if columns.index("x") < columns.index("y") else layouts[::-1]


def _only(meaning: str, header: tuple[str, ...]) -> int:
    """The position of the one column with this meaning. Two are refused."""
    first, *others = (at for at, column in enumerate(meanings(header)) if column == meaning)
    if others:
        raise InputError(
            f"two columns could be {meaning}: {header[first]} and {header[others[0]]};"
            " keep one of them"
        )
    return first
