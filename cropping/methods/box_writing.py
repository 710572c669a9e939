"""Writes a method's boxes for a folder, as a table that says what its numbers mean."""

import csv
import io
import logging
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from tqdm import tqdm

from cropping.common.errors import InputError
from cropping.common.writing import replacing
from cropping.geometry.boxes import Size, as_boxes
from cropping.geometry.candidates import parse_aspect
from cropping.images.sources import Entry, named_entries
from cropping.methods.base import Method
from cropping.methods.batches import crop_many
from cropping.methods.functions import FunctionMethod
from cropping.methods.registry import load
from cropping.tables.formulas import as_text_cell
from cropping.tables.reading import CORNERS

Aspect = str | float | None

SIZE_COLUMNS = ("image_width", "image_height")
MEANING_COLUMNS = (*SIZE_COLUMNS, "convention")
_HEADER = ("image", "method", "aspect", *CORNERS, *MEANING_COLUMNS)
_FREE = "free"
_CHECKED_TOGETHER = 5

log = logging.getLogger(__name__)


def write_boxes(
    method: Method | str,
    folder: "str | os.PathLike[str]",
    out: "str | os.PathLike[str]",
    aspects: Aspect | Sequence[Aspect] = _FREE,
) -> dict[str, str]:
    """Writes the method's box for each photo and shape, as a CSV that imports with no flags.

    A photo that fails is left out, logged, and returned with its cause. If all fail, or a box is
    impossible, it raises `InputError` and leaves an earlier file as it was.
    """
    method = load(method) if isinstance(method, str) else method
    if not isinstance(method, Method):
        raise InputError("give a method or its name; @cropping.method makes one of a function")
    shapes = _shapes(aspects)
    if not Path(folder).is_dir():
        raise InputError(f"{folder} is not a folder")
    entries = named_entries([Path(folder)])
    failures: dict[str, str] = {}
    Path(out).parent.mkdir(parents=True, exist_ok=True)
    with replacing(Path(out)) as file:  # first, so that a wrong path costs no cropping
        rows = [row for shape in shapes for row in _rows(method, entries, shape, failures)]
        if not rows:
            name, cause = next(iter(failures.items()))
            raise InputError(f"nothing was written, because every photo failed; {name}: {cause}")
        text = io.StringIO()
        csv.writer(text).writerows([_HEADER, *rows])
        file.write(text.getvalue().encode())
    for name, cause in failures.items():
        log.warning("%s is left out: %s", name, cause)
    return failures


def meaning_cells(size: Size) -> tuple[object, ...]:
    """What a row says of its box in `MEANING_COLUMNS`, for a photo of this size.

    It is on every row, so that it outlasts sorting, filtering and saving in a spreadsheet.
    """
    return *size, "xyxy pixels upright original"


def _shapes(aspects: Aspect | Sequence[Aspect]) -> list[str]:
    """Each shape once, written like 16x9, because a spreadsheet takes 16:9 for a time."""
    shapes: dict[float | None, str] = {}
    for aspect in [aspects] if isinstance(aspects, str | float | int | None) else aspects:
        text = str(aspect or _FREE).replace(" ", "").casefold()
        ratio = None if text == _FREE else parse_aspect(text)
        has_sides = re.fullmatch(r"(\d+)[:/x×](\d+)", text)
        written = "x".join(has_sides.groups()) if has_sides else f"{ratio or 0:.5g}x1"
        shapes.setdefault(ratio, written if ratio else _FREE)
    if not shapes:
        raise InputError(f'give at least one shape, like "{_FREE}" or "16:9"')
    return list(shapes.values())


def _rows(
    method: Method, entries: Sequence[Entry], shape: str, failures: dict[str, str]
) -> Iterator[tuple[object, ...]]:
    """The table's rows at one shape. The photos that fail are added to `failures`."""
    outcomes = crop_many(entries, [method], None if shape == _FREE else shape, opener=Entry.open)
    boxes, sizes = [], list[Size]()
    for outcome in tqdm(outcomes, shape, len(entries), leave=False, disable=None):
        name = outcome.source.name
        if not outcome.photo:
            failures.setdefault(name, str(outcome.error))
            continue
        box, size = outcome.crops[method.name][0].box, outcome.photo.size
        boxes.append(as_boxes(box))
        sizes.append(size)
        if len(boxes) == _CHECKED_TOGETHER and isinstance(method, FunctionMethod):
            method.check_together(boxes, sizes)
        yield as_text_cell(name), as_text_cell(method.name), shape, *box, *meaning_cells(size)
