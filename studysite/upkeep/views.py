"""The pages that correct and delete. Deleting what is already gone is no error."""

import hashlib

from django import forms
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render, resolve_url
from django.views.decorators.http import require_POST

from cropping.common.errors import InputError
from studysite.accounts.access import SignedIn, admin_only
from studysite.accounts.actions import Done, once
from studysite.crops.models import Method
from studysite.imagesets.importing import store_upload
from studysite.imagesets.models import ImageSet, Member
from studysite.studies.access import own_study
from studysite.studies.models import Study
from studysite.upkeep import methods, sets, studies
from studysite.upkeep.clearing import clear_away_if_little
from studysite.upkeep.deletions import Deletion


class SetNameForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="Opened studies keep the name that they had.")


class ReplacementForm(forms.Form):
    file = forms.FileField(label="The corrected image")


class DescriptionForm(forms.Form):
    name = forms.CharField(max_length=40, help_text="For study files and vote tables.")
    title = forms.CharField(max_length=methods.MAX_TITLE, help_text="For figures and tables.")
    description = forms.CharField(
        widget=forms.Textarea({"rows": 4}),
        help_text="What it is and was trained on. Opened studies keep all three as they were.",
    )


def _ask_first(request: SignedIn, deletion: Deletion, back: str, onward: str) -> HttpResponse:
    """Asks to confirm a deletion, and carries it out if what would go is still what was shown."""
    seen = hashlib.sha256(repr((deletion.subject, deletion.effects)).encode()).hexdigest()
    if request.method == "POST" and request.POST.get("seen", seen) == seen:
        outcome = deletion.carry_out()
        if not clear_away_if_little(request.user):
            outcome += " A worker is clearing away its rows and files."
        return Done(request, outcome, onward)
    context = {"deletion": deletion, "heading": deletion.question, "seen": seen, "back": back}
    return render(request, "upkeep/confirm.html", context)


def _form_page(
    request: HttpRequest, form: forms.Form, heading: str, **more: object
) -> HttpResponse:
    return render(
        request, "form.html", {"form": form, "heading": heading, "button": "Save", **more}
    )


@admin_only
def rename_set(request: HttpRequest, pk: int) -> HttpResponse:
    image_set = get_object_or_404(ImageSet, pk=pk)
    form = SetNameForm(request.POST or None, initial={"name": image_set.name})
    if form.is_valid():
        return Done(request, sets.rename_set(image_set, form.cleaned_data["name"]), "image-set", pk)
    return _form_page(request, form, f"Rename {image_set}")


@admin_only
@once
def delete_set(request: SignedIn, pk: int) -> HttpResponse:
    if not (image_set := ImageSet.objects.filter(pk=pk).first()):
        return Done(request, "That set is already deleted.", "image-sets")
    back = resolve_url("image-set", pk)
    return _ask_first(request, sets.set_deletion(image_set), back, "image-sets")


@admin_only
@require_POST
def clear_left_out(request: HttpRequest, pk: int) -> HttpResponse:
    clearing = sets.left_out_clearing(get_object_or_404(ImageSet, pk=pk))
    return Done(request, clearing.carry_out(), "image-set", pk)


@admin_only
def remove_photo(request: SignedIn, pk: int, number: int) -> HttpResponse:
    if not (member := Member.objects.filter(image_set=pk, pk=number).first()):
        return Done(request, "That photo has already been removed or replaced.", "image-set", pk)
    sheet = resolve_url("image-set", pk)
    return _ask_first(request, sets.photo_removal(member.image_set, [member]), sheet, sheet)


@admin_only
@once
def replace_photo(request: HttpRequest, pk: int, number: int) -> HttpResponse:
    members = Member.objects.filter(image_set=pk, pk=number)
    if not (member := members.first()):
        return Done(request, "That photo has already been removed or replaced.", "image-set", pk)
    form = ReplacementForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        store_upload(member.image_set, member.name, form.cleaned_data["file"], replaces=True)
        return Done(request, f"{member.name} is replaced once the file is read.", "image-set", pk)
    effects = list(sets.losses(members))
    return _form_page(request, form, f"Replace {member.name}", effects=effects, button="Replace")


@admin_only
@once
def describe_method(request: HttpRequest, name: str) -> HttpResponse:
    method = methods.own_method(name)
    assert method.current
    card = method.current.card
    as_it_is = {"name": method.name, "title": card.title, "description": card.training}
    form = DescriptionForm(request.POST or None, initial=as_it_is)
    if form.is_valid():
        outcome = methods.describe_method(method, **form.cleaned_data)
        method.refresh_from_db()
        return Done(request, outcome, "method", method.name)
    return _form_page(request, form, f"Rename or describe {method}")


@admin_only
@require_POST
def change_method(request: HttpRequest, name: str) -> HttpResponse:
    method, version = methods.own_method(name), request.POST.get("version", "")
    if version.isdecimal():
        outcome = methods.use_version(method, int(version))
    elif request.POST.get("retired") in ("yes", "no"):
        outcome = methods.set_retired(method, request.POST["retired"] == "yes")
    else:
        raise InputError("that names no change")
    return Done(request, outcome, "method", method.name)


@admin_only
@once
def delete_method(request: SignedIn, name: str) -> HttpResponse:
    if not (method := Method.objects.filter(name=name).first()):
        return Done(request, f"No method that you brought is named {name} now.", "methods")
    back = resolve_url("method", name)
    return _ask_first(request, methods.method_deletion(method), back, "methods")


@require_POST
def archive_study(request: SignedIn, slug: str) -> HttpResponse:
    is_archived = request.POST.get("archived") == "yes"
    outcome = studies.set_archived(own_study(request, slug), is_archived, request.user)
    return Done(request, outcome, "study", slug)


@once
def delete_study(request: SignedIn, slug: str) -> HttpResponse:
    if not Study.objects.filter(slug=slug).exists():
        return Done(request, f"The study {slug} is already deleted.", "studies")
    study = own_study(request, slug)
    if study.visits.exists() and not request.user.is_staff and study.owner != request.user:
        raise PermissionDenied
    return _ask_first(request, studies.study_deletion(study), resolve_url("study", slug), "studies")
