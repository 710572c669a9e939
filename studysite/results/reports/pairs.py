"""Each planned pair of methods, head to head: a row each, or a matrix where there are many."""

from typing import TYPE_CHECKING, Any

import numpy as np

from studysite.results.reports import canvas, captions
from studysite.results.reports.canvas import INK, WIDTH
from studysite.stats.estimation.analysis import Analysis
from studysite.stats.estimation.verdict import preference
from studysite.stats.wording import side_of_half

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_ROWS = 21


def head_to_head(figure: "Figure", analysis: Analysis) -> None:
    """Draws how often the first method of each planned pair was preferred."""
    is_every_pair = len(analysis.planned) == len(analysis.overall.comparisons)
    if is_every_pair and len(analysis.planned) > _MOST_ROWS:
        _matrix(figure, analysis)
    else:
        _rows(figure, analysis)


def _rows(figure: "Figure", analysis: Analysis) -> None:
    """Draws a dot and an interval for each pair. The dot of a finding is filled."""
    pairs, axes = analysis.planned, figure.subplots()
    for row, pair in enumerate(pairs):
        if pair.preference_low is not None and pair.preference_high is not None:
            axes.hlines(row, 100 * pair.preference_low, 100 * pair.preference_high, INK, lw=1)
        if pair.preference is not None:
            fill = INK if pair.significant else "white"
            axes.plot(100 * pair.preference, row, "o", color=INK, mfc=fill, ms=5, clip_on=False)
    axes.axvline(50, color=INK, ls=":", lw=0.8)
    labels = [
        canvas.wrapped(f"{analysis.title(pair.a)} over {analysis.title(pair.b)}", WIDTH * 0.4)
        for pair in pairs
    ]
    axes.set_yticks(range(len(pairs)), labels)
    axes.set(xlim=(0, 100), ylim=(len(pairs) - 0.5, -0.5))
    axes.set_xlabel("First method preferred (% of the pair's wins)")
    axes.grid(axis="x")
    values = axes.secondary_yaxis("right")
    values.set_yticks(range(len(pairs)), [preference(pair) for pair in pairs])
    values.tick_params(length=0, pad=8)
    values.spines["right"].set_visible(False)
    note = captions.note(
        analysis,
        captions.wins(analysis),
        captions.findings(analysis, "Filled"),
        captions.intervals(analysis),
    )
    height = 0.7 + len(pairs) * max(0.26, 0.06 + max(map(canvas.text_height, labels)))
    canvas.frame(figure, height, note, analysis.simulated)


def _matrix(figure: "Figure", analysis: Analysis) -> None:
    """Draws a cell for each method against each other. The cell of a finding is starred."""
    names, axes = list(analysis.overall.methods), figure.subplots()
    preferences = np.full((len(names), len(names)), np.nan)
    size = min(canvas.FONT_SIZE - 1, 110 / len(names))
    for pair in analysis.planned:
        if pair.preference is None:
            continue
        a, b = names.index(pair.a), names.index(pair.b)
        preferences[a, b] = pair.preference
        preferences[b, a] = 1 - preferences[a, b]
        for row, column in ((a, b), (b, a)):
            style: dict[str, Any] = {"weight": "bold"} if pair.significant else {}
            text = side_of_half(preferences[row, column]) + ("*" if pair.significant else "")
            axes.text(column, row, text, ha="center", va="center", size=size, **style)
    # Beyond 0 and 1, so that no cell gets too dark for its number.
    axes.imshow(preferences, "RdBu", vmin=-0.4, vmax=1.4, aspect="auto", interpolation="nearest")
    labels = [
        canvas.wrapped(f"{analysis.title(name)} ({number})", WIDTH * 0.34)
        for number, name in enumerate(names, start=1)
    ]
    axes.set_yticks(range(len(names)), labels)
    axes.set_xticks(range(len(names)), map(str, range(1, len(names) + 1)), size=size)
    axes.set_xlabel("Row preferred to column (% of the pair's wins)")
    note = captions.note(analysis, captions.wins(analysis), captions.findings(analysis, "Starred"))
    height = 0.7 + len(names) * max(0.24, 0.06 + max(map(canvas.text_height, labels)))
    canvas.frame(figure, height, note, analysis.simulated)
