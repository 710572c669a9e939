"""Each method's mean score: bars for rates of picks, and otherwise dots.

Without merging, the bars are the ACS paper's Figs. 8 and 9.
"""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from studysite.results.reports import canvas, captions
from studysite.results.reports.breakdowns import Breakdown, Part
from studysite.results.reports.canvas import INK, WIDTH
from studysite.results.reports.entries import Entry, Score, entries_of
from studysite.stats.estimation.analysis import Analysis
from studysite.stats.estimation.result import Result
from studysite.stats.estimation.score_verdict import written
from studysite.stats.measures import Bar, Measure
from studysite.stats.wording import counted, percent

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

_MOST_MARKS_A_ROW, _MOST_PARTS_A_ROW, _MOST_PARTS = 30, 5, 60
_MOST_TICKS = 11
_PART_WIDTH = 0.84  # of the distance between two parts
_HATCHED: dict[str, Any] = {"hatch": "/////", "edgecolor": "white", "linewidth": 0}


def by_part(figure: "Figure", analysis: Analysis, breakdown: Breakdown) -> None:
    """Draws a group of upright marks for each part of a breakdown, and one for the whole."""
    *parts, whole = breakdown.shown
    shown, measure = [*parts[:_MOST_PARTS], whole], whole.result.measure
    entries = entries_of(analysis, [part.result for part in shown])
    a_row = min(len(shown), _MOST_PARTS_A_ROW, max(1, _MOST_MARKS_A_ROW // len(entries)))
    rows = math.ceil(len(shown) / a_row)
    a_row = math.ceil(len(shown) / rows)
    width, height = _PART_WIDTH / len(entries), 0.0
    for row, axes in enumerate(figure.subplots(rows, squeeze=False, sharey=True)[:, 0]):
        labels = []
        for place, part in enumerate(shown[row * a_row : (row + 1) * a_row]):
            for index, entry in enumerate(entries):
                position = place + (index + 0.5) * width - _PART_WIDTH / 2
                score = entry.scores[row * a_row + place]
                _draw_score(axes, measure, entry, score, position, width * 0.92)
            if place and not measure.counts_picks:
                axes.axvline(place - 0.5, color="#bbbbbb", lw=0.6)
            labels.append(_part_label(part, breakdown, (WIDTH - 1) / a_row - 0.1))
        axes.set_xticks(range(len(labels)), labels)
        axes.set(xlim=(-0.5, a_row - 0.5), ylabel=measure.axis_label)
        if not measure.counts_picks:
            axes.set_ylim(_score_range(whole.result))
            _tick_the_scale(axes.yaxis, whole.result)
        axes.grid(axis="y")
        height += 2.3 + max(map(canvas.text_height, labels))
    note = captions.joined(
        _how_to_read(analysis, shown),
        captions.on_parts(analysis, breakdown),
        f"Only the first {_MOST_PARTS} are drawn." if len(parts) > _MOST_PARTS else "",
        captions.basis_of_parts(analysis, breakdown),
    )
    legend = [(_key_of(entry, measure), entry.label) for entry in entries]
    canvas.frame(figure, height, note, analysis.simulated, [*legend, *_keys(whole.result)])


def _part_label(part: Part, breakdown: Breakdown, width: float) -> str:
    texts = [part.label, *captions.answers(part.result).split(" and ")]
    if breakdown.split:
        texts.insert(1, counted(part.result.participants, "participant"))
    return "\n".join(canvas.wrapped(text, width) for text in texts)


def of_part(figure: "Figure", analysis: Analysis, part: Part) -> None:
    """Draws a row for each method, in one part of a study or in the whole."""
    result, axes = part.result, figure.subplots()
    entries, measure = entries_of(analysis, [result]), result.measure
    for position, entry in enumerate(entries):
        _draw_score(axes, measure, entry, entry.scores[0], position, 0.7, is_horizontal=True)
    labels = [canvas.wrapped(entry.label, WIDTH / 3) for entry in entries]
    values, keys = [], []
    if not measure.counts_picks:
        values = [_in_figures(entry.scores[0], measure) for entry in entries]
        keys = [measure.breakdown_key, captions.on_shared_picks(result)]
        axes.set_xlim(_score_range(result))
        _tick_the_scale(axes.xaxis, result)
    axes.set_xlabel(measure.axis_label)
    height = canvas.label_rows(axes, labels, values)
    note = captions.joined(_how_to_read(analysis, [part]), *keys, captions.basis(analysis, part))
    canvas.frame(figure, height, note, analysis.simulated, _keys(result))


def _in_figures(score: Score, measure: Measure) -> str:
    rates = measure.breakdown(score.picks) if score.picks else {}
    lines = [f"{name} {percent(rate)}" for name, rate in rates.items()]
    return "\n".join([written(score.estimate, measure), *lines])


def _score_range(result: Result) -> tuple[float, float]:
    """The ends of an axis of scores, from the worst to the best."""
    lowest, highest = result.limits
    margin = 0.03 * (highest - lowest) or 0.5
    ends = lowest - margin, highest + margin
    return ends[::-1] if result.measure.lower_is_better else ends


def _tick_the_scale(axis: "Axis", result: Result) -> None:
    if 1 < len(result.scale) <= _MOST_TICKS:
        axis.set_ticks([point.value for point in result.scale])


def _draw_score(
    axes: "Axes",
    measure: Measure,
    entry: Entry,
    score: Score,
    position: float,
    width: float,
    is_horizontal: bool = False,
) -> None:
    """Draws a score as bars or as a dot, and its interval."""
    from matplotlib.patheffects import withStroke

    estimate, scale = score.estimate, 100 if measure.counts_picks else 1
    if estimate.mean is None:
        return
    halo = [withStroke(linewidth=1.8, foreground="white", alpha=0.8)]
    ink: dict[str, Any] = {"color": INK, "markersize": 3.5, "path_effects": halo}

    def plot(values: list[float], marks: str, **style: Any) -> None:
        positions, scaled = [position] * len(values), [scale * value for value in values]
        x, y = (scaled, positions) if is_horizontal else (positions, scaled)
        axes.plot(x, y, marks, **ink | style)

    if estimate.low is not None and estimate.high is not None:
        plot([estimate.low, estimate.high], "|-" if is_horizontal else "_-", linewidth=0.8)
    if not measure.counts_picks:
        plot([estimate.mean], "", path_effects=[], **_dot(entry))
        return
    bars = measure.bars(score.picks) if score.picks else [Bar(1, estimate.mean, 0)]
    _draw_bars(axes.barh if is_horizontal else axes.bar, bars, position, width, entry.colour)
    if measure.marker_label and score.picks:
        plot([estimate.mean], "D")


def _draw_bars(draw: Any, bars: Sequence[Bar], position: float, width: float, colour: str) -> None:
    """Draws bars in percent, each with its shared part hatched at the end."""
    for bar in bars:
        scale, unshared = 100 * bar.direction, bar.rate - bar.shared_rate
        for length, start, style in ((unshared, 0.0, {}), (bar.shared_rate, unshared, _HATCHED)):
            if length:
                (patch,) = draw(
                    position, scale * length, width, scale * start, facecolor=colour, **style
                )
                patch.set(alpha=1 if bar.direction > 0 else 0.55)
                patch.sticky_edges.x[:] = patch.sticky_edges.y[:] = [0]


def _dot(entry: Entry) -> dict[str, Any]:
    return {"marker": entry.marker, "markersize": 6, "mfc": entry.colour, "mec": INK, "mew": 0.6}


def _key_of(entry: Entry, measure: Measure) -> "Artist":
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    if measure.counts_picks:
        return Patch(color=entry.colour)
    return Line2D([], [], linestyle="", **_dot(entry))


def _keys(result: Result) -> list[tuple["Artist", str]]:
    """The legend's entries for the hatching and the marker, where they are drawn."""
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    keys: list[tuple[Artist, str]] = []
    if captions.has_shared_picks(result):
        keys.append((Patch(facecolor="#777777", **_HATCHED), "Shared crop"))
    if label := result.measure.marker_label:
        keys.append((Line2D([], [], color=INK, marker="D", markersize=3.5), label))
    return keys


def _how_to_read(analysis: Analysis, parts: Sequence[Part]) -> str:
    whole = parts[-1].result
    shared = "A crop that several methods gave counts for each of them, and is hatched."
    return captions.joined(
        "" if whole.measure.counts_picks else captions.means(whole),
        shared if captions.has_shared_picks(whole) else "",
        *captions.on_means(analysis, parts),
        captions.intervals(analysis),
    )
