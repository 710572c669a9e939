"""How often each method was picked. Without merging, these are the ACS paper's Figs. 8 and 9."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from studysite.crops.colours import colours
from studysite.results.reports import canvas, captions
from studysite.results.reports.canvas import INK, WIDTH
from studysite.stats.estimation.analysis import Analysis
from studysite.stats.measures import Measure, Picks
from studysite.stats.wording import choices_and_ties

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_BARS_A_ROW, _MOST_GROUPS_A_ROW, _MOST_DATASETS = 30, 5, 60
_GROUP_WIDTH = 0.84  # of the distance between two groups
_HATCHED: dict[str, Any] = {"hatch": "/////", "edgecolor": "white", "linewidth": 0}


def by_dataset(figure: "Figure", analysis: Analysis) -> None:
    """Draws a group of upright bars for each dataset, and one for all together."""
    from matplotlib.patches import Patch

    *datasets, overall_group = analysis.groups()
    groups = [*datasets[:_MOST_DATASETS], overall_group]
    names, palette = list(analysis.overall.methods), _palette(analysis)
    groups_a_row = min(len(groups), _MOST_GROUPS_A_ROW, max(1, _MOST_BARS_A_ROW // len(names)))
    rows = math.ceil(len(groups) / groups_a_row)
    width = _GROUP_WIDTH / len(names)
    height = 0.0
    for row, axes in enumerate(figure.subplots(rows, squeeze=False, sharey=True)[:, 0]):
        labels = []
        for place, (title, result) in enumerate(
            groups[row * groups_a_row : (row + 1) * groups_a_row]
        ):
            for index, name in enumerate(names):
                position = place + (index + 0.5) * width - _GROUP_WIDTH / 2
                picks = result.methods[name].picks
                _draw_method(axes, result.measure, picks, position, width * 0.92, palette[name])
            texts = title, *choices_and_ties(result.choices, result.ties).split(" and ")
            labels.append(
                "\n".join(canvas.wrapped(text, (WIDTH - 1) / groups_a_row - 0.1) for text in texts)
            )
        axes.set_xticks(range(len(labels)), labels)
        axes.set(xlim=(-0.5, groups_a_row - 0.5), ylabel=analysis.overall.measure.axis_label)
        axes.grid(axis="y")
        height += 2.3 + max(map(canvas.text_height, labels))
    legend = [(Patch(color=palette[name]), analysis.title(name)) for name in names]
    sentences = [captions.by_dataset(analysis)]
    if len(datasets) > _MOST_DATASETS:
        sentences.append(f"Only the first {_MOST_DATASETS} datasets are drawn.")
    note = _note(analysis, *sentences)
    canvas.frame(figure, height, note, analysis.simulated, [*legend, *_keys(analysis)])


def overall(figure: "Figure", analysis: Analysis) -> None:
    """Draws a horizontal bar for each method, over all datasets."""
    methods, palette, axes = analysis.overall.methods, _palette(analysis), figure.subplots()
    measure = analysis.overall.measure
    labels = [canvas.wrapped(analysis.title(name), WIDTH / 3) for name in methods]
    for position, (name, method) in enumerate(methods.items()):
        _draw_method(axes, measure, method.picks, position, 0.7, palette[name], is_horizontal=True)
    axes.set_yticks(range(len(methods)), labels)
    axes.set(xlabel=measure.axis_label, ylim=(len(methods) - 0.5, -0.5))
    axes.grid(axis="x")
    height = 0.7 + len(methods) * max(0.34, 0.06 + max(map(canvas.text_height, labels)))
    canvas.frame(figure, height, _note(analysis), analysis.simulated, _keys(analysis))


def _draw_method(
    axes: "Axes",
    measure: Measure,
    picks: Picks,
    position: float,
    width: float,
    colour: str,
    is_horizontal: bool = False,
) -> None:
    """Draws a method's bars, each with its shared part at the end, and its interval."""
    from matplotlib.patheffects import withStroke

    if picks.net is None:
        return
    draw_bar = axes.barh if is_horizontal else axes.bar
    for bar in measure.bars(picks):
        scale, unshared = 100 * bar.direction, bar.rate - bar.shared_rate
        for length, start, style in ((unshared, 0.0, {}), (bar.shared_rate, unshared, _HATCHED)):
            if length:
                (part,) = draw_bar(
                    position, scale * length, width, scale * start, facecolor=colour, **style
                )
                part.set(alpha=1 if bar.direction > 0 else 0.55)
                part.sticky_edges.x[:] = part.sticky_edges.y[:] = [0]
    ink: dict[str, Any] = {
        "color": INK,
        "path_effects": [withStroke(linewidth=1.8, foreground="white", alpha=0.8)],
    }

    def plot(rates: list[float], marks: str, **style: Any) -> None:
        positions, percents = [position] * len(rates), [100 * rate for rate in rates]
        x, y = (percents, positions) if is_horizontal else (positions, percents)
        axes.plot(x, y, marks, markersize=3.5, **ink, **style)

    if picks.low is not None and picks.high is not None:
        plot([picks.low, picks.high], "|-" if is_horizontal else "_-", linewidth=0.8)
    if measure.marker_label:
        plot([picks.net], "D")


def _keys(analysis: Analysis) -> list[tuple["Artist", str]]:
    """The legend's entries for the hatching and the marker, where they are drawn."""
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    keys: list[tuple[Artist, str]] = []
    if captions.has_shared_picks(analysis):
        keys.append((Patch(facecolor="#777777", **_HATCHED), "Shared crop"))
    if label := analysis.overall.measure.marker_label:
        keys.append((Line2D([], [], color=INK, marker="D", markersize=3.5), label))
    return keys


def _note(analysis: Analysis, *more: str) -> str:
    """The note under a figure of bars, with any further sentences."""
    shared = "A crop that several methods gave counts for each of them, and is hatched."
    return captions.note(
        analysis,
        shared if captions.has_shared_picks(analysis) else "",
        captions.intervals(analysis),
        *more,
    )


def _palette(analysis: Analysis) -> Mapping[str, str]:
    """Each method's colour, also counting the study's methods that have no votes."""
    return colours(list(dict.fromkeys([*analysis.rules.titles, *analysis.overall.methods])))
