"""The page of each photo's crops and answers."""

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

from studysite.accounts.access import SignedIn
from studysite.results import gallery
from studysite.results.current import results_to_show
from studysite.studies.access import own_study
from studysite.studies.drafts import check_is_prepared
from studysite.studies.models.options import TRIAL

_PHOTOS_A_PAGE = 20


def photos(request: SignedIn, slug: str) -> HttpResponse:
    study = own_study(request, slug)
    check_is_prepared(study)
    orders, showing = gallery.orders(study), results_to_show(study)
    order = request.GET["order"] if request.GET.get("order") in orders else gallery.DISAGREEMENT
    context = {"study": study, "showing": showing, "orders": orders, "order": order}
    if results := showing.results:
        stimuli = study.stimuli.filter(role=TRIAL).order_by("name")
        names = list(stimuli.values_list("name", flat=True))
        votes = results.by_photo.of(names, list(study.titles))
        page = Paginator(votes.ranked(order), _PHOTOS_A_PAGE).get_page(request.GET.get("page"))
        rows = gallery.rows(study, votes, list(page))
        context |= {"analysis": results.analysis, "page": page, "rows": rows}
    return render(request, "results/gallery.html", context)
