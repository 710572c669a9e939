"""The researcher's pages of results."""

from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, render

from cropping.common.errors import InputError
from cropping.methods.acs import CRITERIA
from studysite.accounts.access import SignedIn
from studysite.accounts.actions import Done
from studysite.crops.colours import colours
from studysite.results import gallery, learning
from studysite.results.current import results_of
from studysite.results.models import Fit
from studysite.results.reports import captions, figures
from studysite.stats.estimation.analysis import Analysis
from studysite.stats.estimation.remarks import remarks
from studysite.stats.estimation.verdict import head_to_head
from studysite.studies.access import own_study
from studysite.work.doorbell import ring
from studysite.work.leases import UNTRIED

_PHOTOS_A_PAGE = 20


def _chosen_analysis(request: SignedIn, analysis: Analysis) -> Analysis:
    return analysis.with_excluded or analysis if "everyone" in request.GET else analysis


def dashboard(request: SignedIn, slug: str) -> HttpResponse:
    study = own_study(request, slug)
    results = results_of(study)
    analysis = _chosen_analysis(request, results.analysis)
    dataset = request.GET.get("dataset", "")
    result, palette = analysis.datasets.get(dataset, analysis.overall), colours(list(study.titles))
    groups, shows_strengths = analysis.groups(), result.strengths_fit_the_pairs()
    by_pair = captions.in_each_group(analysis, analysis.planned)
    context = {
        "study": study,
        "tally": results.tally,
        "analysis": analysis,
        "has_excluded": bool(results.analysis.with_excluded),
        "dataset": dataset if dataset in analysis.datasets else "",
        "result": result,
        "groups": groups,
        "sample": captions.sample(result),
        "wins": captions.wins(analysis),
        "picks": captions.picks(analysis),
        "has_shared_picks": captions.has_shared_picks(analysis),
        "sentences": [head_to_head(one, study.titles) for one in analysis.planned],
        "by_method": [
            (analysis.title(name), palette[name], [one.methods.get(name) for _, one in groups])
            for name in analysis.overall.methods
        ],
        "by_pair": [
            (analysis.title(one.a), analysis.title(one.b), cells)
            for one, cells in zip(analysis.planned, by_pair, strict=True)
        ],
        "comparisons": [
            (analysis.title(one.a), analysis.title(one.b), one) for one in result.comparisons
        ],
        "strengths": [
            (analysis.title(name), palette[name], one)
            for name, one in result.methods.items()
            if shows_strengths and one.strength is not None
        ],
        "remarks": list(remarks(result, study.titles)),
        "events": study.events.filter(reported=True),
    }
    return render(request, "results/dashboard.html", context)


def figure(request: SignedIn, slug: str, name: str, kind: str) -> HttpResponse:
    analysis = _chosen_analysis(request, results_of(own_study(request, slug)).analysis)
    if name not in figures.names(analysis) or kind not in figures.FORMATS:
        raise Http404
    file = f"{name}-with-excluded.{kind}" if analysis.includes_excluded else f"{name}.{kind}"
    headers = {
        "Cache-Control": "no-store",
        "Content-Disposition": f'inline; filename="{file}"',
        "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:",
    }
    return HttpResponse(figures.draw(analysis, name, kind), figures.FORMATS[kind], headers=headers)


def photos(request: SignedIn, slug: str) -> HttpResponse:
    study = own_study(request, slug)
    orders, titles, palette = gallery.orders(study), study.titles, colours(list(study.titles))
    order = request.GET["order"] if request.GET.get("order") in orders else gallery.DISAGREEMENT
    page = Paginator(gallery.ranked_photos(study, order), _PHOTOS_A_PAGE).get_page(
        request.GET.get("page")
    )
    stimuli = study.stimuli.in_bulk([pk for pk, _ in page])
    rows = [
        (
            stimuli[pk],
            votes,
            [
                (
                    option,
                    [
                        (titles[m], palette[m], votes.wins[m], votes.shown[m])
                        for m in option["methods"]
                    ],
                )
                for option in stimuli[pk].options
            ],
        )
        for pk, votes in page
    ]
    context = {"study": study, "orders": orders, "order": order, "page": page, "rows": rows}
    return render(request, "results/gallery.html", context)


def tastes(request: SignedIn, slug: str) -> HttpResponse:
    study = own_study(request, slug)
    if request.method == "POST":
        if "save" in request.POST:
            saved = learning.save_as_method(
                get_object_or_404(Fit, study=study), request.POST["save"]
            )
            said = f"Saved as the method {saved}. Studies of it leave these photos out."
        elif not study.revealed:
            raise InputError("weights can be fitted once the study has finished")
        else:
            fresh = {**UNTRIED, "revision": study.revision, "result": None}
            Fit.objects.update_or_create(fresh, study=study)
            ring()
            said = "The weights are being fitted."
        return Done(request, said, "tastes", slug)
    fit = Fit.objects.filter(study=study).first()
    context: dict[str, object] = {"study": study, "fit": fit, "criteria": CRITERIA}
    if fit and fit.result and not learning.is_of_these_scorers(fit):
        context["has_other_scorers"] = True
    elif fit and fit.result:
        people = list(zip(fit.participants, fit.result["personal"], strict=True))
        context |= {
            "result": fit.result,
            "recipe": learning.recipe(fit.result["group"]),
            "page": Paginator(people, 100).get_page(request.GET.get("page")),
            "most": max(
                abs(weight)
                for row in (fit.result["group"], *fit.result["personal"])
                for weight in row
            )
            or 1,
        }
    return render(request, "results/tastes.html", context)
