"""The pages that show what a set's photos are, and that bring in tags and people."""

import hashlib
import secrets

from django import forms
from django.core.files.storage import default_storage
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render, resolve_url
from django.views.decorators.http import require_POST

from cropping.common.errors import InputError
from cropping.methods.people import missing_detector
from studysite.accounts.access import admin_only
from studysite.accounts.actions import Done, once
from studysite.contents import people, tag_files, tagging
from studysite.contents.tags import Tags, counts_by_tag, stored_tags
from studysite.core import files
from studysite.core.troubles import in_plain_words
from studysite.crops.detector import has_detector
from studysite.imagesets.models import ImageSet, Photo
from studysite.stats.estimation.photo_wording import DETECTOR_CAVEAT
from studysite.stats.wording import counted
from studysite.work.models import PENDING, Worker

_PHOTOS_A_PAGE = 24


class TagsForm(forms.Form):
    file = forms.FileField(
        required=False,
        help_text="A CSV like image,scene,skin_tone with a value in each cell, or like image,tags"
        " with any number of words in each.",
    )
    stored = forms.RegexField(r"^[0-9a-f]{32}$", required=False, widget=forms.HiddenInput)


def contents(request: HttpRequest, pk: int) -> HttpResponse:
    image_set = _set_of_photos(pk)
    members = image_set.members.select_related("photo").order_by("name")
    page = Paginator(members, _PHOTOS_A_PAGE).get_page(request.GET.get("page"))
    shown = people.people_in(Photo.objects.filter(pk__in=[member.photo_id for member in page]))
    tags = stored_tags(image_set.photo_tags.all())
    unfinished = people.unfinished_detections(image_set)
    photos = []
    for member in page:
        own, its_tags = shown.get(member.photo_id), tags.get(member.photo_id, Tags())
        photos.append((member, own, own and own.main_person(member.photo.size), its_tags.labels))
    context = {
        "heading": f"Tags and people of {image_set}",
        "image_set": image_set,
        "page": page,
        "photos": photos,
        "tags": list(counts_by_tag(tags, {*members.values_list("photo", flat=True)}).items()),
        "census": people.census(image_set),
        "caveat": DETECTOR_CAVEAT,
        "waiting": unfinished.filter(state=PENDING).count(),
        "given_up": unfinished.exclude(state=PENDING).order_by("pk").first(),
        "no_detector": "" if has_detector() else in_plain_words(missing_detector()),
        "has_worker": Worker.objects.listening().exists(),
    }
    return render(request, "contents/contents.html", context)


@admin_only
@once
def import_tags(request: HttpRequest, pk: int) -> HttpResponse:
    """Shows what a file would do, and stores it once exactly that has been confirmed."""
    image_set, data = _set_of_photos(pk), request.POST.copy()
    if file := request.FILES.get("file"):
        tag_files.check_size(file.size or 0)
        data["stored"] = secrets.token_hex(16)
        files.write(f"{files.PREVIEWED_IMPORTS}/{data['stored']}", file.read())
    form = TagsForm(data if request.method == "POST" else None)
    context = {"form": form, "heading": f"Import tags of {image_set}", "image_set": image_set}
    try:
        if form.is_valid():
            stored = f"{files.PREVIEWED_IMPORTS}/{form.cleaned_data['stored']}"
            if not form.cleaned_data["stored"] or not default_storage.exists(stored):
                raise InputError("choose a file")
            plan = tagging.plan_import(files.read(stored), image_set)
            seen = _hash(stored, plan.additions, plan.losses, plan.faults)
            if request.POST.get("confirm") == seen:
                outcome = plan.carry_out()
                default_storage.delete(stored)
                return Done(request, outcome, "contents", pk)
            context |= {"plan": plan, "seen": seen}
    except InputError as error:
        form.add_error(None, in_plain_words(error))
    return render(request, "contents/import_tags.html", context)


@admin_only
@once
def clear_tags(request: HttpRequest, pk: int) -> HttpResponse:
    """Says what would go, and clears it if that is still what was shown."""
    image_set = _set_of_photos(pk)
    try:
        clearing = tagging.plan_clearing(image_set, request.GET.getlist("tag"))
    except InputError as error:
        return Done(request, f"There is nothing to clear: {error}.", "contents", pk)
    seen = _hash(clearing.effects)
    if request.POST.get("seen") == seen:
        return Done(request, clearing.carry_out(), "contents", pk)
    context = {
        "heading": f"Clear {counted(len(clearing.names), 'tag')} of {image_set}?",
        "deletion": clearing,
        "seen": seen,
        "back": resolve_url("contents", pk),
    }
    return render(request, "upkeep/confirm.html", context)


@admin_only
@require_POST
def find_people(request: HttpRequest, pk: int) -> HttpResponse:
    count = people.request_detections(_set_of_photos(pk))
    return Done(request, f"The detector will look at {counted(count, 'photo')}.", "contents", pk)


def _set_of_photos(pk: int) -> ImageSet:
    return get_object_or_404(ImageSet, pk=pk, holds_crops=False)


def _hash(*shown: object) -> str:
    return hashlib.sha256(repr(shown).encode()).hexdigest()
