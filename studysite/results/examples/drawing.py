"""Draws a plate from the stored photos. Lengths are in inches, from the top left corner."""

import io
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL import Image

from cropping.geometry.boxes import to_fractions
from studysite.imagesets.models import MASTER, Photo
from studysite.imagesets.renditions import decoded
from studysite.results.examples import lettering
from studysite.results.examples.jpeg_pdf import pdf_of
from studysite.results.examples.layout import GAP, MOST_HEIGHT, WIDTHS, grid_for
from studysite.results.examples.plate import Cell, Cutout, Plate
from studysite.results.reports.canvas import text_height, text_width, wrapped
from studysite.studies.rendering import Cutting

_STYLE: Any = {
    "font.family": ["STIXGeneral", "DejaVu Sans"],  # like Times; both come with Matplotlib
    "text.parse_math": False,  # a name with dollar signs stays text
    "pdf.fonttype": 42,
}
# Okabe and Ito's, which colour-blind readers can tell apart. Yellow is kept for people's crops.
_FRAMES = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#56b4e9", "#e69f00")
_DRAWN, _SIMULATED, _ABSENT, _QUIET = "#ffd60a", "#b3261e", "#f0f0f0", "#555555"
_MARGIN, _BANNER, _PAD = 0.015, 0.17, 0.03
_ROW_GAP = 0.05  # more than a pad, so that numbers are seen to belong to the picture above
_SIDE_SIZE = 7


class _Place(NamedTuple):
    left: float
    top: float
    width: float
    height: float


def drawn(plate: Plate, kinds: Sequence[str], dpi: int) -> list[bytes]:
    """The figure's file of each kind: `pdf` or `png`."""
    with drawing(plate, dpi) as figure:
        return [pdf_of(figure) if kind == "pdf" else _png_of(figure) for kind in kinds]


@contextmanager
def drawing(plate: Plate, dpi: int) -> Iterator[Figure]:
    """The figure, while the style that it has to be rendered in is in force."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield _Drawing(plate, dpi).figure


def _png_of(figure: Figure) -> bytes:
    canvas: Any = FigureCanvasAgg(figure)
    canvas.draw()
    file = io.BytesIO()
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    image.save(file, "PNG", dpi=(figure.dpi, figure.dpi), compress_level=3)
    return file.getvalue()


class _Drawing:
    def __init__(self, plate: Plate, dpi: int) -> None:
        self.plate, self.lines, self.dpi = plate, plate["lines"], dpi
        self.width = WIDTHS[plate["width"]]
        self.banner = _MARGIN + _BANNER * plate["is_simulated"]
        self._arrange()
        height = self._snapped(self.tops[-1])
        self.figure = Figure((self.width, height), dpi)
        self.axes = self.figure.add_axes((0, 0, 1, 1), xlim=(0, self.width), ylim=(height, 0))
        self.axes.set_axis_off()
        self._draw_headings()
        for row in range(len(self.lines)):
            self._draw_row(row)

    def _arrange(self) -> None:
        """Shares the room between pictures and words. Each depends on the other, so it repeats."""
        gutter = words = 0.0
        texts = [[cell["text"] for cell in line["cells"] if cell["cutout"]] for line in self.lines]
        for _ in range(3):
            room = self.width - 2 * _MARGIN - gutter, max(MOST_HEIGHT - words, MOST_HEIGHT / 4)
            self.grid = grid_for(self.lines, *room)
            widths, heights = self.grid
            self.headings = lettering.fitted_headings(self.plate["headings"], widths)
            self.size = lettering.size_for([text for row in texts for text in row], widths[-1])
            pitches = [
                height + _ROW_GAP + max(text_height(text, self.size) * bool(text) for text in row)
                for height, row in zip(heights, texts, strict=True)
            ]
            self.sides = [
                lettering.stacked(line["labels"], pitch - _PAD, _SIDE_SIZE)
                for line, pitch in zip(self.lines, pitches, strict=True)
            ]
            pitches = [
                max(pitch, text_width(side, _SIDE_SIZE) + _PAD) if side else pitch
                for side, pitch in zip(self.sides, pitches, strict=True)
            ]
            self.tops = [*accumulate(pitches, initial=self.banner + self.headings.height + _PAD)]
            words = max(words, self.tops[-1] - sum(heights))
            gutter = max(
                gutter, *(text_height(side, _SIDE_SIZE) * bool(side) for side in self.sides)
            )
        spare = self.width - gutter - sum(widths) - GAP * (len(widths) - 1)
        self.lefts = [*accumulate((width + GAP for width in widths), initial=gutter + spare / 2)]

    def _draw_headings(self) -> None:
        if self.plate["is_simulated"]:
            style = {"color": _SIMULATED, "weight": "bold", "va": "top"}
            self._write(self.width / 2, _MARGIN, "SIMULATED VOTES", 9, **style)
        texts, size, are_upright = self.headings
        turn = {"rotation": 90, "multialignment": "left"} if are_upright else {}
        for column, text in enumerate(texts):
            self._write(self._middle(column), self.tops[0] - _PAD, text, size, va="bottom", **turn)

    def _draw_row(self, row: int) -> None:
        line = self.lines[row]
        places = [self._place(cell, row, column) for column, cell in enumerate(line["cells"])]
        masters = self._masters(line["cells"], places)
        below = self.tops[row] + self.grid.heights[row] + _PAD * 0.7
        for column, (cell, place) in enumerate(zip(line["cells"], places, strict=True)):
            if not (cutout := cell["cutout"]):
                self._draw_absence(cell["text"], place)
                continue
            self._draw_picture(masters[cutout["photo"]], cutout, place)
            colour = _FRAMES[(cell["frame"] - 1) % len(_FRAMES)] if cell["frame"] else "black"
            if cell["frame"]:
                self._outline(place, colour, min(1.3, 2 * self.grid.widths[-1]))
            style = {"color": colour, "weight": "bold" if cell["is_best"] else "normal"}
            self._write(self._middle(column), below, cell["text"], self.size, va="top", **style)
        self._draw_people(row, places[0])
        side = self.sides[row]
        length = max(self.grid.heights[row], text_width(side, _SIDE_SIZE) if side else 0)
        turned = {"rotation": 90, "ha": "right", "va": "center", "multialignment": "center"}
        self._write(
            self.lefts[0] - _PAD / 2, self.tops[row] + length / 2, side, _SIDE_SIZE, **turned
        )

    def _middle(self, column: int) -> float:
        return self.lefts[column] + self.grid.widths[column] / 2

    def _place(self, cell: Cell, row: int, column: int) -> _Place:
        """Where a cell's picture goes: in its middle, on whole pixels."""
        room = self.grid.widths[column], self.grid.heights[row]
        width, height = self.grid.size_of(cell["cutout"], row, column) if cell["cutout"] else room
        left, top = self._middle(column) - width / 2, self.tops[row] + (room[1] - height) / 2
        return _Place(*map(self._snapped, (left, top, width, height)))

    def _snapped(self, length: float) -> float:
        return max(1, round(length * self.dpi)) / self.dpi

    def _masters(self, cells: Sequence[Cell], places: Sequence[_Place]) -> dict[int, Image.Image]:
        """A row's photos by their keys, each decoded once and no larger than it is needed."""
        scales: dict[int, float] = {}
        for cell, place in zip(cells, places, strict=True):
            if cutout := cell["cutout"]:
                scale = place.width * self.dpi / (cutout["box"][2] - cutout["box"][0])
                scales[cutout["photo"]] = max(scale, scales.get(cutout["photo"], 0))
        return {
            pk: decoded(
                photo,
                MASTER,
                (math.ceil(photo.width * scales[pk]), math.ceil(photo.height * scales[pk])),
            )
            for pk, photo in Photo.objects.in_bulk(scales).items()
        }

    def _draw_picture(self, master: Image.Image, cutout: Cutout, place: _Place) -> None:
        left, top, width, height = place
        across, down = cutout["size"]
        cutting = Cutting.of(master, to_fractions(cutout["box"], (across, down)))
        pixels = round(width * self.dpi), round(height * self.dpi)
        image = master.resize(pixels, Image.Resampling.LANCZOS, cutting.box)
        extent = left, left + width, top + height, top
        self.axes.imshow(np.asarray(image), extent=extent, aspect="auto", interpolation="none")

    def _draw_absence(self, text: str, place: _Place) -> None:
        left, top, width, height = place
        self.axes.add_patch(Rectangle((left, top), width, height, color=_ABSENT, linewidth=0))
        size = min(self.size, _SIDE_SIZE)
        lines = wrapped(text, width, size)
        size *= min(1, height / text_height(lines, size))
        self._write(left + width / 2, top + height / 2, lines, size, va="center", color=_QUIET)

    def _draw_people(self, row: int, place: _Place) -> None:
        """Lays the crops that people drew over the whole photo."""
        line = self.lines[row]
        source = line["cells"][0]["cutout"]
        assert source
        across, down = place.width / source["size"][0], place.height / source["size"][1]
        for x1, y1, x2, y2 in line["drawn"]:
            corner = place.left + x1 * across, place.top + y1 * down
            self._outline(_Place(*corner, (x2 - x1) * across, (y2 - y1) * down), _DRAWN, 0.5)

    def _outline(self, place: _Place, colour: str, points: float) -> None:
        left, top, width, height = place
        style: Any = {"fill": False, "edgecolor": colour, "linewidth": points}
        self.axes.add_patch(Rectangle((left, top), width, height, **style))

    def _write(self, x: float, y: float, text: str, size: float, **style: Any) -> None:
        style.setdefault("ha", "center")
        if text:
            self.axes.text(x, y, text, size=size, linespacing=1.1, **style)
