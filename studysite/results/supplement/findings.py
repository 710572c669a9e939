"""The report's tables and figures, by subject."""

import io
from dataclasses import dataclass, field
from typing import NamedTuple

from studysite.results.answer import Answer
from studysite.results.embedding import data_url
from studysite.results.reports import figures, metric_tables, pair_tables, person_tables
from studysite.results.reports.breakdowns import DATASET, breakdowns_of, figures_to_export
from studysite.results.reports.pairings import planned_pairs
from studysite.results.reports.table import Table
from studysite.results.reports.tables import tables_of
from studysite.results.supplement.masking import Aliases
from studysite.stats.estimation.analysis import Analysis
from studysite.stats.estimation.remarks import remarks
from studysite.stats.estimation.verdict import head_to_head

_MOST_PAIRS_IN_WORDS = 10


class Chart(NamedTuple):
    name: str  # of its files in an export
    address: str


@dataclass
class Subject:
    title: str
    lead: str = ""
    charts: list[Chart] = field(default_factory=list)
    # Each with the name of its file in an export, if it has one.
    tables: list[tuple[str, Table]] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def pairs_in_words(analysis: Analysis) -> list[str]:
    """A sentence for each planned pair, unless they are too many to read."""
    pairs, titles = planned_pairs(analysis), analysis.rules.titles
    if len(pairs) > _MOST_PAIRS_IN_WORDS:
        return []
    return [prefix + head_to_head(pair, titles) for prefix, pair in pairs]


def with_and_without_excluded(analysis: Analysis) -> list[Subject]:
    """The verdict and the main table both ways. Nothing, if nobody who was left out had voted."""
    if not analysis.with_excluded:
        return []
    ways = {
        "Without them, as in the rest of this report": analysis,
        "With those who were excluded or did not finish": analysis.with_excluded,
    }
    return [
        Subject(title, way.overall.verdict, tables=_main_table(way)) for title, way in ways.items()
    ]


def _main_table(analysis: Analysis) -> list[tuple[str, Table]]:
    if not analysis.overall.votes:
        return []
    return [("", tables_of(analysis)["comparisons" if analysis.planned else "shares"])]


def main_chart(analysis: Analysis, aliases: Aliases) -> Chart | None:
    """The figure that goes with the verdict on the dashboard, if any does."""
    name = Answer(analysis).figure
    return _chart(analysis, name, aliases) if name else None


def subjects(analysis: Analysis, aliases: Aliases) -> list[Subject]:
    """Every table, and every figure but the main one. Those of all votes come first."""
    breakdowns = breakdowns_of(analysis)
    overall = Subject("Overall", remarks=list(remarks(analysis.overall, analysis.rules.titles)))
    by_ending = {
        each.name: Subject(f"By {each.subject}", each.split.verdict if each.split else "")
        for each in breakdowns.values()
    }
    by_name: dict[str, Subject] = {}
    others = {"Automatic metrics": metric_tables, "People in the photos": person_tables}
    further = [Subject(title) for title in others]
    for subject, module in zip(further, others.values(), strict=True):
        by_name |= dict.fromkeys(module.tables(analysis), subject)
    if len(breakdowns[DATASET].parts) < 2:
        del by_ending[DATASET]

    def subject_of(name: str) -> Subject:
        return by_name.get(name) or by_ending.get(name.partition("-by-")[2], overall)

    for name, table in tables_of(analysis).items():
        if table.rows:
            subject_of(name).tables.append((name, table))
    overall.tables.sort(key=lambda named: named[0] != "comparisons")  # the primary tests first
    if len(analysis.overall.comparisons) > len(analysis.planned) or analysis.stages:
        overall.tables.append(("", pair_tables.every_pair(analysis, breakdowns[DATASET].whole)))
    names = figures.names(analysis)
    left_out = {Answer(analysis).figure}
    if DATASET not in by_ending:
        left_out.add(f"shares-by-{DATASET}")  # with one dataset, it repeats `shares`
    for name in figures_to_export(analysis, names):
        if name not in left_out:
            subject_of(name).charts.append(_chart(analysis, name, aliases))
    return [each for each in (overall, *by_ending.values(), *further) if each.tables or each.charts]


def _chart(analysis: Analysis, name: str, aliases: Aliases) -> Chart:
    """A figure whose text stays text, so that names in it can be replaced."""
    import matplotlib

    file = io.StringIO()
    with figures.drawing(analysis, name) as figure, matplotlib.rc_context({"svg.fonttype": "none"}):
        unsigned = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(file, format="svg", metadata=unsigned)
    return Chart(name, data_url(aliases.in_markup(file.getvalue()).encode(), "svg+xml"))
