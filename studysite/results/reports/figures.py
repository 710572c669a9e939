"""The figures of the dashboard and of the exports."""

import io
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from studysite.results.reports import bars, canvas, pairs
from studysite.stats.estimation.analysis import Analysis

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = {"svg": "image/svg+xml", "pdf": "application/pdf", "png": "image/png"}
FIGURES: dict[str, Callable[["Figure", Analysis], None]] = {
    "head-to-head": pairs.head_to_head,
    "shares-by-dataset": bars.by_dataset,
    "shares": bars.overall,
}
_STYLE: Any = {
    "font.size": canvas.FONT_SIZE,
    "text.parse_math": False,  # a name with dollar signs stays text
    "pdf.fonttype": 42,
    "svg.hashsalt": "cropstudy",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "legend.frameon": False,
    "grid.color": "#e6e6e6",
    "hatch.linewidth": 0.9,
}
_drawing = threading.Lock()  # matplotlib's settings are global


def names(analysis: Analysis) -> list[str]:
    """The figures that are true of this analysis. Bars mislead where methods met other rivals."""
    return list(FIGURES) if analysis.overall.shows_every_method else ["head-to-head"]


def draw(analysis: Analysis, name: str, kind: str) -> bytes:
    """A figure's file in one of `FORMATS`. It has no date, so equal votes give equal bytes."""
    file = io.BytesIO()
    with drawing(analysis, name) as figure:
        undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
        figure.savefig(file, format=kind, dpi=200, metadata=undated)
    return file.getvalue()


@contextmanager
def drawing(analysis: Analysis, name: str) -> Iterator["Figure"]:
    """The figure, while the style that it has to be rendered in is in force."""
    import matplotlib
    from matplotlib.figure import Figure

    with _drawing, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(layout="constrained")
        if analysis.overall.choices and analysis.overall.comparisons:
            FIGURES[name](figure, analysis)
        else:
            canvas.frame(figure, 0.3, "There are no choices to draw.", analysis.simulated)
        yield figure
