"""Where the figure's pictures go. Lengths are in inches, from the top left corner."""

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from studysite.results.examples.choice import COLUMN, PAGE
from studysite.results.examples.plate import Cutout, Line
from studysite.results.reports import canvas

WIDTHS = {COLUMN: 3.3, PAGE: canvas.WIDTH}
MOST_HEIGHT = 6.8  # which leaves a page room for the caption
GAP = 0.035
_TALLEST = 0.72  # a row is no taller than a picture of this ratio that fills a column
_ODD = 1.3  # a crop this much wider in shape than its row's usual one does not set the height
_SOURCE_SHARES = 0.8, 1.8  # the least and the most width of the first column, in other columns
_FOR_A_HEADING = 0.7  # columns are not narrowed below this


class Grid(NamedTuple):
    widths: list[float]  # of the columns
    heights: list[float]  # of each row's pictures

    def size_of(self, cutout: Cutout, row: int, column: int) -> tuple[float, float]:
        """A picture has its row's height, unless it would then be wider than its column."""
        width = min(self.widths[column], self.heights[row] * ratio_of(cutout))
        return width, width / ratio_of(cutout)


def ratio_of(cutout: Cutout) -> float:
    x1, y1, x2, y2 = cutout["box"]
    return (x2 - x1) / (y2 - y1)


def grid_for(lines: Sequence[Line], width: float, height: float) -> Grid:
    """The largest pictures that fit this width and, all rows together, this height."""
    ratios = [
        [ratio_of(cell["cutout"]) for cell in line["cells"] if cell["cutout"]] for line in lines
    ]
    sources = [row[0] for row in ratios]
    crops = [row[1:] or row for row in ratios]
    fitted = [max(min(max(row), _ODD * median(row)), _TALLEST) for row in crops]
    least, most = _SOURCE_SHARES
    # A panorama is shown lower than its crops, since room for it would be empty in other rows.
    shares = [source / crop for source, crop in zip(sources, fitted, strict=True)]
    share = max(least, max((share for share in shares if share <= most), default=most))
    methods = len(lines[0]["cells"]) - 1
    column = (width - GAP * methods) / (share + methods)
    heights = _capped([column / ratio for ratio in fitted], height)

    def narrowed(room: float, widest: Sequence[float]) -> float:
        needed = max(ratio * row for ratio, row in zip(widest, heights, strict=True))
        return min(room, max(needed, _FOR_A_HEADING))

    others = [narrowed(column, list(map(max, crops)))] * methods
    return Grid([narrowed(share * column, sources), *others], heights)


def _capped(heights: list[float], room: float) -> list[float]:
    """The heights, with the tallest cut to one level at which all fit."""
    for count, height in enumerate(sorted(heights)):
        level = room / (len(heights) - count)
        if height > level:
            return [min(each, level) for each in heights]
        room -= height
    return heights
