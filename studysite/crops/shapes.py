"""The shapes of imported crops. One method can hold a photo's crop at each of several."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from statistics import median

from cropping.common.errors import InputError
from cropping.geometry.boxes import Size
from cropping.geometry.candidates import MAX_ASPECT, parse_aspect
from studysite.stats.tables.table import FREE

LONGEST_NAME = 20  # that can be stored
_TOLERANCE, _TOLERANCE_TO_GUESS = 0.03, 0.005
_COMMON = (
    "1:1", "5:4", "4:5", "4:3", "3:4", "7:5", "5:7", "3:2", "2:3", "16:10", "10:16", "16:9", "9:16",
    "2:1", "1:2", "21:9", "3:1", "1:3",
)  # fmt: skip
# A few crops can agree by chance, and less often on a shape that people ask for.
_FEWEST_OF_A_COMMON_SHAPE, _FEWEST_OF_ANY_SHAPE = 2, 5
MOST = 0.75  # of some crops; if so many have one shape, the others are taken for slips
_AS_A_TIME = re.compile(r"0*(\d+):0*(\d+)(:00)?")  # spreadsheets save 16:9 as 16:09:00


def shape_named(cell: str) -> str | None:
    """The shape that a cell names, if it names one. An empty cell is the free shape."""
    text = cell.replace(" ", "").casefold() or FREE
    if time := _AS_A_TIME.fullmatch(text):
        text = f"{time[1]}:{time[2]}"
    if text == FREE:
        return FREE
    try:
        ratio = parse_aspect(text)
    except InputError:
        return None
    return re.sub("[/x×]", ":", text) if len(text) <= LONGEST_NAME else f"{ratio:.3g}"


def stored_shape(text: str) -> str:
    """The shape that someone wrote, as it is stored, where the free one is empty."""
    if not (shape := shape_named(text)):
        raise InputError(f"{text!r} is no shape; write it like 16:9, or {FREE}")
    return "" if shape == FREE else shape


def is_of_shape(size: Size, aspect: str) -> bool:
    """Whether a crop has this shape, within rounding. Any size is of the free shape."""
    return not aspect or _is_near(size, _ratio(aspect))


def are_alike(first: str, second: str) -> bool:
    """Whether two ways to write a shape, like 16:9 and 1.78, mean the same."""
    if not first or not second:
        return first == second
    return abs(math.log(_ratio(first) / _ratio(second))) <= _TOLERANCE


def shape_of(crops: Sequence[Size], photos: Sequence[Size]) -> str:
    """The one shape that these crops all have, unless it is just their photos' own."""
    keeps_its_own = (
        _is_near(crop, width / height) for crop, (width, height) in zip(crops, photos, strict=True)
    )
    if len(crops) < _FEWEST_OF_A_COMMON_SHAPE or all(keeps_its_own):
        return ""
    typical = median(width / height for width, height in crops)
    shapes = [_common_near(typical)]
    if len(crops) >= _FEWEST_OF_ANY_SHAPE and 1 / MAX_ASPECT < round(typical, 2) < MAX_ASPECT:
        shapes.append(f"{typical:.2f}:1")
    for shape in shapes:
        if all(_is_near(crop, _ratio(shape), _TOLERANCE_TO_GUESS) for crop in crops):
            return shape
    # Boxes that were made at a small size, or rounded, are further off.
    is_roughly_common = all(is_of_shape(crop, shapes[0]) for crop in crops)
    return shapes[0] if is_roughly_common and len(crops) >= _FEWEST_OF_ANY_SHAPE else ""


def shapes_of_most(crops_of_photos: Sequence[Sequence[Size]]) -> list[str]:
    """The common shapes at which most of these photos have a crop."""
    needed = max(_FEWEST_OF_A_COMMON_SHAPE, MOST * len(crops_of_photos))
    nearest = [{_nearest_common(crop) for crop in crops} for crops in crops_of_photos]
    return [shape for shape in _COMMON if sum(shape in own for own in nearest) >= needed]


def best_of_shape(crops: Sequence[Size], aspect: str) -> list[Size]:
    """The crops that have this shape exactly, or else those that have it roughly."""
    exact = [crop for crop in crops if _is_near(crop, _ratio(aspect), _TOLERANCE_TO_GUESS)]
    return exact or [crop for crop in crops if is_of_shape(crop, aspect)]


def _nearest_common(size: Size) -> str | None:
    """The common shape that a crop has, if it has one."""
    shape = _common_near(size[0] / size[1])
    return shape if is_of_shape(size, shape) else None


def _common_near(ratio: float) -> str:
    return min(_COMMON, key=lambda shape: abs(math.log(_ratio(shape) / ratio)))


def _is_near(size: Size, ratio: float, tolerance: float = _TOLERANCE) -> bool:
    """Whether a size has this ratio, within the tolerance and a pixel's rounding of each side."""
    return abs(math.log(size[0] / size[1] / ratio)) <= tolerance + 1 / size[0] + 1 / size[1]


@lru_cache(maxsize=256)
def _ratio(aspect: str) -> float:
    return parse_aspect(aspect) or 1
