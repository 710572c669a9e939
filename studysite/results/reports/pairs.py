"""Each planned pair of methods, head to head: a row each, or a matrix where there are many."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from studysite.results.reports import canvas, captions
from studysite.results.reports.breakdowns import Breakdown
from studysite.results.reports.canvas import INK, WIDTH
from studysite.results.reports.gauges import gauge_of
from studysite.results.reports.pairings import PairInParts, over, pairs_in_parts, planned_pairs
from studysite.stats.estimation.analysis import Analysis
from studysite.stats.estimation.comparisons import Comparison
from studysite.stats.wording import UNKNOWN, counted, listed, p_is

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_ROWS, _MOST_ROWS_BY_PART = 21, 36
_LABEL_WIDTH, _ROW_HEIGHT = WIDTH * 0.37, 0.24


class _Row(NamedTuple):
    """A pair's dot and interval, or without a pair only the two texts."""

    label: str
    text: str
    pair: Comparison | None = None
    is_heading: bool = False


def head_to_head(figure: "Figure", analysis: Analysis) -> None:
    """Draws how far the first method of each planned pair was ahead."""
    is_every_pair = len(analysis.planned) == len(analysis.overall.comparisons)
    if is_every_pair and len(analysis.planned) > _MOST_ROWS and not analysis.stages:
        _matrix(figure, analysis)
        return
    rows = [
        _pair_row(prefix + over(analysis, pair.a, pair.b), pair)
        for prefix, pair in planned_pairs(analysis)
    ]
    sentences = *captions.on_pairs(analysis, analysis.planned), captions.basis_of_planned(analysis)
    _draw_rows(figure, analysis, rows, captions.joined(*sentences))


def by_part(figure: "Figure", analysis: Analysis, breakdown: Breakdown) -> None:
    """Draws each planned pair in each part of a split, below the test of whether it differs."""
    pairs = pairs_in_parts(analysis, breakdown)
    most, left_out = max(1, _MOST_ROWS_BY_PART // (len(breakdown.shown) + 1)), ""
    if len(pairs) > most:
        left_out = (
            f"Of {counted(len(pairs), 'pair')}, only the first {most} are drawn, beginning with any"
            " that are shown to differ. The table has them all."
        )
        pairs = sorted(pairs, key=lambda pair: not (pair.contrast and pair.contrast.significant))
    rows = []
    for pair in pairs[:most]:
        rows.append(_Row(pair.label, _whether_it_differs(pair), is_heading=True))
        for part, comparison in zip(breakdown.shown, pair.comparisons, strict=True):
            is_primary = analysis.stages and comparison and comparison.primary
            rows.append(_pair_row(part.label + (" (primary)" if is_primary else ""), comparison))
    sizes = (f"{part.label} ({part.result.participants:,})" for part in breakdown.parts)
    note = captions.joined(
        captions.on_parts(analysis, breakdown),
        captions.on_primary_marks(analysis),
        "" if analysis.rules.held else "Each p is after Holm's correction.",
        left_out,
        f"Participants: {listed(sizes)}." if breakdown.parts else "",
        captions.basis_of_parts(analysis, breakdown),
    )
    _draw_rows(figure, analysis, rows, note)


def _whether_it_differs(pair: PairInParts) -> str:
    if not pair.contrast or pair.contrast.p_adjusted is None:
        return ""
    outcome = "Differs" if pair.contrast.significant else "Not shown to differ"
    return f"{outcome}: {p_is(pair.contrast.p_adjusted)}"


def _pair_row(label: str, pair: Comparison | None) -> _Row:
    if not pair:
        return _Row(label, f"{UNKNOWN} (not both shown)")
    text = gauge_of(pair.measure).in_full(pair)
    if _lacks_interval(pair):
        text += " (no interval)"
    if pair.measure.counts_picks and pair.no_preference:
        text += f"; {pair.no_preference:,} {pair.measure.level_heading}"
    return _Row(label, text, pair)


def _lacks_interval(pair: Comparison) -> bool:
    estimate = gauge_of(pair.measure).estimate(pair)
    return estimate.mean is not None and estimate.low is None


def _draw_rows(figure: "Figure", analysis: Analysis, rows: Sequence[_Row], note: str) -> None:
    """Draws a dot and an interval for each pair. The dot of a finding is filled."""
    axes, gauge = figure.subplots(), gauge_of(analysis.overall.measure)
    labels = [canvas.wrapped(row.label, _LABEL_WIDTH) for row in rows]
    spans = [1 + 0.7 * label.count("\n") for label in labels]
    for place, span, row in zip(canvas.middles_of(spans), spans, rows, strict=True):
        if row.is_heading:
            axes.axhspan(place - span / 2, place + span / 2, color="#f1f1f1", lw=0, zorder=0)
        if not row.pair:
            continue
        estimate = gauge.estimate(row.pair)
        if estimate.low is not None and estimate.high is not None:
            axes.hlines(place, estimate.low, estimate.high, INK, lw=1)
        if estimate.mean is not None:
            fill = INK if row.pair.significant else "white"
            axes.plot(estimate.mean, place, "o", color=INK, mfc=fill, ms=5, clip_on=False)
    axes.axvline(gauge.even, color=INK, ls=":", lw=0.8)
    reach = max(abs(end) for end in axes.get_xlim())
    axes.set_xlim(gauge.limits or (-reach, reach))
    axes.locator_params("x", nbins=5)
    axes.set_xlabel(gauge.axis_label)
    height = canvas.label_rows(axes, labels, [row.text for row in rows], _ROW_HEIGHT, spans)
    for label, row in zip(axes.get_yticklabels(), rows, strict=True):
        label.set_fontweight("bold" if row.is_heading else "normal")
    bare = [(row.label, row.pair) for row in rows if row.pair and _lacks_interval(row.pair)]
    note = captions.joined(
        gauge.rule,
        captions.findings(analysis, "Filled"),
        captions.intervals(analysis),
        *captions.on_missing_intervals(bare),
        note,
    )
    canvas.frame(figure, height, note, analysis.simulated)


def _matrix(figure: "Figure", analysis: Analysis) -> None:
    """Draws a cell for each method against each other. The cell of a finding is starred."""
    names, axes = list(analysis.overall.methods), figure.subplots()
    gauge, cells = gauge_of(analysis.overall.measure), {}
    leads = np.full((len(names), len(names)), np.nan)
    for pair in analysis.planned:
        if (value := gauge.estimate(pair).mean) is None:
            continue
        a, b = names.index(pair.a), names.index(pair.b)
        for place, own in (((a, b), value), ((b, a), 2 * gauge.even - value)):
            leads[place] = own - gauge.even
            cells[place] = gauge.write(own) + ("*" if pair.significant else "")
    widest = max(map(canvas.text_width, ["00*", *cells.values()]))
    size = min(canvas.FONT_SIZE - 1, canvas.FONT_SIZE * WIDTH * 0.5 / len(names) / widest)
    for (row, column), text in cells.items():
        style: dict[str, Any] = {"weight": "bold"} if text.endswith("*") else {}
        axes.text(column, row, text, ha="center", va="center", size=size, **style)
    reach = gauge.even or np.nanmax(np.abs(leads), initial=0) or 1
    # Beyond the largest lead, so that no cell gets too dark for its number.
    limits: dict[str, Any] = {"vmin": -1.8 * reach, "vmax": 1.8 * reach}
    axes.imshow(leads, "RdBu", aspect="auto", interpolation="nearest", **limits)
    labels = [
        canvas.wrapped(f"{analysis.title(name)} ({number})", WIDTH * 0.34)
        for number, name in enumerate(names, start=1)
    ]
    height = canvas.label_rows(axes, labels, least_height=_ROW_HEIGHT)
    axes.grid(visible=False)
    axes.set_xticks(range(len(names)), map(str, range(1, len(names) + 1)), size=size)
    axes.set_xlabel(gauge.matrix_label)
    note = captions.joined(
        gauge.rule,
        captions.findings(analysis, "Starred"),
        *captions.on_pairs(analysis, analysis.planned),
        captions.basis_of_planned(analysis),
    )
    canvas.frame(figure, height, note, analysis.simulated)
