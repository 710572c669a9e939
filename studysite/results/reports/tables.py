"""The tables of a report, by the names of their files."""

from studysite.results.reports import method_tables, metric_tables, pair_tables, person_tables
from studysite.results.reports.breakdowns import DATASET, breakdowns_of, parts_with_own_files
from studysite.results.reports.table import Table
from studysite.stats.estimation.analysis import Analysis


def tables_of(analysis: Analysis) -> dict[str, Table]:
    """Every table that is true of this analysis.

    `shares` has a row for each method where their means can be compared, and else for each pair.
    """
    breakdowns, has_means = breakdowns_of(analysis), analysis.overall.means_are_comparable
    by_dataset = method_tables.means_by if has_means else pair_tables.pairs_by
    tables: dict[str, Table | None] = {
        "shares": by_dataset(analysis, breakdowns[DATASET]),
        "comparisons": pair_tables.planned(analysis),
    }
    for breakdown in breakdowns.values():
        if has_means and breakdown.column != DATASET:
            tables[f"shares-by-{breakdown.name}"] = method_tables.means_by(analysis, breakdown)
        if breakdown.split and analysis.planned:
            tables[f"comparisons-by-{breakdown.name}"] = pair_tables.pairs_by(analysis, breakdown)
    for ending, part in parts_with_own_files(analysis).items():
        if ending:
            tables[f"shares{ending}"] = method_tables.means(analysis, part)
        for name, table_of in method_tables.OF_SOME_TASKS.items():
            tables[f"{name}{ending}"] = table_of(analysis, part)
    tables |= metric_tables.tables(analysis) | person_tables.tables(analysis)
    return {name: table for name, table in tables.items() if table}
