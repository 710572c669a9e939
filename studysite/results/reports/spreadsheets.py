"""The numbers as CSV. Their text stays text in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, fields
from datetime import datetime

from cropping.tables.formulas import as_text_cell
from studysite.stats.estimation.analysis import Analysis
from studysite.stats.estimation.result import Result
from studysite.stats.measures import Picks

_SHARE_COLUMNS = (
    "share", "low", "high", "votes", "chance", "win_rate", "wins", "shown",
    "strength", "strength_low", "strength_high",
)  # fmt: skip
_TEST_COLUMNS = (
    "a", "b", "trials", "difference", "net_difference", "low", "high", "p", "p_adjusted",
    "significant", "primary", "merged", "why_no_test",
)  # fmt: skip
_WIN_COLUMNS = (
    "a_wins", "b_wins", "same_crop", "a_photos", "b_photos",
    "preference", "preference_low", "preference_high", "participants", "images",
)  # fmt: skip


def shares_csv(analysis: Analysis) -> str:
    """A row for each method, overall and in each dataset."""
    picks = [f"picks_{field.name}" for field in fields(Picks)]
    header = ("dataset", "method", "title", *_SHARE_COLUMNS, "all_votes", "simulated")
    rows = [
        (
            dataset,
            name,
            analysis.title(name),
            *(getattr(method, key) for key in _SHARE_COLUMNS),
            result.votes,
            analysis.simulated,
            result.choices,
            result.ties,
            *astuple(method.picks),
            caveats,
        )
        for dataset, result, caveats in _results(analysis)
        for name, method in result.methods.items()
    ]
    return csv_text([(*header, "choices", "ties", *picks, "caveats"), *rows])


def comparisons_csv(analysis: Analysis) -> str:
    """A row for each pair of methods, overall and in each dataset."""
    rows = [
        (
            dataset,
            *(getattr(pair, key) for key in _TEST_COLUMNS),
            analysis.simulated,
            *(getattr(pair, key) for key in _WIN_COLUMNS),
            caveats,
        )
        for dataset, result, caveats in _results(analysis)
        for pair in result.comparisons
    ]
    return csv_text([("dataset", *_TEST_COLUMNS, "simulated", *_WIN_COLUMNS, "caveats"), *rows])


def _results(analysis: Analysis) -> Iterator[tuple[str, Result, str]]:
    """Each result with its dataset, which is empty for the overall one, and its caveats."""
    for dataset, result in [("", analysis.overall), *analysis.datasets.items()]:
        yield dataset, result, " ".join([*analysis.study_caveats, *result.caveats])


def csv_text(rows: Iterable[Sequence[object]], is_safe: bool = False) -> str:
    """The rows as CSV. With `is_safe`, the caller has already made each cell fit to write."""
    text = io.StringIO()
    csv.writer(text).writerows(rows if is_safe else (map(_cell, row) for row in rows))
    return text.getvalue()


def _cell(value: object) -> object:
    """A value as it is written: truth in lower case, times in ISO 8601, and text as no formula."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime):
        return value.strftime("%Y-%m-%dT%H:%M:%SZ")
    return as_text_cell(value) if isinstance(value, str) else value
