"""The shapes of imported crops. One method can hold a photo's crop at each of several."""

import math
from collections.abc import Sequence
from statistics import median

from cropping.geometry.boxes import Size
from cropping.geometry.candidates import MAX_ASPECT, parse_aspect

_TOLERANCE, _TOLERANCE_TO_GUESS = 0.03, 0.005
_COMMON = (
    "1:1", "5:4", "4:5", "4:3", "3:4", "7:5", "5:7", "3:2", "2:3", "16:10", "10:16", "16:9", "9:16",
    "2:1", "1:2", "21:9", "3:1", "1:3",
)  # fmt: skip
# A few crops can agree by chance, and less often on a shape that people ask for.
_FEWEST_OF_A_COMMON_SHAPE, _FEWEST_OF_ANY_SHAPE = 2, 5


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
    shapes = [min(_COMMON, key=lambda shape: abs(math.log(_ratio(shape) / typical)))]
    if len(crops) >= _FEWEST_OF_ANY_SHAPE and 1 / MAX_ASPECT < round(typical, 2) < MAX_ASPECT:
        shapes.append(f"{typical:.2f}:1")
    for shape in shapes:
        if all(_is_near(crop, _ratio(shape), _TOLERANCE_TO_GUESS) for crop in crops):
            return shape
    return ""


def _is_near(size: Size, ratio: float, tolerance: float = _TOLERANCE) -> bool:
    """Whether a size has this ratio, within the tolerance and a pixel's rounding of each side."""
    return abs(math.log(size[0] / size[1] / ratio)) <= tolerance + 1 / size[0] + 1 / size[1]


def _ratio(aspect: str) -> float:
    return parse_aspect(aspect) or 1
