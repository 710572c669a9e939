"""The tables that have a row for each pair of methods."""

from collections.abc import Sequence

from studysite.results.reports import captions
from studysite.results.reports.breakdowns import Breakdown, Part
from studysite.results.reports.gauges import gauge_of
from studysite.results.reports.pairings import Planned, pairs_in_parts, planned_pairs
from studysite.results.reports.table import (
    Cell,
    Detail,
    Row,
    Table,
    Words,
    count_cell,
    count_rows,
    estimate_cell,
    row,
)
from studysite.stats.estimation.analysis import Analysis
from studysite.stats.estimation.comparisons import Comparison
from studysite.stats.estimation.result import Result
from studysite.stats.tables.table import WAVE
from studysite.stats.wording import p_value

_DAGGER = "†"


def planned(analysis: Analysis) -> Table:
    """The wins, the losses and the primary test of each planned pair."""
    pairs = planned_pairs(analysis)
    return _head_to_head(analysis, analysis.overall, pairs, captions.basis_of_planned(analysis))


def every_pair(analysis: Analysis, part: Part) -> Table:
    """The same for all pairs of one part, with each p before its correction, and its kind."""
    pairs = [Planned("", pair) for pair in part.result.comparisons]
    return _with_kinds(analysis, part.result, pairs, captions.basis(analysis, part))


def planned_in_full(analysis: Analysis) -> Table:
    """The planned pairs, with the columns of `every_pair`."""
    pairs = planned_pairs(analysis)
    return _with_kinds(analysis, analysis.overall, pairs, captions.basis_of_planned(analysis))


def others_in_full(analysis: Analysis, whole: Part) -> Table:
    """The tests of all votes that `planned_in_full` lacks."""
    planned = {id(pair) for pair in analysis.planned}
    pairs = [
        Planned("", pair)
        for pair in whole.result.comparisons
        if not pair.primary and id(pair) not in planned
    ]
    return _with_kinds(analysis, whole.result, pairs, captions.basis(analysis, whole))


def _with_kinds(analysis: Analysis, result: Result, pairs: Sequence[Planned], basis: str) -> Table:
    table = _head_to_head(analysis, result, pairs, basis)
    table.headings[-1:] = ["p", table.headings[-1], "Kind"]
    for index, (_, pair) in enumerate(pairs):
        *counts, adjusted = table.rows[index].cells
        kind = Cell("primary" if pair.primary else "exploratory")
        cells = [*counts, Cell(p_value(pair.p)), adjusted, kind]
        table.rows[index] = table.rows[index]._replace(cells=cells)
    return table


def _head_to_head(
    analysis: Analysis, result: Result, pairs: Sequence[Planned], basis: str
) -> Table:
    measure, comparisons = result.measure, [pair for _, pair in pairs]
    counts = {
        "Wins": "a_wins",
        "Same crop": "same_crop",
        measure.level_heading.capitalize(): "no_preference",
        "Losses": "b_wins",
    }
    if not result.no_preference and not any(pair.no_preference for pair in comparisons):
        del counts[measure.level_heading.capitalize()]
    gauge = gauge_of(measure)
    dagger = f"{_DAGGER}: the method that is behind won more photos, by smaller margins."
    return Table(
        caption=f"Head to head: {gauge.meaning}.",
        corner="Pair",
        headings=[gauge.heading, *counts, "Photos won:lost", "p (Holm)"],
        rows=[_pair_row(analysis, *pair, list(counts.values())) for pair in pairs],
        note=captions.joined(
            *dict.fromkeys([gauge.rule, measure.win_rule]),
            "Same crop includes the ties." if result.ties else "",
            captions.findings(analysis, "Bold"),
            dagger if any(map(_photos_disagree, comparisons)) else "",
            *captions.on_pairs(analysis, comparisons),
            captions.intervals(analysis),
        ),
        basis=basis,
        is_list=True,
    )


def _pair_row(analysis: Analysis, prefix: str, pair: Comparison, counts: Sequence[str]) -> Row:
    """The two names, with a winner in bold, and the pair's numbers."""
    first, second = (Words(analysis.title(name), name == pair.winner) for name in (pair.a, pair.b))
    label = [first, Words("vs."), second]
    if prefix:
        label.insert(0, Words(prefix.strip()))
    photos = f"{pair.a_photos:,}:{pair.b_photos:,}{_DAGGER if _photos_disagree(pair) else ''}"
    tallies = [*(count_cell(getattr(pair, count)) for count in counts), Cell(photos)]
    if not pair.paired:
        tallies = [Cell()] * len(tallies)
    return Row(label, [_gauge_cell(pair), *tallies, Cell(p_value(pair.p_adjusted))])


def _photos_disagree(pair: Comparison) -> bool:
    """Whether the method that is behind won more photos."""
    return (pair.lead or 0) * (pair.a_photos - pair.b_photos) < 0


def pairs_by(analysis: Analysis, breakdown: Breakdown) -> Table:
    """Each planned pair in each part of a breakdown, with any test of whether it differs."""
    gauge, rows = gauge_of(analysis.overall.measure), []
    for label, comparisons, contrast in pairs_in_parts(analysis, breakdown):
        cells = [_cell_in_part(analysis, pair) for pair in comparisons]
        if breakdown.split:
            p, differs = (contrast.p_adjusted, contrast.significant) if contrast else (None, None)
            cells.append(Cell(p_value(p), is_strong=bool(differs)))
        rows.append(row(label, cells))
    pools_waves = WAVE in analysis.splits and breakdown.column != WAVE
    table = Table(
        caption=f"{gauge.meaning[0].upper()}{gauge.meaning[1:]}.",
        corner="Pair",
        headings=[part.label for part in breakdown.shown],
        rows=rows,
        counts=count_rows([part.result for part in breakdown.shown], bool(breakdown.split)),
        note=captions.joined(
            "Each pair is compared only in the trials that had both.",
            "Each column pools the waves." if pools_waves else "",
            gauge.rule,
            captions.findings(analysis, "Bold"),
            captions.on_primary_marks(analysis),
            captions.intervals(analysis),
            captions.on_parts(analysis, breakdown),
        ),
        basis=captions.basis_of_parts(analysis, breakdown),
    )
    if len(breakdown.parts) > 1:
        table.caption += f" By {breakdown.subject}."
    if breakdown.split:
        table.headings.append("Differs: p (Holm)")
        table.counts = [each._replace(cells=[*each.cells, Cell("")]) for each in table.counts]
        table.note += f" Differs: the exploratory test that a gap differs by {breakdown.subject}."
    return table


def _cell_in_part(analysis: Analysis, pair: Comparison | None) -> Cell:
    if not pair:
        return Cell()
    cell = _gauge_cell(pair)
    if analysis.stages and pair.primary:
        return cell._replace(details=[*cell.details, Detail("primary")])
    return cell


def _gauge_cell(pair: Comparison) -> Cell:
    """A pair's number, in bold if it is a finding, and its interval."""
    gauge = gauge_of(pair.measure)
    cell = estimate_cell(gauge.estimate(pair), gauge.write, gauge.unit)
    return cell._replace(is_strong=bool(pair.significant))
