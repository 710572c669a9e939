"""The tables of automatic metrics."""

from collections.abc import Callable, Iterator, Sequence

from studysite.results.reports.table import Table
from studysite.stats.estimation.analysis import Analysis

SPREADSHEETS: dict[str, Callable[[Analysis], Iterator[Sequence[object]]]] = {}


def tables(analysis: Analysis) -> dict[str, Table]:
    """By the name of its file, each table that this analysis has."""
    return {}
