"""What the dashboard shows of an analysis, by the split and the part that its address names."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from studysite.results.reports import captions, figures, method_tables, pair_tables
from studysite.results.reports.breakdowns import (
    DATASET,
    Breakdown,
    Part,
    breakdowns_of,
    parts_with_own_files,
    waves_differ_in_methods,
)
from studysite.results.reports.pairings import planned_pairs
from studysite.results.reports.table import Table
from studysite.stats.estimation.analysis import Analysis
from studysite.stats.estimation.remarks import remarks
from studysite.stats.estimation.verdict import head_to_head
from studysite.stats.tables.table import WAVE


class Section(NamedTuple):
    """A table, a figure of the same numbers, or both."""

    title: str
    table: Table | None = None
    figure: str = ""
    is_folded: bool = False  # its table, to keep the page short


@dataclass
class Dashboard:
    analysis: Analysis
    breakdowns: list[Breakdown]
    breakdown: Breakdown  # the upper half sets its parts side by side
    part: Part  # the lower half is of this one

    @classmethod
    def asked_for(cls, analysis: Analysis, query: Mapping[str, object]) -> "Dashboard":
        """By the column `by`, with details of its `value`. What is unknown falls back to all."""
        breakdowns = breakdowns_of(analysis)
        breakdown = breakdowns.get(str(query.get("by")), breakdowns[DATASET])
        value = query.get("value") or query.get(DATASET)
        part = next((part for part in breakdown.parts if part.value == value), breakdown.whole)
        return cls(analysis, list(breakdowns.values()), breakdown, part)

    @property
    def means(self) -> Section | None:
        """Each method's mean score, if those can be set side by side."""
        if not self.analysis.overall.means_are_comparable:
            return None
        is_one_column = len(self.breakdown.shown) == 1
        return Section(
            self._title_of_means,
            method_tables.means_by(self.analysis, self.breakdown),
            self._figure("shares" if is_one_column else f"shares-by-{self.breakdown.name}"),
        )

    @property
    def pairs(self) -> Section | None:
        """The planned pairs: by the split if one is chosen, and by dataset if no means are."""
        if not self.analysis.planned:
            return None
        is_split = bool(self.breakdown.split)
        stands_for_means = not self.analysis.overall.means_are_comparable
        table = None
        if is_split or (stands_for_means and len(self.breakdown.shown) > 1):
            table = pair_tables.pairs_by(self.analysis, self.breakdown)
        figure = f"head-to-head-by-{self.breakdown.name}" if is_split else "head-to-head"
        return Section("Head to head", table, self._figure(figure), is_folded=is_split)

    @property
    def sentences(self) -> list[str]:
        """Each planned pair in words."""
        titles = self.analysis.rules.titles
        return [
            prefix + head_to_head(pair, titles) for prefix, pair in planned_pairs(self.analysis)
        ]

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
    def sample(self) -> str:
        return captions.sample(self.part.result)

    @property
    def every_pair(self) -> Table:
        return pair_tables.every_pair(self.analysis, self.part)

    @property
    def details(self) -> list[Section]:
        """The part's own tables by method. None pools waves that had different methods."""
        analysis, part = self.analysis, self.part
        is_a_wave = self.breakdown.column == WAVE and part.value
        if waves_differ_in_methods(analysis) and not is_a_wave:
            return []
        sections = [
            self._detail(name.capitalize(), table_of(analysis, part), name)
            for name, table_of in method_tables.OF_SOME_TASKS.items()
        ]
        if not analysis.overall.means_are_comparable:
            means = method_tables.means(analysis, part)
            sections.insert(0, self._detail(self._title_of_means, means, "shares"))
        return [section for section in sections if section.table]

    @property
    def remarks(self) -> list[str]:
        return list(remarks(self.part.result, self.analysis.rules.titles))

    @property
    def _title_of_means(self) -> str:
        measure = self.analysis.overall.measure
        return "Picks" if measure.counts_picks else measure.heading[0].upper() + measure.heading[1:]

    def _detail(self, title: str, table: Table | None, name: str) -> Section:
        """A table of the part, folded below the figure of this name if the part has its own."""
        for ending, part in parts_with_own_files(self.analysis).items():
            if part.result is self.part.result and (figure := self._figure(name + ending)):
                return Section(title, table, figure, is_folded=True)
        return Section(title, table)

    def _figure(self, name: str) -> str:
        return name if name in figures.names(self.analysis) else ""
