"""A figure's frame: its text is measured, so that nothing is cut off or drawn over."""

import textwrap
from collections.abc import Sequence
from itertools import accumulate, cycle
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

WIDTH, INK = 7.0, "#222222"  # inches, like every length here
FONT_SIZE, NOTE_SIZE = 9, 7.5  # points
_MARGIN = 0.08


def text_width(text: str, size: float = FONT_SIZE) -> float:
    """The width of a text's longest line."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    font = FontProperties(size=size)
    measure = text_to_path.get_text_width_height_descent
    return max(measure(line, font, ismath=False)[0] for line in text.split("\n")) / 72 * 1.03


def wrapped(text: str, width: float, size: float = FONT_SIZE) -> str:
    """The whole text, in lines no wider than this."""
    text = " ".join(text.split())
    letters = max(1, int(len(text) * width / (text_width(text, size) or 1)) + 2)
    while text_width(lines := textwrap.fill(text, letters), size) > width and letters > 1:
        letters -= max(1, letters // 30)
    return lines


def text_height(text: str, size: float = FONT_SIZE) -> float:
    """The height of a text's lines together."""
    return (text.count("\n") + 1) * size * 1.25 / 72


def label_rows(
    axes: "Axes",
    labels: Sequence[str],
    values: Sequence[str] = (),
    least_height: float = 0.34,
    spans: Sequence[float] = (),
) -> float:
    """Labels rows from the top down, with any values at the right. Gives the height they need.

    The rows are at 0, 1, 2 and so on, or with `spans` of their own at `middles_of` those.
    """
    spans = spans or [1] * len(labels)
    axes.set_yticks(middles_of(spans), labels)
    axes.set_ylim(sum(spans) - 0.5, -0.5)
    axes.grid(axis="x")
    if values:
        right = axes.secondary_yaxis("right")
        right.set_yticks(middles_of(spans), values)
        right.tick_params(length=0, pad=8)
        right.spines["right"].set_visible(False)
    texts = zip((*labels, *values), cycle(spans))
    needed = max((0.06 + text_height(text)) / span for text, span in texts)
    return 0.7 + sum(spans) * max(least_height, needed)


def middles_of(spans: Sequence[float]) -> list[float]:
    """Where rows of these heights have their middles, if a first one of height 1 has it at 0."""
    return [end - span / 2 - 0.5 for end, span in zip(accumulate(spans), spans, strict=True)]


def frame(
    figure: "Figure",
    height: float,
    note: str,
    is_simulated: bool,
    legend: Sequence[tuple["Artist", str]] = (),
) -> None:
    """Sizes the figure for axes of this height, with the legend and then the note below them."""
    note = wrapped(note, WIDTH - 2 * _MARGIN, NOTE_SIZE)
    below = note_height = text_height(note, NOTE_SIZE) + 2 * _MARGIN
    legend_box: Any = None
    if legend:
        handles, labels = zip(*legend, strict=True)
        texts = [wrapped(label, WIDTH / 2 - 0.7) for label in labels]
        column = max(map(text_width, texts)) + 0.55
        columns = max(1, min(len(texts), int((WIDTH - 2 * _MARGIN) / column)))
        legend_box = figure.legend(
            handles, texts, loc="lower center", ncols=columns, columnspacing=1.2
        )
        below += legend_box.get_window_extent().height / figure.dpi + _MARGIN
    above = 0.3 if is_simulated else 0
    total = above + height + below
    figure.set_size_inches(WIDTH, total)
    layout: Any = figure.get_layout_engine()
    layout.set(rect=(0, below / total, 1, height / total))
    figure.text(_MARGIN / WIDTH, _MARGIN / total, note, size=NOTE_SIZE, va="bottom")
    if legend_box:
        legend_box.set_bbox_to_anchor((0.5, (note_height - _MARGIN) / total))
    if is_simulated:
        style: Any = {"color": "#b3261e", "weight": "bold", "ha": "center", "va": "top"}
        figure.text(0.5, 1 - _MARGIN / total, "SIMULATED VOTES", **style)
