"""The boxes that a scorer chooses among."""

import itertools
import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from cropping.common.errors import InputError
from cropping.geometry.boxes import Floats, Size, area, iou, sides, to_pixels

MAX_ASPECT = 20.0


@dataclass(frozen=True)
class Grid:
    """Boxes that trim each side of the photo by one of `margins`. Limits are fractions of it."""

    margins: tuple[float, ...]
    min_area: float
    max_area: float = 1.0
    max_elongation: float = np.inf
    min_shaped_area: float = 0.0  # below it, only the largest boxes of a fixed shape are offered

    def boxes(self, size: Size) -> Floats:
        trims = np.array(list(itertools.product(self.margins, repeat=4)))
        fractions = trims * (1, 1, -1, -1) + (0, 0, 1, 1)
        share = area(fractions)
        boxes = to_pixels(fractions[(share >= self.min_area) & (share <= self.max_area)], size)
        # A panorama has no box as square as the limit, so it keeps those no longer than itself.
        limit = max(self.max_elongation, max(size) / min(size))
        lengths = sides(boxes)
        return np.unique(boxes[lengths.max(axis=1) <= limit * lengths.min(axis=1)], axis=0)


@dataclass(frozen=True)
class Windows:
    """Sliding windows of a few shapes, each a width and height in fractions of the photo."""

    shapes: tuple[tuple[float, float], ...]
    stops: int  # along each axis
    min_shaped_area: float = 0.0

    def boxes(self, size: Size) -> Floats:
        steps = np.array(list(itertools.product(np.linspace(0, 1, self.stops), repeat=2)))
        shapes = np.array(self.shapes)[:, None]
        near = steps * (1 - shapes)
        boxes = np.concatenate([near, near + shapes], axis=2).reshape(-1, 4)
        return np.unique(to_pixels(boxes, size), axis=0)


GRIDS: dict[str, Grid | Windows] = {
    # Zeng et al. 2019: corners at the centres of the outer four of 12 x 12 cells.
    "paper": Grid(margins=(1 / 24, 3 / 24, 5 / 24, 7 / 24), min_area=0.5, max_elongation=2),
    # People often keep an edge of the photo, which the paper's grid can't.
    "wide": Grid(margins=(0, 0.09, 0.19, 0.32), min_area=0.35, max_area=0.9),
    # Finer steps, at the sizes of most people's crops, so that scorers that disagree can show it.
    "dense": Grid(
        margins=(0, 0.09, 0.14, 0.19, 0.25, 0.32),
        min_area=0.55,
        max_area=0.85,
        min_shaped_area=0.55,
    ),
    # From the whole photo down, for a method that blends its best candidates.
    "fine": Grid(margins=(0, 0.06, 0.13, 0.22, 0.34), min_area=0.35),
    # Chen et al. 2017: the photo's own shape at five scales.
    "sliding": Windows(tuple((scale, scale) for scale in (0.5, 0.6, 0.7, 0.8, 0.9)), stops=5),
    # After Wei et al. 2018, who vary the shape as well as the scale.
    "anchors": Windows(
        (
            (0.9, 0.9),
            (0.8, 0.8),
            (0.7, 0.7),
            (1, 0.8),
            (0.8, 1),
            (1, 0.65),
            (0.65, 1),
            (0.9, 0.7),
            (0.7, 0.9),
        ),
        stops=3,
    ),
}
DEFAULT_GRID = "dense"


@lru_cache(maxsize=256)
def candidates(size: Size, aspect: float | None = None, grid: str = DEFAULT_GRID) -> Floats:
    """The boxes to choose among for a photo of this size, in whole pixels. There is always one."""
    rules = GRIDS[grid]
    boxes = rules.boxes(size) if aspect is None else _of_aspect(size, aspect, rules.min_shaped_area)
    boxes.flags.writeable = False
    return boxes


def largest_of_aspect(size: Size, aspect: float) -> Floats:
    """The width and height of the largest box of this shape."""
    return np.array([min(size[0], size[1] * aspect), min(size[1], size[0] / aspect)])


def _of_aspect(size: Size, aspect: float, min_area: float) -> Floats:
    """Boxes of one shape at several scales, each slid across the photo."""
    boxes = []
    for scale in (1, 0.92, 0.84, 0.76, 0.68):
        lengths = (largest_of_aspect(size, aspect) * scale).round().clip(min=1)
        if scale < 1 and lengths.prod() < min_area * np.prod(size):
            break
        # The long side follows the short one, which keeps the rounding of the ratio small.
        long, short = (0, 1) if aspect >= 1 else (1, 0)
        lengths[long] = min(round(lengths[short] * max(aspect, 1 / aspect)), size[long])
        free = np.array(size) - lengths
        stops = np.ceil(free / (lengths * 0.08)).clip(max=24).astype(int) + 1
        starts = [
            np.linspace(0, room, count).round() for room, count in zip(free, stops, strict=True)
        ]
        boxes += [(x, y, x + lengths[0], y + lengths[1]) for x, y in itertools.product(*starts)]
    return np.unique(boxes, axis=0)


def best_distinct(
    boxes: Floats, scores: Floats, count: int, max_overlap: float = 0.85
) -> list[int]:
    """Indices of the best boxes, best first. Near twins of a better box come after the rest."""
    if count == 1:
        return [int(scores.argmax())]
    order = np.argsort(-scores, kind="stable")
    picked: list[int] = []
    remaining = order
    while len(picked) < count and len(remaining):
        picked.append(int(remaining[0]))
        remaining = remaining[iou(boxes[remaining], boxes[remaining[0]]) <= max_overlap]
    picked += order[~np.isin(order, picked)][: count - len(picked)].tolist()
    return sorted(picked, key=lambda index: -scores[index])


def parse_aspect(aspect: str | float | None) -> float | None:
    """Width over height, from `16:9`, `16/9`, `16x9` or `1.78`."""
    if aspect is None:
        return None
    try:
        width, *rest = (float(part) for part in re.split("[:/xX×]", str(aspect).replace(",", ".")))
        (height,) = rest or [1.0]
        ratio = width / height
    except (ValueError, ZeroDivisionError) as error:
        raise InputError(f"{aspect!r} is not an aspect ratio; write it like 16:9 or 1.5") from error
    if width < 0 or not 1 / MAX_ASPECT <= ratio <= MAX_ASPECT:
        raise InputError(
            f"the aspect ratio {aspect} is outside 1:{MAX_ASPECT:g} to {MAX_ASPECT:g}:1"
        )
    return ratio
