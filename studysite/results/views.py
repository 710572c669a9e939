"""The researcher's pages of results."""

from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, render

from cropping.common.errors import InputError
from cropping.methods.acs import CRITERIA
from studysite.accounts.access import SignedIn
from studysite.accounts.actions import Done
from studysite.results import learning, snapshots
from studysite.results.computing import Results
from studysite.results.current import results_of, results_to_show
from studysite.results.dashboard import Dashboard
from studysite.results.models import Fit
from studysite.results.reports import figures
from studysite.stats.estimation.analysis import Analysis
from studysite.studies.access import own_study
from studysite.studies.models import Study
from studysite.work.leases import UNTRIED
from studysite.work.reconciler import send_soon

_PEOPLE_A_PAGE = 100


def dashboard(request: SignedIn, slug: str) -> HttpResponse:
    study = own_study(request, slug)
    showing = results_to_show(study)
    context: dict[str, Any] = {"study": study, "showing": showing}
    if results := showing.results:
        analysis = _chosen_analysis(request, results)
        context |= {
            "analysis": analysis,
            "dashboard": Dashboard.asked_for(analysis, request.GET),
            "tally": results.tally,
            "has_excluded": bool(results.analysis.with_excluded),
            "events": study.events.filter(reported=True),
        }
    return render(request, "results/dashboard.html", context)


def _chosen_analysis(request: SignedIn, results: Results) -> Analysis:
    """The analysis with the excluded if the address asks for `everyone`, and else without."""
    if "everyone" in request.GET and results.analysis.with_excluded:
        return results.analysis.with_excluded
    return results.analysis


def figure(request: SignedIn, slug: str, name: str, kind: str) -> HttpResponse:
    """A figure of the snapshot that the address names, or else of the results as they stand."""
    study = own_study(request, slug)
    if kind not in figures.FORMATS:
        raise Http404
    results = _results_named(request, study)
    analysis = _chosen_analysis(request, results)
    if name not in figures.names(analysis):
        raise Http404
    file = f"{name}-with-excluded.{kind}" if analysis.includes_excluded else f"{name}.{kind}"
    headers = {
        "Cache-Control": "no-store",
        "Content-Disposition": f'inline; filename="{file}"',
        "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:",
    }
    content = results.figure(analysis, name, kind)
    return HttpResponse(content, figures.FORMATS[kind], headers=headers)


def _results_named(request: SignedIn, study: Study) -> Results:
    if "snapshot" not in request.GET:
        return results_of(study)
    key = request.GET["snapshot"]
    if key.isdecimal() and (snapshot := snapshots.find(study, int(key))):
        return snapshots.results_in(snapshot.content)
    raise Http404  # other results would not be those of the page's tables


def tastes(request: SignedIn, slug: str) -> HttpResponse:
    study = own_study(request, slug)
    if request.method == "POST":
        if "save" in request.POST:
            return Done(request, _save_fit(study, request.POST["save"]), "tastes", slug)
        return Done(request, _ask_for_fit(study), "tastes", slug)
    fit = Fit.objects.filter(study=study).first()
    context: dict[str, object] = {"study": study, "fit": fit, "criteria": CRITERIA}
    if fit and fit.result and not learning.is_of_these_scorers(fit):
        context["has_other_scorers"] = True
    elif fit and fit.result:
        group, personal = fit.result["group"], fit.result["personal"]
        people = list(zip(fit.participants, personal, strict=True))
        largest_weight = max(abs(weight) for weights in (group, *personal) for weight in weights)
        context |= {
            "result": fit.result,
            "recipe": learning.recipe(group),
            "page": Paginator(people, _PEOPLE_A_PAGE).get_page(request.GET.get("page")),
            "most": largest_weight or 1,
        }
    return render(request, "results/tastes.html", context)


def _save_fit(study: Study, participant: str) -> str:
    method = learning.save_as_method(get_object_or_404(Fit, study=study), participant)
    return f"Saved as the method {method}. Studies of it leave these photos out."


def _ask_for_fit(study: Study) -> str:
    if not study.revealed:
        raise InputError("weights can be fitted once the study has finished")
    fresh = {**UNTRIED, "revision": study.revision, "result": None}
    Fit.objects.update_or_create(fresh, study=study)
    send_soon()
    return "The weights are being fitted."
