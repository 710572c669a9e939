"""The page that previews the figure of examples, and its downloads."""

from itertools import zip_longest
from typing import Any

from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from cropping.common.errors import InputError
from studysite.accounts.access import SignedIn
from studysite.results.current import results_of, results_to_show
from studysite.results.examples.choice import MOST_METHODS, MOST_ROWS, RULES, read_choice
from studysite.results.examples.figure import DOWNLOADS, figure_of
from studysite.results.gallery_views import filters_of
from studysite.results.sending import attachment, with_token
from studysite.results.updates import notice_of_unseen_tests
from studysite.stats.wording import listed
from studysite.studies.access import own_study


def examples(request: SignedIn, slug: str) -> HttpResponse:
    study = own_study(request, slug)
    if notice := notice_of_unseen_tests(request, study):
        return notice
    choice, showing = read_choice(study, request.GET), results_to_show(study)
    columns = range(min(len(study.titles), MOST_METHODS))
    context: dict[str, Any] = {
        "study": study,
        "showing": showing,
        "choice": choice,
        "rules": RULES,
        "most_rows": MOST_ROWS,
        "filters": filters_of(request, study),
        "columns": [name for _, name in zip_longest(columns, choice.shown)],
    }
    if results := showing.results:
        context["analysis"] = results.analysis
        try:
            context["figure"] = figure_of(study, results.by_photo, choice)
        except InputError as error:
            context["problem"] = str(error)
    return render(request, "results/examples.html", context)


@never_cache
def preview(request: SignedIn, slug: str) -> HttpResponse:
    """The figure of the results that its page shows, which for a large study are a snapshot."""
    study = own_study(request, slug)
    choice = read_choice(study, request.GET)
    results = results_to_show(study).results or results_of(study)
    return HttpResponse(figure_of(study, results.by_photo, choice).preview(), "image/png")


@with_token
def download(request: SignedIn, slug: str, kind: str) -> HttpResponseBase:
    study = own_study(request, slug)
    if kind not in DOWNLOADS:
        raise InputError(f"the figure of examples comes as {listed(DOWNLOADS)}")
    choice = read_choice(study, request.GET)
    figure = figure_of(study, results_of(study).by_photo, choice)
    return attachment(f"{choice.name}.{kind}", figure.download(kind))
