"""The pages where admins bring methods of their own."""

import secrets
from collections.abc import Callable
from pathlib import Path

from django import forms
from django.core.files.storage import default_storage
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, render

from cropping.common.errors import InputError
from cropping.geometry.boxes import Box
from cropping.onnx_models import rehearsal
from studysite.accounts.access import admin_only
from studysite.accounts.actions import Done, once
from studysite.core import files
from studysite.core.troubles import in_plain_words
from studysite.crops import box_files, imports, matching, own_methods, own_models
from studysite.crops.forms import (
    BoxesForm,
    DatasetForm,
    MethodForm,
    OnnxForm,
    PeopleForm,
    WeightsForm,
)
from studysite.crops.models import DatasetUpload
from studysite.imagesets.importing import image_set_named
from studysite.imagesets.models import ImageSet, Member
from studysite.work.models import PENDING
from studysite.work.reconciler import send_soon

_FAULTS_SHOWN = 10


@admin_only
@once
def boxes(request: HttpRequest) -> HttpResponse:
    form = BoxesForm(with_kept_upload(request) or None)

    def match() -> matching.Matches:
        content, sets = kept_upload(form.cleaned_data["stored"]), form.cleaned_data["image_sets"]
        return matching.match_boxes(content, form.convention(), list(sets))

    return _check_then_confirm(request, form, "Import boxes", match)


@admin_only
@once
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
    """Shows what an import would do, and stores it once exactly that has been confirmed."""
    context: dict[str, object] = {"form": form, "heading": heading}
    try:
        if form.is_valid():
            matches, data = match(), form.cleaned_data
            plan = imports.plan_import(data["name"], matches, data["aspect"], data["afresh"])
            effects = list(plan.effects()) if matches.crops else []
            # Only what was just looked at can be confirmed.
            sets = [image_set.pk for image_set in matches.image_sets]
            seen = repr((matches.origin, data.get("stored"), sets, effects))
            if request.POST.get("confirm") == seen:
                imports.save_import(plan, data["title"], data["description"])
                if data.get("stored"):
                    drop_kept_upload(data["stored"])
                return Done(request, f"Imported. {' '.join(effects)}", "method", plan.name)
            examples = example_rows(matches)
            context |= {"matches": matches, "examples": examples, "seen": seen}
            context |= {"effects": effects, "missing": plan.missing()}
    except InputError as error:
        form.add_error(None, in_plain_words(error))
    return render(request, "crops/import.html", context)


@admin_only
@once
def model(request: HttpRequest) -> HttpResponse:
    """Shows a model's boxes on a few photos, and stores it once exactly that has been confirmed."""
    form = OnnxForm(with_kept_upload(request, rehearsal.check_size) or None)
    context: dict[str, object] = {"form": form, "heading": "Import an ONNX model"}
    try:
        if form.is_valid():
            data, stated = form.cleaned_data, form.convention()
            sets = list(ImageSet.objects.filter(holds_crops=False))
            if not Member.objects.filter(image_set__in=sets).exists():
                raise InputError("add an image set first, so that you can check the model's boxes")
            with files.scratch_folder() as folder:
                (folder / "model.onnx").write_bytes(kept_upload(data["stored"]))
                plan = own_models.try_model(data["name"], folder / "model.onnx", stated, sets)
                seen = repr((data["stored"], plan.rehearsal.convention, plan.effects()))
                if request.POST.get("confirm") == seen:
                    version = plan.save(data["title"], data["description"])
                    drop_kept_upload(data["stored"])
                    return Done(
                        request, own_methods.ready_for_studies(version), "method", plan.name
                    )
            matches = plan.matches()
            context |= {"matches": matches, "examples": example_rows(matches), "seen": seen}
            context |= {"effects": [plan.effects()]}
    except InputError as error:
        form.add_error(None, in_plain_words(error))
    return render(request, "crops/import_model.html", context)


def with_kept_upload(
    request: HttpRequest, check_size: Callable[[int], None] = box_files.check_size
) -> QueryDict:
    """The form's data. Any file is kept, as `stored`, so that another convention can be tried."""
    data = request.POST.copy()
    if file := request.FILES.get("file"):
        check_size(file.size or 0)
        data["stored"] = secrets.token_hex(16)
        default_storage.save(f"{files.PREVIEWED_IMPORTS}/{data['stored']}", file)
    return data


def kept_upload(stored: str) -> bytes:
    if not stored or not default_storage.exists(f"{files.PREVIEWED_IMPORTS}/{stored}"):
        raise InputError("choose a file")
    return files.read(f"{files.PREVIEWED_IMPORTS}/{stored}")


def drop_kept_upload(stored: str) -> None:
    default_storage.delete(f"{files.PREVIEWED_IMPORTS}/{stored}")


def example_rows(matches: matching.Matches) -> list[dict[str, object]]:
    """The matches' examples, as the page of a preview shows them."""
    return [
        {
            "member": member,
            "photo": member.photo,
            "shape": shape,
            "box" if isinstance(crop, Box) else "image": crop,
        }
        for member, crop, shape in matches.examples()
    ]


@admin_only
@once
def weights(request: HttpRequest) -> HttpResponse:
    form = WeightsForm(request.POST or None, request.FILES or None)

    def save() -> HttpResponse:
        data = form.cleaned_data
        with files.scratch_folder() as folder:
            path = folder / "weights.safetensors"
            path.write_bytes(data["file"].read(own_methods.MAX_WEIGHTS_BYTES + 1))
            try:
                version = own_methods.add_weights(data["name"], path, data["title"])
            except InputError as error:
                raise InputError(
                    str(error).replace(str(path), Path(data["file"].name).name)
                ) from error
        return Done(request, own_methods.ready_for_studies(version), "method", version.name)

    return _save_or_show(request, form, "Import weights", save)


@admin_only
@once
def people(request: HttpRequest) -> HttpResponse:
    form = PeopleForm(request.POST or None, request.FILES or None)

    def save() -> HttpResponse:
        file, sets = form.cleaned_data["file"], list(form.cleaned_data["image_sets"])
        box_files.check_size(file.size)
        outcome, faults = imports.import_people(file.read(), sets)
        if faults:
            outcome += f" Left out: {'; '.join(faults[:_FAULTS_SHOWN])} ({len(faults):,} in all)."
        return Done(request, outcome, "methods")

    return _save_or_show(request, form, "Give boxes of people", save)


@admin_only
@once
def dataset(request: HttpRequest) -> HttpResponse:
    form = DatasetForm(request.POST or None, request.FILES or None)

    def save() -> HttpResponse:
        data = form.cleaned_data
        image_set = image_set_named(data["name"])
        stored = files.keep_upload(data["file"])
        DatasetUpload.objects.create(image_set=image_set, file=stored, split=data["split"])
        send_soon()
        return Done(request, "The dataset was uploaded.", "image-set", image_set.pk)

    return _save_or_show(request, form, "Import a dataset with its human crops", save)


def _save_or_show(
    request: HttpRequest, form: forms.Form, heading: str, save: Callable[[], HttpResponse]
) -> HttpResponse:
    try:
        if form.is_valid():
            return save()
    except InputError as error:
        form.add_error(None, in_plain_words(error))
    return render(request, "form.html", {"form": form, "heading": heading, "button": "Import"})
