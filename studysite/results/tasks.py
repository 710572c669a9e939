from studysite.crops.models import Refit
from studysite.results.learning import fit_weights, refit_method
from studysite.results.models import Fit, Refresh, Scoring
from studysite.results.refreshing import refresh_results
from studysite.results.scoring import score_boxes
from studysite.work.jobs import BACKGROUND, INTERACTIVE, Job, declare

declare(
    Job(
        name="results.refit_method",
        title="Refitting saved fits",
        number=18,
        rows=lambda: Refit.objects.order_by("pk"),
        run=refit_method,
        owner="method__name",
        is_long=True,
    )
)
declare(
    Job(
        name="results.fit_weights",
        title="Fitting weights to votes",
        number=40,
        rows=lambda: Fit.objects.order_by("pk"),
        run=fit_weights,
        owner="study__slug",
        is_long=True,
    )
)
declare(
    Job(
        name="results.refresh_results",
        title="Computing results",
        number=6,
        rows=lambda: Refresh.objects.order_by("asked"),
        run=refresh_results,
        owner="study__slug",
        priority=INTERACTIVE,
    )
)
declare(
    Job(
        name="results.score_boxes",
        title="Scoring studies' crops",
        number=56,
        rows=lambda: Scoring.objects.order_by("turns", "pk"),
        run=score_boxes,
        owner="study__slug",
        priority=BACKGROUND,
    )
)
