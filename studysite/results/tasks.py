from studysite.crops.models import Refit
from studysite.results.learning import fit_weights, refit_method
from studysite.results.models import Fit, Refresh
from studysite.results.refreshing import refresh_results
from studysite.work.jobs import Job, declare

declare(
    Job(
        "Refitting saved fits",
        18,
        lambda: Refit.objects.order_by("pk"),
        refit_method,
        "method__name",
    )
)
declare(
    Job(
        "Fitting weights to votes",
        40,
        lambda: Fit.objects.order_by("pk"),
        fit_weights,
        "study__slug",
    )
)
declare(
    Job(
        "Computing results",
        6,
        lambda: Refresh.objects.order_by("asked"),
        refresh_results,
        "study__slug",
    )
)
