"""The tables of automatic metrics: beside the votes, and as predictors of them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple

from studysite.results.reports import captions, metric_notes
from studysite.results.reports.entries import palette_of
from studysite.results.reports.metric_notes import PEOPLE, PREDICTOR_TITLES, REFERENCE_MARK
from studysite.results.reports.table import Cell, Table, count_cell, estimate_cell, row
from studysite.stats.estimation.analysis import Analysis
from studysite.stats.estimation.method_results import Estimate
from studysite.stats.estimation.metrics import Metrics
from studysite.stats.estimation.metrics.predictors import Predictions, Predictor
from studysite.stats.measures import OVERLAP
from studysite.stats.tables.table import FREE
from studysite.stats.wording import decimal

Rows = Iterator[Sequence[object]]  # the first has the headings


def tables(analysis: Analysis) -> dict[str, Table]:
    """By the name of its file, each table that this analysis has."""
    metrics, named = analysis.metrics, {}
    if metrics:
        named["metrics"] = _metrics(analysis, metrics)
    if metrics and metrics.prediction and metrics.prediction.has_numbers:
        named["predictors"] = _predictors(analysis, metrics, metrics.prediction)
    return named


def _metrics(analysis: Analysis, metrics: Metrics) -> Table:
    palette, rows = palette_of(analysis), []
    shapes = [shape for shape, at_shape in metrics.shapes.items() if at_shape.methods]
    for shape, at_shape in metrics.shapes.items():
        suffix = f", {shape}" if len(shapes) > 1 else ""
        for name, method in at_shape.methods.items():
            title = analysis.title(name) + (REFERENCE_MARK if method.is_reference else "")
            cells = [
                estimate_cell(method.iou, OVERLAP.write),
                estimate_cell(method.displacement, OVERLAP.write),
                _preference_cell(analysis, metrics, method.preference),
            ]
            rows.append(row(title + suffix, cells, palette[name]))
    by_shape = ", by shape" if len(shapes) > 1 else ""
    if len(shapes) == 1 < len(metrics.shapes):
        by_shape = f", at {'a free shape' if shapes == [FREE] else shapes[0]}"
    return Table(
        caption=captions.joined(
            f"Automatic metrics beside people's {analysis.overall.measure.answer_noun}s, on the"
            f" same photos{by_shape}. Exploratory.",
            metric_notes.on_simulated_references(metrics),
        ),
        corner="Method",
        headings=["IoU", "Displacement", _preference_heading(analysis, metrics)],
        rows=rows,
        note=captions.joined(*metric_notes.on_metrics(analysis, metrics)),
        basis=_basis(analysis),
    )


def _preference_heading(analysis: Analysis, metrics: Metrics) -> str:
    measure = analysis.overall.measure
    if metrics.anchor:
        anchor = analysis.title(metrics.anchor)
        return f"Preferred to {anchor}" if measure.counts_picks else f"Lead over {anchor}"
    return "IoU with drawn crops" if measure.task == OVERLAP.task else measure.heading.capitalize()


def _preference_cell(analysis: Analysis, metrics: Metrics, preference: Estimate) -> Cell:
    measure = analysis.overall.measure
    if measure.counts_picks:
        return _percent_cell(preference)
    return estimate_cell(preference, measure.write_difference if metrics.anchor else measure.write)


def _predictors(analysis: Analysis, metrics: Metrics, prediction: Predictions) -> Table:
    rows = [
        row(PREDICTOR_TITLES[name], _predictor_cells(predictor))
        for name, predictor in _with_people(prediction).items()
    ]
    return Table(
        caption=captions.joined(
            "How well each metric and scorer predicts people's"
            f" {analysis.overall.measure.answer_noun}s among the crops that were shown."
            " Exploratory.",
            metric_notes.on_simulated_references(metrics),
        ),
        corner="Predictor",
        headings=["Agreement", "Rank correlation", "Pairs", "Photos"],
        rows=rows,
        note=captions.joined(*metric_notes.on_predictors(analysis, metrics, prediction)),
        basis=_basis(analysis),
    )


def _with_people(prediction: Predictions) -> dict[str, Predictor]:
    return {**prediction.predictors, PEOPLE: prediction.people}


def _predictor_cells(predictor: Predictor) -> list[Cell]:
    counts = (predictor.pairs, predictor.photos)
    return [
        _percent_cell(predictor.agreement)._replace(is_strong=bool(predictor.beats_chance)),
        estimate_cell(predictor.correlation, decimal),
        *(count_cell(count) if count else Cell() for count in counts),
    ]


def _percent_cell(rate: Estimate) -> Cell:
    return estimate_cell(rate, lambda value: f"{100 * value:z.1f}", "%")


def _basis(analysis: Analysis) -> str:
    return captions.joined(f"In all, {captions.sample(analysis.overall)}", *analysis.caveats)


def _metrics_rows(analysis: Analysis) -> Rows:
    """A row for each method at each shape."""
    yield (
        *("aspect", "method", "title", *_with_ends("iou"), *_with_ends("displacement")),
        *("measure", "against", *_with_ends("preference"), "is_reference", "photos"),
        *("participants", "simulated", "simulated_references", "caveats"),
    )
    if not (metrics := analysis.metrics):
        return
    measure = analysis.overall.measure
    quantity = measure.heading
    if metrics.anchor:
        quantity = "part of the pair's wins" if measure.counts_picks else f"lead in {quantity}"
    for shape, at_shape in metrics.shapes.items():
        for name, method in at_shape.methods.items():
            yield (
                *(shape, name, analysis.title(name)),
                *(*astuple(method.iou), *astuple(method.displacement)),
                *(quantity, metrics.anchor, *astuple(method.preference), method.is_reference),
                *(at_shape.photos, at_shape.participants, *_marks(analysis, metrics)),
            )


def _predictors_rows(analysis: Analysis) -> Rows:
    """A row for each predictor, and one for other people."""
    yield (
        *("predictor", "title", *_with_ends("agreement"), "pairs", "photos", "participants"),
        *("p", "p_adjusted", "beats_chance", *_with_ends("correlation"), "correlation_photos"),
        *("simulated", "simulated_references", "caveats"),
    )
    metrics = analysis.metrics
    if not metrics or not metrics.prediction or not metrics.prediction.has_numbers:
        return
    remarks = list(metric_notes.on_limits_of_predictors(analysis, metrics, metrics.prediction))
    for name, each in _with_people(metrics.prediction).items():
        yield (
            *(name, PREDICTOR_TITLES[name], *astuple(each.agreement)),
            *(each.pairs, each.photos, each.participants),
            *(each.p, each.p_adjusted, each.beats_chance),
            *(*astuple(each.correlation), each.correlation_photos),
            *_marks(analysis, metrics, *remarks),
        )


def _with_ends(name: str) -> tuple[str, str, str]:
    return name, f"{name}_low", f"{name}_high"


def _marks(analysis: Analysis, metrics: Metrics, *remarks: str) -> tuple[bool, bool, str]:
    """Whether the votes and the references are simulated, and the caveats."""
    caveats = captions.joined("These numbers are exploratory.", *remarks, *analysis.caveats)
    return analysis.simulated, metrics.references.simulated, caveats


SPREADSHEETS: dict[str, Callable[[Analysis], Rows]] = {
    "metrics.csv": _metrics_rows,
    "predictors.csv": _predictors_rows,
}
