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
_MARKS = {CHOOSE: "picks", RANK: "reversed mean ranks", RATE: "mean ratings"}


def on_simulated_references(metrics: Metrics) -> str:
    return "Simulated reference crops." if metrics.references.simulated else ""


def on_photos(analysis: Analysis, metrics: Metrics) -> str:
    """Says how many of the photos have references, and where those come from."""
    sources = [
        re.sub("^(The|An?) ", lambda article: article[0].lower(), words)
        for words in metrics.references.sources
    ]
    origin = f", from {listed(sources, 3)}" if sources else ""
    part = f"{metrics.photos:,} of the" if metrics.photos < analysis.overall.images else "The"
    return (
        f"{part} {counted(analysis.overall.images, 'photo')} that people judged"
        f" {'has' if metrics.photos == 1 else 'have'} reference crops{origin}."
    )


def on_reference(metrics: Metrics) -> str:
    """What a box is measured against, for a sentence."""
    most = metrics.references.most_a_photo
    reference = (
        f"the nearest of up to {most:,} reference crops" if most > 1 else "the reference crop"
    )
    return f"{reference} of its shape" if len(metrics.shapes) > 1 else reference


def on_metrics(analysis: Analysis, metrics: Metrics) -> Iterator[str]:
    """The sentences of the note below the table of metrics."""
    yield on_photos(analysis, metrics)
    if len(metrics.shapes) > 1 or any(at.photos < metrics.photos for at in metrics.shapes.values()):
        counts = (
            f"{at_shape.photos or 'none'} at {'a free shape' if shape == FREE else shape}"
            for shape, at_shape in metrics.shapes.items()
        )
        yield f"Photos in the table: {listed(counts)}."
    if sum(at.photos for at in metrics.shapes.values()) < metrics.photos:
        yield "A photo is left out unless it has a box of every method that gives boxes."
    yield (
        "IoU (higher is better) and boundary displacement (lower is better) compare a method's own"
        f" box with {on_reference(metrics)}."
    )
    yield from _on_preference(analysis, metrics)
    if metrics.reference_methods:
        yield f"{REFERENCE_MARK}: its boxes are the references, so its metrics say nothing of it."
    if boxless := {name: None for name, method in _methods(metrics) if method.iou.mean is None}:
        yield f"No box, as with a finished image: {listed(map(analysis.title, boxless))}."
    if metrics.order:
        yield metrics.order.verdict
    if any(method.iou.low or method.preference.high for _, method in _methods(metrics)):
        yield (
            "95% intervals allow for photos and, in the last column, participants. They are not"
            " adjusted for many tests."
        )


def _on_preference(analysis: Analysis, metrics: Metrics) -> Iterator[str]:
    """Says what the last column of the table of metrics is."""
    measure = analysis.overall.measure
    if not metrics.anchor:
        meaning = captions.means(analysis.overall)
        yield f"Last column: {meaning[0].lower()}{meaning[1:]}"
        if captions.has_shared_picks(analysis.overall):
            yield "A crop that several methods gave counts for each."
    else:
        anchor = analysis.title(metrics.anchor)
        meaning = (
            f"part of the wins, in %, against {anchor} (50 is even)"
            if measure.counts_picks
            else f"lead in {measure.quantity} over {anchor} (above 0 is better)"
        )
        yield (
            "The methods were not all shown together, so the last column is each one's"
            f" {meaning}, in the trials that had both."
        )
        methods = (method for name, method in _methods(metrics) if name != metrics.anchor)
        if any(method.preference.mean is None for method in methods):
            yield f"It has a dash where no answer set a method apart from {anchor}."
    if analysis.overall.task == DRAW:
        yield "If the references were drawn in this study, the columns rest on the same crops."
    if WAVE in analysis.splits:
        yield "All waves are pooled."


def on_predictors(analysis: Analysis, metrics: Metrics, prediction: Predictions) -> Iterator[str]:
    """The sentences of the note below the table of predictors."""
    yield (
        f"Agreement: in how many of people's pairwise preferences ({preferences(analysis)}) the"
        " predictor favours the same crop, in %; its own tie counts a half, and chance is 50."
    )
    yield f"Rank correlation: {correlation(analysis, metrics)}."
    if prediction.people.pairs:
        yield (
            "Other people: their answers on the same photo as the predictor, which is a ceiling"
            " only where many judged each photo."
        )
    yield on_photos(analysis, metrics)
    if sum(bool(at_shape.photos) for at_shape in metrics.shapes.values()) > 1:
        yield "All shapes are pooled."
    yield from on_limits_of_predictors(analysis, metrics, prediction)
    if analysis.rules.held:
        yield f"No intervals yet: {HELD}."
    elif any(each.agreement.low is not None for each in prediction.predictors.values()):
        yield captions.intervals(analysis)
        yield (
            f"Bold: above chance at the level {analysis.rules.level:.2g}, after Holm's correction."
            " Rows are not tested against each other."
        )


def preferences(analysis: Analysis) -> str:
    """Which preferences between two crops the study's answers state."""
    over_worst = ", and each over the worst" if analysis.overall.uses_worst else ""
    return _PREFERENCES[analysis.overall.task] + over_worst


def correlation(analysis: Analysis, metrics: Metrics) -> str:
    """What a predictor's rank correlation is, for a sentence."""
    overall = analysis.overall
    marks = "picks as best less picks as worst" if overall.uses_worst else _MARKS[overall.task]
    scope = "a photo, as a mean over photos"
    if len(metrics.shapes) > 1:
        scope = "a photo at one shape, as a mean over those"
    return f"Spearman's, with the crops' {marks} within {scope}"


def on_limits_of_predictors(
    analysis: Analysis, metrics: Metrics, prediction: Predictions
) -> Iterator[str]:
    """Says what the scorers' numbers lack, and which predictors have their favourite on show."""
    if prediction.why_no_scorers:
        yield f"The scores have no results, because {prediction.why_no_scorers}."
    else:
        yield "The scores are those of cropstudy's reimplementation of ACS."
        if prediction.trained_photos:
            yield (
                f"Their results leave out {counted(prediction.trained_photos, 'photo')} that the"
                " scorers were trained on, and so rest on other pairs than the metrics'."
            )
        if on_show := prediction.scorers_on_show:
            yield (
                f"The top pick of {listed(map(analysis.title, on_show))} was on show by"
                f" construction, so {'that score' if len(on_show) == 1 else 'each such score'}'s"
                " agreement largely repeats how its method fared, and may not hold for other crops."
            )
    if references := metrics.reference_methods:
        yield (
            f"The references themselves were on show, as {listed(map(analysis.title, references))},"
            " and IoU and displacement always favour them."
        )


def _methods(metrics: Metrics) -> Iterator[tuple[str, MethodMetrics]]:
    """Each method's name and numbers, at each shape."""
    for at_shape in metrics.shapes.values():
        yield from at_shape.methods.items()
