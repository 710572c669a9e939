"""A table's content, which the dashboard writes as HTML and an export as LaTeX."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from studysite.stats.estimation.method_results import Estimate
from studysite.stats.estimation.result import Result
from studysite.stats.wording import UNKNOWN


class Detail(NamedTuple):
    """A smaller line below a cell's number."""

    brief: str
    in_words: str = ""  # in its place where there is room


class Cell(NamedTuple):
    text: str = UNKNOWN
    details: Sequence[Detail] = ()
    unit: str = ""  # in print, only the caption gives it
    is_strong: bool = False


class Words(NamedTuple):
    """A part of a row's label."""

    text: str
    is_strong: bool = False


class Row(NamedTuple):
    label: Sequence[Words]
    cells: Sequence[Cell]
    colour: str = ""  # of its method in the figures


@dataclass
class Table:
    caption: str
    corner: str  # the heading of the labels
    headings: list[str]
    rows: list[Row]
    note: str  # how to read it
    basis: str  # its sample and caveats, which a page gives once for all its tables
    key: str = ""  # what its brief details mean
    counts: list[Row] = field(default_factory=list)  # of each column's sample
    is_list: bool = False  # its columns are unlike, and print keeps them all in one table


def row(label: str, cells: Sequence[Cell], colour: str = "") -> Row:
    return Row([Words(label)], cells, colour)


def count_cell(count: int) -> Cell:
    return Cell(f"{count:,}")


def estimate_cell(estimate: Estimate, write: Callable[[float], str], unit: str = "") -> Cell:
    """A number, with its interval below it if it has one."""
    if estimate.mean is None:
        return Cell()
    if estimate.low is None or estimate.high is None:
        return Cell(write(estimate.mean), unit=unit)
    interval = Detail(f"[{write(estimate.low)}, {write(estimate.high)}]")
    return Cell(write(estimate.mean), [interval], unit)


def count_rows(results: Sequence[Result], with_people: bool) -> list[Row]:
    """The rows that give each column's sample. The last result has all the others' votes."""
    whole, counts = results[-1], {}
    if with_people:
        counts["Participants"] = [result.participants for result in results]
    counts[f"{whole.measure.answer_noun.capitalize()}s"] = [result.choices for result in results]
    if whole.no_preference:
        counts["With no preference"] = [result.no_preference for result in results]
    if whole.ties:
        counts["Ties, skipped"] = [result.ties for result in results]
    return [row(label, list(map(count_cell, numbers))) for label, numbers in counts.items()]
