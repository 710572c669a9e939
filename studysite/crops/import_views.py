"""The pages where admins bring methods of their own."""

import secrets
from collections.abc import Callable
from pathlib import Path

from django import forms
from django.contrib import messages
from django.core.files.storage import default_storage
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from cropping.boxes import Box
from cropping.errors import InputError
from studysite import files
from studysite.accounts.access import admin_only
from studysite.crops import box_files, catalogue, imports, matching
from studysite.crops.forms import BoxesForm, DatasetForm, MethodForm, PeopleForm, WeightsForm
from studysite.crops.models import DatasetUpload
from studysite.imagesets.importing import image_set_named
from studysite.imagesets.models import ImageSet
from studysite.work.doorbell import ring
from studysite.work.models import PENDING


@admin_only
def boxes(request: HttpRequest) -> HttpResponse:
    data = request.POST.copy()
    if file := request.FILES.get("file"):  # kept, so that another convention can be tried on it
        data["stored"] = secrets.token_hex(16)
        files.write(f"imports/{data['stored']}", file.read(box_files.MAX_BYTES + 1))
    form = BoxesForm(data or None)

    def match() -> matching.Matches:
        stored = f"imports/{form.cleaned_data['stored']}"
        if not form.cleaned_data["stored"] or not default_storage.exists(stored):
            raise InputError("choose a file")
        sets = list(form.cleaned_data["image_sets"])
        return matching.match_boxes(files.read(stored), form.convention(), sets)

    return _check_then_confirm(request, form, "Import boxes", match)


@admin_only
def finished_images(request: HttpRequest, pk: int) -> HttpResponse:
    finished = get_object_or_404(ImageSet, pk=pk, holds_crops=True)
    form = MethodForm(request.POST or None)

    def match() -> matching.Matches:
        if finished.uploads.filter(state=PENDING).exists():
            raise InputError("the images are still being read; try again in a moment")
        return matching.match_images(finished, list(form.cleaned_data["image_sets"]))

    return _check_then_confirm(request, form, f"Make a method of {finished}", match)


def _check_then_confirm(
    request: HttpRequest, form: MethodForm, heading: str, match: Callable[[], matching.Matches]
) -> HttpResponse:
    context: dict[str, object] = {"form": form, "heading": heading}
    try:
        if form.is_valid():
            matches, data = match(), form.cleaned_data
            # Only what was just looked at can be confirmed.
            seen = repr(
                (matches.origin, data.get("stored"), [one.pk for one in matches.image_sets])
            )
            if request.POST.get("confirm") == seen:
                version = imports.save_method(
                    data["name"], matches, data["title"], data["description"]
                )
                if data.get("stored"):
                    default_storage.delete(f"imports/{data['stored']}")
                messages.success(request, f"{version} has crops of {len(matches.crops):,} photos.")
                return redirect("methods")
            examples = [
                {
                    "member": member,
                    "photo": member.photo,
                    "box" if isinstance(crop, Box) else "image": crop,
                }
                for member, crop in matches.examples()
            ]
            context |= {"matches": matches, "examples": examples, "seen": seen}
    except InputError as error:
        form.add_error(None, str(error))
    return render(request, "crops/import.html", context)


@admin_only
def weights(request: HttpRequest) -> HttpResponse:
    form = WeightsForm(request.POST or None, request.FILES or None)

    def save() -> HttpResponse:
        data = form.cleaned_data
        with files.scratch_folder() as folder:
            path = folder / "weights.safetensors"
            path.write_bytes(data["file"].read(catalogue.MAX_WEIGHTS_BYTES + 1))
            try:
                version = catalogue.add_weights(data["name"], path, data["title"])
            except InputError as error:
                raise InputError(
                    str(error).replace(str(path), Path(data["file"].name).name)
                ) from error
        messages.success(request, f"{version} is ready for studies.")
        return redirect("methods")

    return _simple(request, form, "Import weights", save)


@admin_only
def people(request: HttpRequest) -> HttpResponse:
    form = PeopleForm(request.POST or None, request.FILES or None)

    def save() -> HttpResponse:
        content = form.cleaned_data["file"].read(box_files.MAX_BYTES + 1)
        count = imports.import_people(content, list(form.cleaned_data["image_sets"]))
        messages.success(request, f"{count:,} photos have given people.")
        return redirect("methods")

    return _simple(request, form, "Give boxes of people", save)


@admin_only
def dataset(request: HttpRequest) -> HttpResponse:
    form = DatasetForm(request.POST or None, request.FILES or None)

    def save() -> HttpResponse:
        data = form.cleaned_data
        image_set = image_set_named(data["name"])
        stored = default_storage.save(f"uploads/{secrets.token_hex(16)}", data["file"])
        DatasetUpload.objects.create(image_set=image_set, file=stored, split=data["split"])
        ring()
        return redirect("image-set", image_set.pk)

    return _simple(request, form, "Import a dataset with its human crops", save)


def _simple(
    request: HttpRequest, form: forms.Form, heading: str, save: Callable[[], HttpResponse]
) -> HttpResponse:
    try:
        if form.is_valid():
            return save()
    except InputError as error:
        form.add_error(None, str(error))
    return render(request, "form.html", {"form": form, "heading": heading, "button": "Import"})
