"""The page of each stimulus's crops and answers."""

from typing import NamedTuple

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

from studysite.accounts.access import SignedIn
from studysite.results import gallery_rows
from studysite.results.current import results_to_show
from studysite.results.gallery_tasks import GALLERIES
from studysite.results.updates import notice_of_unseen_tests
from studysite.stats.tables.table import GROUP
from studysite.studies.access import own_study
from studysite.studies.drafts import check_is_prepared
from studysite.studies.models import Study

_ROWS_A_PAGE = 20


class Filter(NamedTuple):
    label: str
    values: list[str]
    chosen: str  # empty for all


def photos(request: SignedIn, slug: str) -> HttpResponse:
    study = own_study(request, slug)
    if notice := notice_of_unseen_tests(request, study):
        return notice
    check_is_prepared(study)
    orders, filters = gallery_rows.orders(study), filters_of(request, study)
    order = request.GET.get("order", "")
    if not any(order in labels for labels in orders.values()):
        order = gallery_rows.DISAGREEMENT
    showing = results_to_show(study)
    ticked = list(dict.fromkeys(filter(None, request.GET.getlist("photo"))))
    context = {
        "study": study,
        "showing": showing,
        "orders": orders,
        "order": order,
        "filters": filters,
        "ticked": ticked,
    }
    on_page: set[str] = set()
    if results := showing.results:
        chosen = {key: filtered.chosen for key, filtered in filters.items()}
        counts = results.by_photo.of_group(chosen.get(GROUP, ""))
        stimuli = gallery_rows.stimuli_of(study, results.by_photo, chosen)
        stimuli = gallery_rows.ordered(study, counts, stimuli, order)
        page = Paginator(stimuli, _ROWS_A_PAGE).get_page(request.GET.get("page"))
        rows = gallery_rows.rows(study, counts, list(page))
        context |= {"analysis": results.analysis, "page": page, "rows": rows}
        on_page = {row.key for row in rows}
    # The page's one form carries the figure's choice through every page and filter.
    context["carried"] = [
        *(("photo", key) for key in ticked if key not in on_page),
        *((key, value) for key in ("show", "width") for value in request.GET.getlist(key)),
    ]
    return render(request, GALLERIES[study.task.name].template, context)


def filters_of(request: SignedIn, study: Study) -> dict[str, Filter]:
    """A filter for each of shape, group and wave that the study has several of."""
    return {
        key: Filter(label, values, request.GET[key] if request.GET.get(key) in values else "")
        for key, (label, values) in gallery_rows.offered_filters(study).items()
    }
