"""What the methods paragraph says of automatic metrics."""

from collections.abc import Iterator

from studysite.results.reports import metric_notes
from studysite.stats.estimation.analysis import Analysis


def metrics(analysis: Analysis) -> Iterator[str]:
    """How the methods were measured against reference crops, and the metrics against the votes."""
    if not (measured := analysis.metrics):
        return
    yield metric_notes.on_photos(analysis, measured)
    if measured.references.simulated:
        yield "These reference crops are simulated: no person gave them."
    yield (
        "On those photos, as an exploratory analysis, each method's own box was compared with"
        f" {metric_notes.on_reference(measured)}, by IoU and by boundary displacement (the mean"
        " distance of the four edges, as a part of the photo's side), with intervals over photos."
    )
    if measured.order:
        if not analysis.rules.held:
            yield (
                "Gaps in IoU and in the votes were tested for each pair of methods, each kind with"
                " Holm's correction."
            )
        yield measured.order.verdict
    if not (prediction := measured.prediction) or not prediction.has_numbers:
        return
    scores = (
        "" if prediction.why_no_scorers else " the aesthetic, composition, semantic and ACS scores,"
    )
    yield (
        f"IoU, displacement,{scores} and the crop's area as a baseline, were each taken as a"
        " predictor of the votes. A predictor's agreement is the part of people's pairwise"
        f" preferences ({metric_notes.preferences(analysis)}) in which it favours the same crop,"
        " with its own ties counting a half. Its rank correlation is"
        f" {metric_notes.correlation(analysis, measured)}. The intervals of both use a variance"
        " that is clustered by participant and by photo."
    )
    yield from metric_notes.on_limits_of_predictors(analysis, measured, prediction)
