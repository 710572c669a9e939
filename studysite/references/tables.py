"""An evaluation's tables for a paper, and its files."""

from collections.abc import Iterator, Sequence

from cropping.evaluation.report import (
    ALL_PAIRS,
    AREA,
    DISPLACEMENT,
    EQUAL_PAIRS,
    HEADLINES,
    IOU,
    MEAN_IOU,
    PEOPLE,
    metric_at,
)
from studysite.references.summaries import Figures, Summary
from studysite.results.reports import latex
from studysite.results.reports.captions import joined
from studysite.results.reports.spreadsheets import csv_text
from studysite.results.reports.table import Cell, Detail, Table, count_cell, row
from studysite.stats.tables.table import FREE

CSV_FILE, LATEX_FILE = "evaluation.csv", "evaluation.tex"
_OF_CROPS = (IOU, MEAN_IOU, DISPLACEMENT, AREA)
_OF_SCORES = tuple(metric for metric in HEADLINES if metric not in _OF_CROPS)
_HEADINGS = {MEAN_IOU: "Mean IoU", DISPLACEMENT: "Boundary displ."}
_INTERVALS = "Brackets hold 95% intervals from resampling photos. Floors never look at the photo."


def evaluation_files(summary: Summary) -> dict[str, str]:
    """The text of each file, by its name."""
    typeset = [latex.typeset(table, label, False) for label, table in tables(summary).items()]
    return {CSV_FILE: csv_text(_csv_rows(summary)), LATEX_FILE: "\n".join(typeset)}


def tables(summary: Summary) -> dict[str, Table]:
    """By its label, a table of the crops at each shape, and one of the scores if any are judged."""
    found = {}
    for number, shape in enumerate(summary.shapes, start=1):
        suffix = f"-shape-{number}" if len(summary.shapes) > 1 else ""
        if crops := _table(summary, shape, _OF_CROPS):
            found[f"evaluation{suffix}"] = crops
        scores = _table(summary, shape, _OF_SCORES)
        is_any_scored = any(set(_OF_SCORES) & set(each) for each in summary.methods.values())
        if scores and (is_any_scored or not crops):
            found[f"evaluation-scores{suffix}"] = scores
    return found


def _table(summary: Summary, shape: str, metrics: Sequence[str]) -> Table | None:
    """The rows that have any of these metrics at this shape."""
    keys = {
        metric: metric_at(metric, shape) if len(summary.shapes) > 1 else metric
        for metric in metrics
    }
    rows = [
        (label, figures)
        for label, figures in _labelled(summary)
        if any(key in figures for key in keys.values())
    ]
    counts = {
        metric: figures[key]["n"]
        for metric, key in keys.items()
        for _, figures in rows
        if key in figures
    }
    if not counts:
        return None
    is_of_crops = IOU in counts
    has_pairs = ALL_PAIRS in counts or EQUAL_PAIRS in counts
    return Table(
        caption=_caption(summary, shape, is_of_crops),
        corner="Method",
        headings=[_HEADINGS.get(metric, metric[0].upper() + metric[1:]) for metric in counts],
        rows=[
            row(label, [_cell(figures, keys[metric]) for metric in counts])
            for label, figures in rows
        ],
        note=joined(
            _crop_note(summary, MEAN_IOU in counts) if is_of_crops else _score_note(has_pairs),
            _INTERVALS,
            _fixed_box_note(summary, shape) if is_of_crops else "",
        ),
        basis=basis(summary),
        counts=[
            row(
                "Pairs, or photos" if has_pairs else "Photos",
                list(map(count_cell, counts.values())),
            )
        ],
    )


def _labelled(summary: Summary) -> Iterator[tuple[str, Figures]]:
    for name, figures in summary.methods.items():
        mark = " (repeats the references)" if name in summary.circular else ""
        yield summary.titles[name] + mark, figures
    for name, figures in summary.floors.items():
        yield f"Floor: {name}", figures
    yield PEOPLE.capitalize(), summary.people


def _cell(figures: Figures, metric: str) -> Cell:
    if not (estimate := figures.get(metric)):
        return Cell()
    if estimate["low"] is None:
        return Cell(f"{estimate['value']:z.3f}")
    interval = Detail(f"[{estimate['low']:z.3f}, {estimate['high']:z.3f}]")
    return Cell(f"{estimate['value']:z.3f}", [interval])


def _caption(summary: Summary, shape: str, is_of_crops: bool) -> str:
    what = (
        "Overlap with the reference crops" if is_of_crops else "Agreement with people's judgments"
    )
    split = "" if summary.split == "all" else f", {summary.split} split"
    return f"{what} of {summary.dataset}{split}, at {shape or 'a free shape'}."


def _crop_note(summary: Summary, has_several: bool) -> str:
    overlap = "Each photo has one reference crop, so people's agreement is unknown."
    if has_several:
        overlap = (
            "IoU and displacement are with the nearest of a photo's reference crops. Mean IoU is"
            " with all of them, where it has several."
        )
    return joined(
        "Higher IoU is better, and so is lower boundary displacement: the edges' mean distance, in"
        " fractions of the photo's sides. Crop area is the part of the photo that is kept.",
        overlap,
    )


def _score_note(has_pairs: bool) -> str:
    if has_pairs:
        return "A figure for pairs is how often the majority's choice scores higher."
    return "Scores are compared with people's ratings of each photo's boxes. Higher is better."


def _fixed_box_note(summary: Summary, shape: str) -> str:
    fitted_to = "the" if summary.has_own_fixed_box else "FCDB's"
    reshaped = f" Each floor takes the nearest box of {shape}." if shape else ""
    return f"The fixed box is the one that best fits {fitted_to} training split.{reshaped}"


def basis(summary: Summary) -> str:
    """The photos, the references' sources and every caveat."""
    sources = f"References: {'; '.join(summary.sources)}." if summary.sources else ""
    return joined(summary.sample(), sources, *summary.remarks)


def _csv_rows(summary: Summary) -> Iterator[Sequence[object]]:
    """Every figure, with what is needed to read it alone."""
    yield (
        "dataset", "split", "shapes", "kind", "name", "title", "metric", "value", "low", "high",
        "n", "left_out", "simulated", "notes",
    )  # fmt: skip
    shapes = " ".join(shape or FREE for shape in summary.shapes)
    about = len(summary.left_out), summary.simulated, basis(summary)
    for kind, rows in (
        ("method", summary.methods),
        ("floor", summary.floors),
        ("people", {PEOPLE: summary.people}),
    ):
        for name, figures in rows.items():
            who = kind, name, summary.titles.get(name, name)
            for metric, estimate in figures.items():
                numbers = (estimate[field] for field in ("value", "low", "high", "n"))
                yield summary.dataset, summary.split, shapes, *who, metric, *numbers, *about
