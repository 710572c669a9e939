"""The detail behind the dashboard's answer, by the split and the part that its address names."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from studysite.results.reports import (
    captions,
    figures,
    method_tables,
    metric_tables,
    pair_tables,
    person_captions,
    person_tables,
)
from studysite.results.reports.breakdowns import (
    DATASET,
    Breakdown,
    Part,
    breakdowns_of,
    parts_with_own_files,
    waves_differ_in_methods,
)
from studysite.results.reports.table import Table
from studysite.stats.estimation.analysis import Analysis
from studysite.stats.estimation.remarks import remarks
from studysite.stats.tables.table import WAVE

# Each view has a template of its name.
ANSWER, SPLITS, EXPORTS = "answer", "splits", "exports"
DETAILS = ("comparisons", SPLITS, "metrics", "people", "checks")
_MOST_PAIRS_DRAWN = 4  # in a split, where each takes a row for every part


class Section(NamedTuple):
    """Numbers that are shown one way: as a table, or as a figure above its folded table."""

    title: str
    table: Table
    figure: str = ""  # of the same numbers. Beside a table, it can only be downloaded
    is_drawn: bool = False


def names_a_split(query: Mapping[str, object]) -> bool:
    return any(key in query for key in ("by", "value", DATASET))


@dataclass
class Dashboard:
    analysis: Analysis
    breakdowns: list[Breakdown]  # those that split anything
    breakdown: Breakdown  # the chosen one
    part: Part  # the chosen one of its parts, or its whole

    @classmethod
    def asked_for(cls, analysis: Analysis, query: Mapping[str, object]) -> "Dashboard":
        """By the column `by`, with details of its `value`. What is unknown falls back to all."""
        breakdowns = breakdowns_of(analysis)
        splitting = [each for each in breakdowns.values() if each.split or len(each.parts) > 1]
        value = query.get("value") or query.get(DATASET)
        default = splitting[0] if splitting and not value else breakdowns[DATASET]
        breakdown = breakdowns.get(str(query.get("by")), default)
        part = next((part for part in breakdown.parts if part.value == value), breakdown.whole)
        return cls(analysis, splitting, breakdown, part)

    @property
    def sample(self) -> str:
        return captions.sample(self.analysis.overall)

    @property
    def comparisons(self) -> list[Section]:
        """Every test of all votes, and every primary one, once."""
        analysis = self.analysis
        planned = pair_tables.planned_in_full(analysis)
        others = pair_tables.others_in_full(analysis, self.breakdown.whole)
        sections = [
            Section("Planned comparisons", planned, self._figure("head-to-head")),
            Section("All waves pooled" if analysis.stages else "Other pairs", others),
        ]
        return [section for section in sections if section.table.rows]

    @property
    def by_method(self) -> list[Section]:
        """The tables by method, of all votes. None pools waves that had different methods."""
        if waves_differ_in_methods(self.analysis):
            return []
        return list(self._by_method(self.breakdown.whole))

    @property
    def why_no_means(self) -> str:
        return "" if self.analysis.overall.means_are_comparable else captions.ONLY_PAIRS

    @property
    def waves_with_own_means(self) -> list[Part]:
        """The waves, where a method that was added keeps them from being pooled by method."""
        if not waves_differ_in_methods(self.analysis):
            return []
        waves = parts_with_own_files(self.analysis).values()
        return [wave for wave in waves if wave.result.means_are_comparable]

    @property
    def side_by_side(self) -> Iterator[Section]:
        """The methods' means and the planned pairs, in each part of the breakdown."""
        analysis, breakdown = self.analysis, self.breakdown
        if analysis.overall.means_are_comparable:
            means = method_tables.means_by(analysis, breakdown)
            yield self._drawn(self._title_of_means, means, f"shares-by-{breakdown.name}")
        if analysis.planned:
            pairs = pair_tables.pairs_by(analysis, breakdown)
            figure = self._figure(f"head-to-head-by-{breakdown.name}")
            is_short = len(pairs.rows) <= _MOST_PAIRS_DRAWN
            yield Section("Head to head", pairs, figure, is_drawn=bool(figure) and is_short)

    @property
    def sample_of_part(self) -> str:
        return captions.sample(self.part.result)

    @property
    def of_part(self) -> Iterator[Section]:
        """The chosen part's own tables."""
        if self.part.result.comparisons:
            yield Section("Every pair", pair_tables.every_pair(self.analysis, self.part))
        if self.breakdown.column == WAVE or not waves_differ_in_methods(self.analysis):
            yield from self._by_method(self.part)

    @property
    def remarks(self) -> list[str]:
        return list(remarks(self.part.result, self.analysis.rules.titles))

    @cached_property
    def metrics(self) -> list[Section]:
        return [Section("", table) for table in metric_tables.tables(self.analysis).values()]

    @property
    def awaits_scores(self) -> bool:
        """Whether a worker has yet to score the crops, which also happens after the close."""
        prediction = self.analysis.metrics and self.analysis.metrics.prediction
        return bool(prediction and prediction.awaits_scores)

    @property
    def findings_on_people(self) -> list[str]:
        audit = self.analysis.main_person
        return list(person_captions.findings(self.analysis, audit)) if audit else []

    @cached_property
    def people(self) -> list[Section]:
        return [Section("", table) for table in person_tables.tables(self.analysis).values()]

    @property
    def _title_of_means(self) -> str:
        measure = self.analysis.overall.measure
        return "Picks" if measure.counts_picks else measure.heading[0].upper() + measure.heading[1:]

    def _by_method(self, part: Part) -> Iterator[Section]:
        if means := method_tables.means(self.analysis, part):
            yield Section(self._title_of_means, means, self._own_figure("shares", part))
        for name, table_of in method_tables.OF_SOME_TASKS.items():
            if table := table_of(self.analysis, part):
                yield self._drawn(name.capitalize(), table, self._own_figure(name, part))

    def _drawn(self, title: str, table: Table, name: str) -> Section:
        figure = self._figure(name)
        return Section(title, table, figure, is_drawn=bool(figure))

    def _own_figure(self, name: str, part: Part) -> str:
        """The name of the part's own figure of this kind, if it has one."""
        for ending, own in parts_with_own_files(self.analysis).items():
            if own.result is part.result:
                return self._figure(name + ending)
        return ""

    def _figure(self, name: str) -> str:
        return name if name in figures.names(self.analysis) else ""
