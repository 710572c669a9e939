"""Boxes are `x1, y1, x2, y2` in pixels of the upright photo, with `x2` and `y2` exclusive.

The functions take arrays whose last axis is those four numbers, and broadcast over the others.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Size = tuple[int, int]

MAX_OVERRUN = 2  # pixels: rounding, or counting from 1, explains this much


class Box(NamedTuple):
    x1: int
    y1: int
    x2: int
    y2: int

    @property
    def width(self) -> int:
        return self.x2 - self.x1

    @property
    def height(self) -> int:
        return self.y2 - self.y1


def as_boxes(boxes: ArrayLike) -> Floats:
    return np.asarray(boxes, dtype=np.float64)


def sides(boxes: ArrayLike) -> Floats:
    """The boxes' widths and heights."""
    boxes = as_boxes(boxes)
    return boxes[..., 2:] - boxes[..., :2]


def area(boxes: ArrayLike) -> Floats:
    return sides(boxes).clip(min=0).prod(axis=-1)


def intersection(first: ArrayLike, second: ArrayLike) -> Floats:
    """The area that two boxes share."""
    first, second = as_boxes(first), as_boxes(second)
    near = np.maximum(first[..., :2], second[..., :2])
    far = np.minimum(first[..., 2:], second[..., 2:])
    return (far - near).clip(min=0).prod(axis=-1)


def iou(first: ArrayLike, second: ArrayLike) -> Floats:
    """Intersection over union: 1 for equal boxes, and 0 for boxes that don't meet."""
    shared = intersection(first, second)
    return shared / (area(first) + area(second) - shared)


def to_fractions(boxes: ArrayLike, size: Size) -> Floats:
    return as_boxes(boxes) / (*size, *size)


def to_pixels(fractions: ArrayLike, size: Size) -> Floats:
    return (as_boxes(fractions) * (*size, *size)).round()


def mirrored(fractions: ArrayLike) -> Floats:
    """The same boxes, as fractions, in the photo's mirror image."""
    return as_boxes(fractions)[..., [2, 1, 0, 3]] * (-1, 1, -1, 1) + (1, 0, 1, 0)


def whole_pixels(box: ArrayLike, size: Size) -> Box:
    """The box rounded to pixels and moved into the photo. It is never empty."""
    near = as_boxes(box)[:2].round().clip(0, np.array(size) - 1)
    far = as_boxes(box)[2:].round().clip(near + 1, size)
    return Box(*map(int, (*near, *far)))


def reshaped(box: Box, aspect: float, size: Size) -> Box:
    """The box of this shape with the same centre and area, as far as the photo allows."""
    height = min((box.width * box.height / aspect) ** 0.5, size[1], size[0] / aspect)
    lengths = np.array([height * aspect, height]).round().clip(1, size)
    near = ((np.add(box[:2], box[2:]) - lengths) / 2).round().clip(0, size - lengths)
    return whole_pixels((*near, *(near + lengths)), size)


def centres(boxes: ArrayLike) -> Floats:
    boxes = as_boxes(boxes)
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def overruns(boxes: ArrayLike, size: Size) -> Floats:
    """How many pixels each box reaches beyond the photo, at its worst edge."""
    boxes = as_boxes(boxes)
    return np.abs(boxes - boxes.clip(0, (*size, *size))).max(axis=-1)


def clip_slight_overruns(boxes: ArrayLike, size: Size) -> Floats:
    """Clips the boxes that overrun by a pixel or two, and leaves the rest for `box_fault`."""
    clipped = as_boxes(boxes).clip(0, (*size, *size))
    is_slight = (overruns(boxes, size) <= MAX_OVERRUN) & (area(clipped) > 0)
    return np.where(is_slight[..., None], clipped, as_boxes(boxes))


def box_fault(box: ArrayLike, size: Size) -> str | None:
    """Why this is not a box within a photo of this size, if it is not."""
    x1, y1, x2, y2 = edges = as_boxes(box).tolist()
    written = ",".join(f"{edge:g}" for edge in edges)
    if not all(map(math.isfinite, edges)):
        return f"the box {written} has an edge that is not a number"
    if x2 <= x1 or y2 <= y1:
        return f"the box {written} is empty: x2 and y2 are corners, not a width and a height"
    if min(x1, y1) < 0 or x2 > size[0] or y2 > size[1]:
        return f"the box {written} overruns the upright photo, which is {size[0]} x {size[1]}"
    if min(x2 - x1, y2 - y1) <= 1 and max(edges) <= 1:
        return f"the box {written} looks like fractions: give pixels"
    return None
