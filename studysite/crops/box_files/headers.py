"""What a table's column names, or a JSON object's keys, say of their values."""

import re
from collections.abc import Sequence
from functools import lru_cache

from cropping.errors import InputError
from cropping.sources import has_photo_suffix
from studysite.crops.box_files.conventions import LAYOUTS, Convention
from studysite.crops.box_files.rows import Cell, Row, as_text, photo_name

# Spelt without case, spaces or punctuation.
_WORDS = {
    "image": "image img photo picture file filename fname imagename imgname photoname imagefile"
    " imgfile imagefilename",
    "path": "path filepath imagepath imgpath photopath",
    "url": "url imageurl imgurl photourl",
    "name": "name",
    "folder": "folder directory dataset imageset",
    "x": "x x0 x1 xmin minx left xtl",
    "y": "y y0 y1 ymin miny top ytl",
    "x2": "x2 xmax maxx right xbr",
    "y2": "y2 ymax maxy bottom ybr",
    "w": "w width",
    "h": "h height",
    "cx": "cx xc xcenter xcentre centerx centrex",
    "cy": "cy yc ycenter ycentre centery centrey",
    "box": "box bbox crop boxes bboxes crops boundingbox",
    "score": "score scores confidence conf",
    "rank": "rank",
    "kind": "method model aspect aspectratio label class category",
}
_MEANING = {word: meaning for meaning, words in _WORDS.items() for word in words.split()}
_EDGES = {"x", "y", "x2", "y2", "w", "h", "cx", "cy"}
_NAMES = ("image", "path", "url", "name")  # the first that a header has names the photo
_PREFIX = re.compile(r"^(crop|bbox|box|pred)(?=.)")
_CROP_COMMAND = ("image", "method", "x1", "y1", "x2", "y2", "score")


class MissingEdges(InputError):
    """A header names too few of a box's numbers to be any layout."""


@lru_cache(maxsize=100)
def meanings(header: tuple[str, ...]) -> tuple[str | None, ...]:
    """What each column holds, where its name is known."""
    words = [re.sub(r"\(.*\)|\[.*\]|[\W_]", "", cell.casefold()) for cell in header]
    words = [word if word in _MEANING else _PREFIX.sub("", word) for word in words]
    known = _MEANING
    if {"x0", "y0"} <= set(words):
        known = known | {"x1": "x2", "y1": "y2"}
    return tuple(known.get(word) for word in words)


def has_edges(header: tuple[str, ...]) -> bool:
    return len(_EDGES.intersection(meanings(header))) >= 2


def has_name(header: tuple[str, ...]) -> bool:
    return any(meaning in _NAMES for meaning in meanings(header))


def has_box_column(header: tuple[str, ...]) -> bool:
    """Whether one column holds whole boxes. Beside it, a width and a height are the photo's."""
    return "box" in meanings(header) and "x" not in meanings(header)


def box_column(header: tuple[str, ...]) -> int:
    return _only("box", header)


def is_header(cells: Sequence[Cell]) -> bool:
    if any(isinstance(cell, float) or cell.isdigit() or "{" in cell for cell in cells[1:5]):
        return False
    header = tuple(map(as_text, cells))
    return has_edges(header) or (has_box_column(header) and has_name(header))


def labelled_row(place: str, name: str, header: tuple[str, ...], cells: Sequence[Cell]) -> Row:
    """A row without its box: what the cells say of its score and kind."""
    row = Row(place, name)
    for meaning, cell in zip(meanings(header), cells, strict=True):
        if meaning == "score":
            row.score_cell = cell
        elif meaning == "rank":
            row.rank_cell = cell
        elif meaning == "kind":
            row.kind = f"{row.kind} {as_text(cell)}".strip()
    return row


def lists_best_first(header: tuple[str, ...]) -> bool:
    return header == _CROP_COMMAND


def name_in(header: tuple[str, ...], cells: Sequence[Cell]) -> str:
    """The photo that the cells name, after its folder where that has a column."""
    found = meanings(header)
    if known := next((meaning for meaning in _NAMES if meaning in found), None):
        name = photo_name(cells[_only(known, header)])
    else:
        # Not simply the first column, where row numbers would match photos that are numbered.
        others = [photo_name(cell) for cell, one in zip(cells, found, strict=True) if not one]
        names = others if len(others) == 1 else list(filter(has_photo_suffix, others))
        name = names[0] if len(names) == 1 else ""
    folder = as_text(cells[found.index("folder")]) if "folder" in found else ""
    return f"{folder}/{name}" if folder and name else name


@lru_cache(maxsize=100)
def edge_columns(header: tuple[str, ...], convention: Convention) -> list[int]:
    """Where the four numbers are. If the header contradicts the convention, neither is believed."""
    found, wanted = meanings(header), convention.columns
    if "cx" in found and "x" not in found:
        raise InputError(
            f"the file has {', '.join(header)}; give each box's corner in place of its centre"
        )
    layouts = _layouts(found)
    if convention.layout in layouts:
        return [_only(meaning, header) for meaning in wanted]
    if len(found) == 5 and all(
        one in (None, other) for one, other in zip(found[1:], wanted, strict=True)
    ):
        return [1, 2, 3, 4]
    message = f"the file has {', '.join(header)}, which is not {convention.layout}"
    if not layouts:
        raise MissingEdges(message)
    raise InputError(f"{message}; choose the layout {layouts[0]}")


def _layouts(found: Sequence[str | None]) -> Sequence[str]:
    """The layouts that agree with a header. Beside corners, a width may be the photo's own."""
    if {"x", "y", "x2", "y2"} <= set(found):
        layouts = LAYOUTS[::2]
    elif {"x", "y", "w", "h"} <= set(found):
        layouts = LAYOUTS[1::2]
    else:
        return ()
    return layouts[:1] if found.index("x") < found.index("y") else layouts[::-1]


def _only(meaning: str, header: tuple[str, ...]) -> int:
    first, *others = (at for at, one in enumerate(meanings(header)) if one == meaning)
    if others:
        raise InputError(
            f"two columns could be {meaning}: {header[first]} and {header[others[0]]};"
            " keep one of them"
        )
    return first
