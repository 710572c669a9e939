"""What the tables of metrics and of predictors say of themselves."""

import re
from collections.abc import Iterator

from studysite.results.reports import captions
from studysite.stats.estimation.analysis import Analysis
from studysite.stats.estimation.metrics import Metrics
from studysite.stats.estimation.metrics.by_method import MethodMetrics
from studysite.stats.estimation.metrics.measuring import AREA, DISPLACEMENT, IOU
from studysite.stats.estimation.metrics.predictors import Predictions
from studysite.stats.estimation.rules import HELD
from studysite.stats.tables.table import FREE, WAVE
from studysite.stats.tables.votes import CHOOSE, DRAW, RANK, RATE
from studysite.stats.wording import counted, listed

PEOPLE, REFERENCE_MARK = "people", "†"
PREDICTOR_TITLES = {
    IOU: "IoU",
    DISPLACEMENT: "Lower displacement",
    "aesthetic": "Aesthetic score",
    "composition": "Composition score",
    "semantic": "Semantic score",
    "acs": "ACS score",
    AREA: "Larger area (baseline)",
    PEOPLE: "Other people",
}
_PREFERENCES = {
    CHOOSE: "the chosen crop over each other one",
    RANK: "a crop over one ranked lower",
    RATE: "a crop over one that the same person rated lower",
}
_INTERVALS = "Intervals are 95%, unadjusted."
_MARKS = {CHOOSE: "picks", RANK: "reversed mean ranks", RATE: "mean ratings"}


def on_simulated_references(metrics: Metrics) -> str:
    return "Simulated reference crops." if metrics.references.simulated else ""


def on_photos(analysis: Analysis, metrics: Metrics) -> str:
    """Says how many of the photos have references, and where those come from."""
    part = f"{metrics.photos:,} of the" if metrics.photos < analysis.overall.images else "The"
    return (
        f"{part} {counted(analysis.overall.images, 'photo')} that people judged"
        f" {'has' if metrics.photos == 1 else 'have'} reference crops{_origin(metrics)}."
    )


def _origin(metrics: Metrics) -> str:
    """Where the references come from, as the end of a sentence."""
    sources = [
        re.sub("^(The|An?) ", lambda article: article[0].lower(), words)
        for words in metrics.references.sources
    ]
    return f", from {listed(sources, 3)}" if sources else ""


def on_reference(metrics: Metrics) -> str:
    """What a box is measured against, for a sentence."""
    most = metrics.references.most_a_photo
    reference = (
        f"the nearest of up to {most:,} reference crops" if most > 1 else "the reference crop"
    )
    return f"{reference} of its shape" if len(metrics.shapes) > 1 else reference


def on_metrics(analysis: Analysis, metrics: Metrics) -> Iterator[str]:
    """The sentences of the note below the table of metrics."""
    yield (
        f"IoU (higher is better) and displacement (lower) are against {on_reference(metrics)}"
        f"{_origin(metrics)}."
    )
    if len(metrics.shapes) > 1 or any(at.photos < metrics.photos for at in metrics.shapes.values()):
        counts = (
            f"{at_shape.photos or 'none'} at {'a free shape' if shape == FREE else shape}"
            for shape, at_shape in metrics.shapes.items()
        )
        yield f"Photos: {listed(counts)}."
    elif metrics.photos < analysis.overall.images:
        yield f"Only the {counted(metrics.photos, 'photo')} with references."
    if sum(at.photos for at in metrics.shapes.values()) < metrics.photos:
        yield "A photo is left out unless it has a box of every method."
    yield from _on_preference(analysis, metrics)
    if metrics.reference_methods:
        yield f"{REFERENCE_MARK}: its boxes are the references."
    if boxless := {name: None for name, method in _methods(metrics) if method.iou.mean is None}:
        yield f"No boxes: {listed(map(analysis.title, boxless))}."
    if metrics.order:
        yield metrics.order.verdict
    if any(method.iou.low or method.preference.high for _, method in _methods(metrics)):
        yield _INTERVALS


def _on_preference(analysis: Analysis, metrics: Metrics) -> Iterator[str]:
    """Says what the last column of the table of metrics is."""
    measure = analysis.overall.measure
    if not metrics.anchor:
        meaning = captions.means(analysis.overall)
        yield f"Last column: {meaning[0].lower()}{meaning[1:]}"
        if captions.has_shared_picks(analysis.overall):
            yield "A shared crop counts for each."
    else:
        anchor = analysis.title(metrics.anchor)
        meaning = (
            f"part of the wins, in %, against {anchor} (50 is even)"
            if measure.counts_picks
            else f"lead in {measure.quantity} over {anchor} (above 0 is better)"
        )
        yield f"Last column: {meaning}, in the trials that had both."
        methods = (method for name, method in _methods(metrics) if name != metrics.anchor)
        if any(method.preference.mean is None for method in methods):
            yield f"It has a dash where no answer set a method apart from {anchor}."
    if analysis.overall.task == DRAW:
        yield "If the references were drawn in this study, the columns rest on the same crops."
    if WAVE in analysis.splits:
        yield "All waves are pooled."


def on_predictors(analysis: Analysis, metrics: Metrics, prediction: Predictions) -> Iterator[str]:
    """The sentences of the note below the table of predictors."""
    yield "Agreement: % of people's pairwise preferences that it predicts; chance is 50."
    yield f"Rank correlation: Spearman's with {_marks(analysis)}, within a photo."
    if prediction.people.pairs:
        yield "Other people: their answers on that photo, a ceiling only if they are many."
    if origin := _origin(metrics):
        yield f"IoU and displacement use references{origin.removeprefix(',')}."
    if sum(bool(at_shape.photos) for at_shape in metrics.shapes.values()) > 1:
        yield "All shapes are pooled."
    yield from on_limits_of_predictors(analysis, metrics, prediction)
    if analysis.rules.held:
        yield f"No intervals yet: {HELD}."
    elif any(each.agreement.low is not None for each in prediction.predictors.values()):
        yield _INTERVALS
        yield (
            f"Bold: above chance (Holm, {analysis.rules.level:.2g}). Rows are not tested against"
            " each other."
        )


def preferences(analysis: Analysis) -> str:
    """Which preferences between two crops the study's answers state."""
    over_worst = ", and each over the worst" if analysis.overall.uses_worst else ""
    return _PREFERENCES[analysis.overall.task] + over_worst


def correlation(analysis: Analysis, metrics: Metrics) -> str:
    """What a predictor's rank correlation is, for a sentence."""
    scope = "a photo, as a mean over photos"
    if len(metrics.shapes) > 1:
        scope = "a photo at one shape, as a mean over those"
    return f"Spearman's, with the crops' {_marks(analysis)} within {scope}"


def _marks(analysis: Analysis) -> str:
    """What the answers give each crop, where more is better."""
    overall = analysis.overall
    return "picks as best less picks as worst" if overall.uses_worst else _MARKS[overall.task]


def on_limits_of_predictors(
    analysis: Analysis, metrics: Metrics, prediction: Predictions
) -> Iterator[str]:
    """Says what the scorers' numbers lack, and which predictors have their favourite on show."""
    if prediction.why_no_scorers:
        yield f"The scores have no results, because {prediction.why_no_scorers}."
        if prediction.awaits_scores:
            yield "So this is provisional: once they have, the other adjusted p-values can fall."
    else:
        yield "The scores are from a reimplementation of ACS."
        if prediction.trained_photos:
            yield (
                f"They leave out {counted(prediction.trained_photos, 'photo')} that the scorers"
                " were trained on."
            )
        if on_show := prediction.scorers_on_show:
            yield (
                f"The crops of {listed(map(analysis.title, on_show))} were shown, so"
                f" {'that score' if len(on_show) == 1 else 'each such score'} largely repeats how"
                " its method fared."
            )
    if references := metrics.reference_methods:
        yield (
            f"The references were shown too ({listed(map(analysis.title, references))}), and IoU"
            " and displacement always favour them."
        )


def _methods(metrics: Metrics) -> Iterator[tuple[str, MethodMetrics]]:
    """Each method's name and numbers, at each shape."""
    for at_shape in metrics.shapes.values():
        yield from at_shape.methods.items()
