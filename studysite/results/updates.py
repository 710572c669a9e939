"""What a page that updates itself asks of the server. `static/live.js` is the other side."""

from django.http import HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from studysite.accounts.access import SignedIn
from studysite.participation.phases import phase_of
from studysite.results.computing import progress_of
from studysite.studies.access import own_study
from studysite.studies.models import Study


@never_cache
def pulse(request: SignedIn, slug: str) -> HttpResponse:
    """A few values that change whenever a study's pages would. It computes no results."""
    study = own_study(request, slug)
    facts = (
        progress_of(study).stamp,
        phase_of(study).word,
        study.events.count(),
        study.were_tests_seen,
    )
    return JsonResponse({"pulse": facts})


def notice_of_unseen_tests(request: SignedIn, study: Study) -> HttpResponse | None:
    """In place of a page that fetches itself, a link to results whose tests nobody has seen.

    Seeing them decides which tests of a later wave are primary, so a person has to ask for them.
    """
    if "Page-Update" in request.headers and study.revealed and not study.were_tests_seen:
        context = {"study": study, "address": request.get_full_path()}
        return render(request, "results/unseen.html", context, status=409)
    return None
