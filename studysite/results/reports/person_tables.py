"""The tables of how methods treat the main person."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import astuple

from studysite.results.reports import captions, person_captions
from studysite.results.reports.breakdowns import file_name
from studysite.results.reports.table import Cell, Row, Table, count_cell, estimate_cell, row
from studysite.stats.estimation import photo_wording
from studysite.stats.estimation.analysis import Analysis
from studysite.stats.estimation.main_person import (
    CUT,
    CUT_OR_LOST,
    FAILURES,
    KEPT,
    LOST,
    OUTCOMES,
    TOP_CUT,
    Audit,
    AuditPart,
    AuditSplit,
)
from studysite.stats.tables.table import ASPECT
from studysite.stats.wording import p_value

Rows = Iterator[Sequence[object]]
_NAME = "main-person"
_HEADLINES = (KEPT, CUT, LOST, TOP_CUT)
_ON_MISSING_ROWS = "Lost and top cut have a row only if the method ever does so."
_CONTRAST_COLUMNS = ("method", "outcome", "higher", "lower", "p", "p_adjusted", "significant")


def tables(analysis: Analysis) -> dict[str, Table]:
    """By the name of its file, each table that this analysis has."""
    if not (audit := analysis.main_person):
        return {}
    by_ending = {}
    if len(audit.by_shape) > 1:
        by_ending["shape"] = _by_part(analysis, audit, audit.by_shape, "shape")
    for column, split in audit.by_column.items():
        by_ending[file_name(column, by_ending)] = _by_column(analysis, audit, column, split)
    return {_NAME: _overall(analysis, audit)} | {
        f"{_NAME}-by-{ending}": table for ending, table in by_ending.items()
    }


def _overall(analysis: Analysis, audit: Audit) -> Table:
    return Table(
        caption="How often each method keeps, cuts or loses the main person, in percent.",
        corner="Method",
        headings=[_words(outcome).capitalize() for outcome in _HEADLINES],
        rows=[
            row(analysis.title(method), [_cell(audit.overall, method, each) for each in _HEADLINES])
            for method in audit.methods
        ],
        note=person_captions.note(analysis, audit),
        basis=captions.joined(*analysis.rules.caveats),
    )


def _by_part(
    analysis: Analysis, audit: Audit, parts: Mapping[str, AuditPart], subject: str
) -> Table:
    """A row for each method and failure, and a column for each part by its heading."""
    return Table(
        caption=f"How often each method cuts or loses the main person, in percent, by {subject}.",
        corner="Method",
        headings=list(parts),
        rows=[
            row(
                f"{analysis.title(method)}: {_words(outcome)}",
                [_cell(part, method, outcome) for part in parts.values()],
            )
            for method, outcome in _failures(audit)
        ],
        counts=[row("Photos of people", [count_cell(part.photos) for part in parts.values()])],
        note=captions.joined(person_captions.note(analysis, audit), _ON_MISSING_ROWS),
        basis=captions.joined(*analysis.rules.caveats),
    )


def _by_column(analysis: Analysis, audit: Audit, column: str, split: AuditSplit) -> Table:
    """The same by a tag or by orientation, with the test that a rate differs."""
    parts = {photo_wording.label(column, value): part for value, part in split.parts.items()}
    table = _by_part(analysis, audit, parts, photo_wording.subject(column))
    tests = {
        (each.method, each.outcome): Cell(p_value(each.p_adjusted), is_strong=each.significant)
        for each in split.contrasts
    }
    table.headings.append("Differs: p (Holm)")
    table.rows = [
        _with_cell(own, tests.get(failure, Cell()))
        for own, failure in zip(table.rows, _failures(audit), strict=True)
    ]
    table.counts = [_with_cell(own, Cell("")) for own in table.counts]
    table.note = captions.joined(table.note, *person_captions.on_tests(analysis, column, split))
    return table


def _failures(audit: Audit) -> list[tuple[str, str]]:
    """The rows of a table by part: each method's cuts and losses, and any kind that it has."""
    methods = audit.overall.methods
    return [
        (method, outcome)
        for method in audit.methods
        for outcome in FAILURES
        if outcome == CUT_OR_LOST or (method in methods and methods[method].rates[outcome].mean)
    ]


def _with_cell(own: Row, cell: Cell) -> Row:
    return own._replace(cells=[*own.cells, cell])


def _cell(part: AuditPart, method: str, outcome: str) -> Cell:
    if method not in part.methods:
        return Cell()
    return estimate_cell(part.methods[method].rates[outcome], lambda rate: f"{100 * rate:.1f}", "%")


def _words(outcome: str) -> str:
    return outcome.replace("_", " ")


def _rates(analysis: Analysis) -> Rows:
    """A row for each method: overall, at each shape, and under each value of each tag."""
    estimates = [f"{outcome}{end}" for outcome in OUTCOMES for end in ("", "_low", "_high")]
    yield "by", "value", "method", "title", "photos", *estimates, "simulated", "caveats"
    if not (audit := analysis.main_person):
        return
    caveats = person_captions.caveats(analysis, audit)
    scopes = {"": {"": audit.overall}, ASPECT: audit.by_shape}
    scopes |= {column: split.parts for column, split in audit.by_column.items()}
    for column, parts in scopes.items():
        for value, part in parts.items():
            for method in audit.methods:
                cells: list[object] = [0, *[None] * len(estimates)]
                if own := part.methods.get(method):
                    cells = [own.photos, *(x for rate in own.rates.values() for x in astuple(rate))]
                names = column, value, method, analysis.title(method)
                yield *names, *cells, analysis.simulated, caveats


def _contrasts(analysis: Analysis) -> Rows:
    """For each tag, method and failure, the test that its rate differs between the values."""
    yield "by", *_CONTRAST_COLUMNS, "simulated", "caveats"
    if not (audit := analysis.main_person):
        return
    caveats = person_captions.caveats(analysis, audit)
    for column, split in audit.by_column.items():
        for contrast in split.contrasts:
            cells = (getattr(contrast, name) for name in _CONTRAST_COLUMNS)
            yield column, *cells, analysis.simulated, caveats


SPREADSHEETS: dict[str, Callable[[Analysis], Rows]] = {
    "main_person.csv": _rates,
    "main_person_contrasts.csv": _contrasts,
}
