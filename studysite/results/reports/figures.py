"""The figures of the dashboard and of the exports."""

import io
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from studysite.results.reports import canvas, captions, distribution, means, pairs
from studysite.results.reports.breakdowns import breakdowns_of, parts_with_own_files
from studysite.results.reports.method_tables import has_distribution
from studysite.stats.estimation.analysis import Analysis
from studysite.stats.estimation.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = {"svg": "image/svg+xml", "pdf": "application/pdf", "png": "image/png"}
_DPI = 200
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


class _Chart(NamedTuple):
    title: str  # for a caption. How to read it is written in the figure itself
    draw: Callable[["Figure", Analysis], None]


def names(analysis: Analysis) -> list[str]:
    """The figures that are true of this analysis."""
    return list(_charts(analysis))


def captions_of(analysis: Analysis) -> dict[str, str]:
    """By name, each figure's caption."""
    mark = captions.SIMULATED if analysis.simulated else ""
    return {
        name: captions.joined(mark, f"{chart.title}.") for name, chart in _charts(analysis).items()
    }


def _charts(analysis: Analysis) -> dict[str, _Chart]:
    """The figures by name. Means mislead where methods met other rivals or people."""
    overall, charts = analysis.overall, {}
    measure = overall.measure
    of_means = f"Each method's {'picks' if measure.counts_picks else measure.heading}"
    of_pairs = "The methods head to head"
    if overall.comparisons or not _can_be_drawn(overall):
        charts["head-to-head"] = _Chart(of_pairs, pairs.head_to_head)
    for by in breakdowns_of(analysis).values():
        if overall.means_are_comparable:
            charts[f"shares-by-{by.name}"] = _Chart(
                f"{of_means}, by {by.subject}", partial(means.by_part, breakdown=by)
            )
        if by.split and overall.comparisons:
            charts[f"head-to-head-by-{by.name}"] = _Chart(
                f"{of_pairs}, by {by.subject}", partial(pairs.by_part, breakdown=by)
            )
    for ending, part in parts_with_own_files(analysis).items():
        where = f" ({part.label})" if ending else ""
        if part.result.means_are_comparable:
            charts[f"shares{ending}"] = _Chart(of_means + where, partial(means.of_part, part=part))
        if has_distribution(part.result):
            charts[f"distribution{ending}"] = _Chart(
                f"Each method's ratings{where}", partial(distribution.stacked, part=part)
            )
    return charts


def _can_be_drawn(result: Result) -> bool:
    """Whether it has answers that say something: a method without a rival is always picked."""
    return bool(result.choices and (result.comparisons or not result.measure.depends_on_rivals))


def draw(analysis: Analysis, name: str, kind: str) -> bytes:
    """A figure's file in one of `FORMATS`."""
    return draw_as(analysis, name, [kind])[kind]


def draw_as(analysis: Analysis, name: str, kinds: Iterable[str]) -> dict[str, bytes]:
    """A figure's files, by format. None has a date, so equal votes give equal bytes."""
    files = {}
    with drawing(analysis, name) as figure:
        # Laid out once, where saving would do it for each format.
        layout: Any = figure.get_layout_engine()
        figure.set_dpi(_DPI)
        if figure.axes:
            layout.execute(figure)
        figure.set_layout_engine(None)
        for kind in kinds:
            undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
            figure.savefig(file := io.BytesIO(), format=kind, dpi=_DPI, metadata=undated)
            files[kind] = file.getvalue()
    return files


@contextmanager
def drawing(analysis: Analysis, name: str) -> Iterator["Figure"]:
    """The figure, while the style that it has to be rendered in is in force."""
    import matplotlib
    from matplotlib.figure import Figure

    with _drawing, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(layout="constrained")
        if _can_be_drawn(analysis.overall):
            _charts(analysis)[name].draw(figure, analysis)
        else:
            note = f"There are no {analysis.overall.measure.answer_noun}s to show."
            canvas.frame(figure, 0.3, note, analysis.simulated)
        yield figure
