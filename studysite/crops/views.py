"""The pages of the methods, and of a set with its crops."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from cropping.geometry.candidates import parse_aspect
from studysite.accounts.access import admin_only
from studysite.accounts.actions import Done
from studysite.core import files
from studysite.crops import catalogue
from studysite.crops.detector import check_people_are_known
from studysite.crops.holdings import holdings, versions_of
from studysite.crops.models import BACKGROUND, COMPUTED, Crop
from studysite.crops.requesting import crops_of, photo_batches, request_crops
from studysite.crops.shapes import are_alike
from studysite.imagesets.models import ImageSet
from studysite.work.models import CANCELLED, DONE, GIVEN_UP, PENDING, Worker

_PHOTOS_A_PAGE, _REJECTIONS_SHOWN = 20, 1000


def methods(request: HttpRequest) -> HttpResponse:
    listing = catalogue.listing()
    context = {
        "methods": listing.versions.values(),
        "unavailable": listing.unavailable,
        "retired": catalogue.retired_names(),
    }
    return render(request, "crops/methods.html", context)


def method(request: HttpRequest, name: str) -> HttpResponse:
    version = catalogue.look_up(name, or_retired=True)
    context = {
        "name": catalogue.name_today(version),
        "method": version,
        "holdings": holdings(version),
        "versions": versions_of(version),
    }
    return render(request, "crops/method.html", context)


def sheet(request: HttpRequest, pk: int) -> HttpResponse:
    """Each photo of a set, with its reference crops and each method's box and crop."""
    image_set = get_object_or_404(ImageSet, pk=pk)
    names = request.GET.getlist("method") or list(catalogue.DEFAULT_METHODS[:-1])
    listing = catalogue.listing([] if image_set.holds_crops else names, or_retired=True)
    shown = list(listing.versions.values())
    aspect = _aspect(request.GET)
    members = image_set.members.select_related("photo").order_by("name")
    page = Paginator(members, _PHOTOS_A_PAGE).get_page(request.GET.get("page"))
    crops = crops_of([method for method in shown if method.pk], aspect)
    on_page = crops.filter(photo__in=[member.photo_id for member in page])
    crop_of = {(crop.photo_id, crop.method_id): crop for crop in on_page}
    references = image_set.references.filter(photo__in=[member.photo_id for member in page])
    reference_of = {
        reference.photo_id: reference
        for reference in references.select_related("source")
        if are_alike(reference.aspect, aspect)
    }
    in_set = crops.filter(photo__members__image_set=image_set, method__kind=COMPUTED)
    states = dict(in_set.values_list("state").annotate(Count("pk")))
    wanted = page.paginator.count * len([method for method in shown if method.kind == COMPUTED])
    unread = (image_set.uploads, image_set.dataset_uploads)
    context = {
        "image_set": image_set,
        "page": page,
        "rows": [
            (
                member,
                reference_of.get(member.photo_id),
                [(method, crop_of.get((member.photo_id, method.pk))) for method in shown],
            )
            for member in page
        ],
        "names": catalogue.method_names(),
        "chosen": [method.name for method in shown],
        "unavailable": listing.unavailable,
        "reading": sum(rows.filter(state=PENDING).count() for rows in unread),
        "unreadable": [
            row for rows in unread for row in rows.exclude(state=PENDING)[:_REJECTIONS_SHOWN]
        ],
        "delay": _delay(image_set.uploads.all(), image_set.dataset_uploads.all(), in_set),
        "aspect": aspect,
        "cancelled": states.get(CANCELLED, 0),
        "rejections": image_set.rejections.order_by("name")[:_REJECTIONS_SHOWN],
        "remarks": image_set.remarks.order_by("name")[:_REJECTIONS_SHOWN],
        "wanted": wanted,
        "done": states.get(DONE, 0),
        "pending": states.get(PENDING, 0),
        "unasked": wanted - sum(states.get(state, 0) for state in (DONE, PENDING, *GIVEN_UP)),
        "has_worker": Worker.objects.listening().exists(),
    }
    return render(request, "crops/sheet.html", context)


@admin_only
@require_POST
def compute(request: HttpRequest, pk: int) -> HttpResponse:
    """Asks for the crops that a set's sheet lacks."""
    photos = get_object_or_404(ImageSet, pk=pk).members.values_list("photo", flat=True)
    versions = [catalogue.current(name) for name in request.POST.getlist("method")]
    aspect = _aspect(request.POST)
    check_people_are_known(versions, photos, [aspect])
    for batch in photo_batches(photos, versions):
        request_crops(batch, versions, aspect, priority=BACKGROUND)
    query = {"method": [version.name for version in versions], "aspect": aspect}
    page = reverse("image-set", args=[pk], query=query)
    return Done(request, "The missing crops were asked for.", page)


def _aspect(data: QueryDict) -> str:
    aspect = data.get("aspect", "")[:20]
    parse_aspect(aspect or None)
    return aspect


def _delay(*awaited: QuerySet[Any]) -> str:
    """Why some of this work has to wait, if it does."""
    causes = (rows.filter(state=PENDING).exclude(error="").first() for rows in awaited)
    return next((row.error for row in causes if row), "")


def heat_map(request: HttpRequest, pk: int) -> HttpResponse:
    return files.image_response(
        get_object_or_404(Crop.objects.exclude(heat_map=""), pk=pk).heat_map
    )
