"""The numbers as CSV. Their text stays text in a spreadsheet."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import astuple, fields
from datetime import datetime
from functools import partial
from itertools import islice
from typing import NamedTuple

from cropping.tables.formulas import as_text_cell
from studysite.results.reports import captions, metric_tables, person_tables
from studysite.results.reports.breakdowns import DATASET, breakdowns_of, waves_differ_in_methods
from studysite.stats.estimation.analysis import Analysis
from studysite.stats.estimation.method_results import Estimate, FloorGap
from studysite.stats.estimation.photo_wording import DETECTOR_CAVEAT
from studysite.stats.estimation.result import Result
from studysite.stats.estimation.waves import Stage
from studysite.stats.measures import Picks
from studysite.stats.tables.table import WAVE

Rows = Iterator[Sequence[object]]  # the first has the headings

_STRENGTH_COLUMNS = ("strength", "strength_low", "strength_high")
_SHARE_COLUMNS = (
    "share", "low", "high", "votes", "chance", "win_rate", "wins", "shown", *_STRENGTH_COLUMNS,
)  # fmt: skip
_SCORE_COLUMNS = ("mean", "low", "high", "shown", "first_places", *_STRENGTH_COLUMNS)
_TEST_COLUMNS = (
    "a", "b", "trials", "difference", "net_difference", "low", "high", "p", "p_adjusted",
    "significant", "primary", "merged", "why_no_test",
)  # fmt: skip
_WIN_COLUMNS = (
    "a_wins", "b_wins", "same_crop", "a_photos", "b_photos",
    "preference", "preference_low", "preference_high", "participants", "images",
)  # fmt: skip
_CONTRAST_COLUMNS = ("a", "b", "higher", "lower", "p", "p_adjusted", "significant", "why_no_test")


class _Scope(NamedTuple):
    """A result, with the cells that tell which votes it is of."""

    cells: tuple[str, ...]
    result: Result
    caveats: str
    stage: str = ""  # its waves, where it is an earlier stage's, which gives only its primary tests


class _Scopes(NamedTuple):
    headings: tuple[str, ...]
    scopes: list[_Scope]


def _scope(analysis: Analysis, cells: tuple[str, ...], result: Result, remark: str = "") -> _Scope:
    if waves_differ_in_methods(analysis) and not result.means_are_comparable:
        remark = captions.joined(remark, captions.ONLY_PAIRS)
    return _Scope(cells, result, captions.joined(remark, *analysis.study_caveats, *result.caveats))


def _of_datasets(analysis: Analysis) -> _Scopes:
    """The overall result, whose dataset is empty, and each dataset's."""
    results = [("", analysis.overall), *analysis.datasets.items()]
    return _Scopes((DATASET,), [_scope(analysis, (name,), result) for name, result in results])


def _with_primary_tests(analysis: Analysis) -> _Scopes:
    """The same, after the earlier stages. The last one's primary tests are the overall result's."""
    headings, scopes = _of_datasets(analysis)
    earlier = [
        _scope(analysis, ("",), stage.result)._replace(stage=_waves(stage))
        for stage in analysis.stages[:-1]
    ]
    return _Scopes(headings, [*earlier, *scopes])


def _waves(stage: Stage) -> str:
    return "+".join(map(str, stage.waves))


def _of_splits(analysis: Analysis) -> _Scopes:
    """Each value of each split, and any waves that were tested together, like `1+2`."""
    scopes = [
        _scope(analysis, (by.column, part.value), part.result, captions.exploratory(analysis, by))
        for by in breakdowns_of(analysis).values()
        if by.column != DATASET
        for part in by.parts
    ]
    scopes += [
        _scope(analysis, (WAVE, _waves(stage)), stage.result)
        for stage in analysis.stages
        if len(stage.waves) > 1
    ]
    return _Scopes(("by", "value"), scopes)


def _of_all(analysis: Analysis) -> _Scopes:
    """The overall result, each dataset's, and each split's."""
    of_datasets = [
        scope._replace(cells=(DATASET if scope.cells[0] else "", *scope.cells))
        for scope in _of_datasets(analysis).scopes
    ]
    headings, of_splits = _of_splits(analysis)
    return _Scopes(headings, [*of_datasets, *of_splits])


def _methods(analysis: Analysis, scopes_of: Callable[[Analysis], _Scopes]) -> Rows:
    """A row for each method in each scope."""
    rows_of = _picks if analysis.overall.measure.counts_picks else _scores
    return rows_of(analysis, *scopes_of(analysis))


def _picks(analysis: Analysis, headings: Sequence[str], scopes: Sequence[_Scope]) -> Rows:
    yield (
        *(*headings, "method", "title", *_SHARE_COLUMNS, "all_votes", "simulated"),
        *("choices", "ties", *_prefixed("picks", Picks), "caveats"),
        *("no_preference", "means_are_comparable"),
    )
    for cells, result, caveats, _ in scopes:
        for name, method in result.methods.items():
            yield (
                *(*cells, name, analysis.title(name), *_values(method, _SHARE_COLUMNS)),
                *(result.votes, analysis.simulated, result.choices, result.ties),
                *(*astuple(method.picks), caveats),
                *(result.no_preference, result.means_are_comparable),
            )


def _scores(analysis: Analysis, headings: Sequence[str], scopes: Sequence[_Scope]) -> Rows:
    yield (
        *(*headings, "method", "title", "measure", *_SCORE_COLUMNS),
        *(*_prefixed("displacement", Estimate), *_prefixed("over_floor", FloorGap)),
        *("choices", "ties", "means_are_comparable", "simulated", "caveats"),
    )
    for cells, result, caveats, _ in scopes:
        for name, method in result.methods.items():
            gap = (
                astuple(method.over_floor) if method.over_floor else [None] * len(fields(FloorGap))
            )
            yield (
                *(*cells, name, analysis.title(name), result.measure.heading),
                *_values(method, _SCORE_COLUMNS),
                *(*astuple(method.displacement or Estimate()), *gap),
                *(result.choices, result.ties, result.means_are_comparable),
                *(analysis.simulated, caveats),
            )


def _comparisons(analysis: Analysis, scopes_of: Callable[[Analysis], _Scopes]) -> Rows:
    """A row for each pair of methods in each scope."""
    headings, scopes = scopes_of(analysis)
    yield (
        *(*headings, *_TEST_COLUMNS, "simulated", *_WIN_COLUMNS, "caveats"),
        *("no_preference", "paired", "stage"),
    )
    for cells, result, caveats, stage in scopes:
        for pair in result.comparisons:
            if pair.primary or not stage:
                yield (
                    *(*cells, *_values(pair, _TEST_COLUMNS), analysis.simulated),
                    *(*_values(pair, _WIN_COLUMNS), caveats, pair.no_preference, pair.paired),
                    stage,
                )


def _contrasts(analysis: Analysis) -> Rows:
    """For each split and pair of methods, the test that their gap differs between its values."""
    yield "by", *_CONTRAST_COLUMNS, "simulated", "caveats"
    for column, split in analysis.splits.items():
        caveats = captions.joined(
            "These tests are exploratory.",
            *analysis.study_caveats,
            f"People are model-labelled. {DETECTOR_CAVEAT}" if split.model_labelled else "",
        )
        for contrast in split.contrasts:
            yield column, *_values(contrast, _CONTRAST_COLUMNS), analysis.simulated, caveats


def _distribution(analysis: Analysis) -> Rows:
    """How often each method got each rating."""
    headings, scopes = _of_all(analysis)
    yield *headings, "method", "rating", "label", "count", "simulated", "caveats"
    for cells, result, caveats, _ in scopes:
        for name, method in result.methods.items():
            for point, count in zip(result.scale, method.distribution or [], strict=False):
                yield *cells, name, point.value, point.label, count, analysis.simulated, caveats


def _yardsticks(analysis: Analysis) -> Rows:
    """People's mean IoU with each other, and each blind floor's with them."""
    headings, scopes = _of_all(analysis)
    yield *headings, "yardstick", "mean", "low", "high", "simulated", "caveats"
    for cells, result, caveats, _ in scopes:
        if yardsticks := result.yardsticks:
            for name, overlap in {"people": yardsticks.people, **yardsticks.floors}.items():
                yield *cells, name, *astuple(overlap), analysis.simulated, caveats


_IN_EVERY_REPORT = ("shares.csv", "comparisons.csv")
SPREADSHEETS: dict[str, Callable[[Analysis], Rows]] = {
    "shares.csv": partial(_methods, scopes_of=_of_datasets),
    "comparisons.csv": partial(_comparisons, scopes_of=_with_primary_tests),
    "split_shares.csv": partial(_methods, scopes_of=_of_splits),
    "split_comparisons.csv": partial(_comparisons, scopes_of=_of_splits),
    "contrasts.csv": _contrasts,
    "distribution.csv": _distribution,
    "yardsticks.csv": _yardsticks,
    **metric_tables.SPREADSHEETS,
    **person_tables.SPREADSHEETS,
}


def names(analysis: Analysis) -> list[str]:
    """Those of `SPREADSHEETS` that a report of this analysis has."""
    return [
        name
        for name, rows_of in SPREADSHEETS.items()
        if name in _IN_EVERY_REPORT or any(islice(rows_of(analysis), 1, 2))
    ]


def spreadsheet(analysis: Analysis, name: str) -> str:
    """One of `SPREADSHEETS`. It has only its headings where it does not apply."""
    return csv_text(SPREADSHEETS[name](analysis))


def _values(record: object, columns: Sequence[str]) -> list[object]:
    return [getattr(record, column) for column in columns]


def _prefixed(prefix: str, record_class: type) -> list[str]:
    return [f"{prefix}_{field.name}" for field in fields(record_class)]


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
