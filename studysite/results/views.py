"""The researcher's pages of results."""

from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from cropping.common.errors import InputError
from cropping.methods.acs import CRITERIA
from studysite.accounts.access import SignedIn
from studysite.accounts.actions import Done
from studysite.results import learning, snapshots
from studysite.results.answer import Answer
from studysite.results.computing import Results
from studysite.results.current import Showing, recent_results, results_of, results_to_show
from studysite.results.dashboard import ANSWER, DETAILS, EXPORTS, SPLITS, Dashboard, names_a_split
from studysite.results.gallery_telling import telling_rows
from studysite.results.models import Fit
from studysite.results.reports import figures
from studysite.results.scoring import unfinished_scoring
from studysite.results.updates import notice_of_unseen_tests
from studysite.stats.estimation.analysis import Analysis
from studysite.studies.access import own_study
from studysite.studies.models import Study
from studysite.studies.questions import takes_free_text
from studysite.work.leases import UNTRIED
from studysite.work.reconciler import send_soon

_PEOPLE_A_PAGE = 100


def dashboard(request: SignedIn, slug: str, view: str = ANSWER) -> HttpResponse:
    """The answer, or one view of the detail behind it."""
    study = own_study(request, slug)
    if notice := notice_of_unseen_tests(request, study):
        return notice
    if view == ANSWER and names_a_split(request.GET):
        view = SPLITS
    showing = results_to_show(study)
    context = _frame(request, study, view) | {"showing": showing}
    if results := showing.results:
        analysis = _chosen_analysis(request, results)
        context |= {
            "analysis": analysis,
            "dashboard": Dashboard.asked_for(analysis, request.GET),
            "tally": results.tally,
            "has_excluded": bool(results.analysis.with_excluded),
            "events": study.events.filter(reported=True),
            "drawn_from": _drawn_from(showing, analysis),
        }
        if view == ANSWER and analysis.overall.votes:
            context |= {
                "answer": Answer(analysis),
                "telling": telling_rows(study, results.by_photo),
            }
    return render(request, f"results/{view}.html", context)


def exports(request: SignedIn, slug: str) -> HttpResponse:
    """Lists the downloads. It shows no results, so it neither awaits them nor counts as a look."""
    study = own_study(request, slug)
    has_answers = study.visits.filter(step__gt=0).exists()
    context = {
        "has_answers": has_answers,
        "scoring": unfinished_scoring(study),
        "takes_free_text": takes_free_text(study),
    }
    return render(request, "results/exports.html", _frame(request, study, EXPORTS) | context)


def _frame(request: SignedIn, study: Study, view: str) -> dict[str, Any]:
    """What leads from one view to the others, which stay with or without the excluded."""
    everyone = "?everyone=1" if "everyone" in request.GET else ""
    addresses = {
        name: reverse("results" if name == ANSWER else f"results-{name}", args=[study.slug])
        for name in (ANSWER, *DETAILS, EXPORTS)
    }
    return {"study": study, "view": view, "views": addresses, "everyone": everyone}


def _drawn_from(showing: Showing, analysis: Analysis) -> str:
    """The query by which a page's pictures ask for the very numbers of its text."""
    query: dict[str, object] = {"everyone": 1} if analysis.includes_excluded else {}
    if showing.snapshot:
        query["snapshot"] = showing.snapshot.pk
    elif showing.results:
        query["stamp"] = showing.results.stamp
    if analysis.rules.held:
        query["held"] = 1
    return f"?{urlencode(query)}"


def _chosen_analysis(request: SignedIn, results: Results) -> Analysis:
    """The analysis with the excluded if the address asks for `everyone`, and else without."""
    if "everyone" in request.GET and results.analysis.with_excluded:
        return results.analysis.with_excluded
    return results.analysis


def figure(request: SignedIn, slug: str, name: str, kind: str) -> HttpResponse:
    """A figure of the results that the address names, or else of the results as they stand."""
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
    if "held" in request.GET and study.revealed:
        raise Http404  # the study filled after its page was made, and nobody has asked for tests
    if "snapshot" not in request.GET:
        return recent_results(study, request.GET.get("stamp", "")) or results_of(study)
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
