"""The researcher's pages for making and running a study."""

import secrets
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import Count, Q
from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_POST

from cropping.common.errors import InputError
from studysite.accounts.access import SignedIn
from studysite.accounts.actions import Done, once
from studysite.core.addresses import public_url
from studysite.imagesets.models import ImageSet, Upload
from studysite.participation import closing
from studysite.participation.models import Invitation
from studysite.participation.standings import standings, tally
from studysite.stats.wording import counted, listed
from studysite.studies import lifecycle, study_files
from studysite.studies.access import own_study
from studysite.studies.cloning import clone_settings, newer_methods
from studysite.studies.forms import CodesForm, SharingForm, StudyForm
from studysite.studies.models import Study
from studysite.studies.models.study import DRAFT, PROLIFIC, SONA
from studysite.studies.sampling import check_is_draft, prepare
from studysite.study_pages.planner_form import PlanForm
from studysite.work.models import CANCELLED, DONE, PENDING, Worker

_PLACEHOLDERS = {
    PROLIFIC: "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}"
    "&SESSION_ID={{%SESSION_ID%}}",
    SONA: "?survey_code=%SURVEY_CODE%",
}
_MAX_INVITATIONS = 5000


def studies(request: SignedIn) -> HttpResponse:
    filled = Count("places", filter=Q(places__filled_by__isnull=False))
    found = Study.objects.visible_to(request.user).annotate(filled=filled).order_by("-pk")
    has_photos = ImageSet.objects.filter(members__isnull=False).exists()
    context = {
        "studies": found.filter(archived="archived" in request.GET),
        "archived": found.filter(archived=True).count(),
        "has_photos": has_photos,
    }
    return render(request, "studies/list.html", context)


@once
def edit(request: SignedIn, slug: str | None = None) -> HttpResponse:
    study = own_study(request, slug) if slug else Study(owner=request.user)
    if slug:
        check_is_draft(study)
    initial = {} if slug or request.POST else _starting_point(request)
    form = StudyForm(request.POST or None, instance=study, initial=initial, user=request.user)
    planner = PlanForm(request.POST or None, user=request.user)
    context: dict[str, Any] = {"form": form, "planner": planner, "presets": study_files.presets()}
    if "plan" in request.POST:
        try:
            context["plan"] = planner.plan(form)
        except InputError as error:
            context["plan_problem"] = error
        if request.POST["plan"] == "alone":
            return render(request, "studies/plan.html", context)
    elif form.is_valid():
        return Done(request, "The draft was saved.", "study", form.save_draft().slug)
    return render(request, "studies/edit.html", context)


def _starting_point(request: SignedIn) -> dict[str, Any]:
    if slug := request.GET.get("clone"):
        original = own_study(request, slug)
        return study_files.form_values(clone_settings(original)) | {"clone_of": original.pk}
    preset = study_files.preset_settings(request.GET.get("preset", "recommended"))
    return study_files.form_values(preset)


def overview(request: SignedIn, slug: str) -> HttpResponse:
    study = own_study(request, slug)
    context = {
        "study": study,
        "link": public_url(request, reverse("enter", args=[slug]))
        + _PLACEHOLDERS.get(study.recruitment, ""),
        "readiness": lifecycle.readiness(study),
        "newer_methods": newer_methods(study),
        "tally": tally(standings(study)),
        "under_way": closing.count_under_way(study),
        "cancelled_uploads": Upload.objects.filter(image_set__study=study, state=CANCELLED).count(),
        "stalled_looks": study.taken_looks.exclude(state__in=[PENDING, DONE]),
        "has_worker": Worker.objects.alive().exists(),
        "events": study.events.reverse()[:50],
        "settings": study_files.settings_of(study),
    }
    return render(request, "studies/overview.html", context)


@require_POST
def act(request: SignedIn, slug: str) -> HttpResponse:
    """Each action names the state that it wants, and is answered with the state that there is."""
    study, user = own_study(request, slug), request.user
    match request.POST.get("action"):
        case "open":
            lifecycle.open_study(study, user)
        case "pause" | "resume" as action:
            lifecycle.set_paused(study, action == "pause", user)
        case "leave-out":
            Study.objects.filter(pk=study.pk, state=DRAFT).update(leave_out_missing=True)
            prepare(own_study(request, slug))
            return Done(request, "Photos that lack a crop are left out.", "study", slug)
        case "refresh":
            prepare(study)
            return Done(request, "The draft has today's photos and methods.", "study", slug)
        case "close" | "stop" as action:
            said = closing.close_study(study, user, stop=action == "stop")
            return Done(request, said, "study", slug)
        case "reveal":
            closing.lift_hold(study, user)
            return Done(request, "The tests are no longer held back.", "results", slug)
        case "invite":
            return _invite(request, study)
        case _:
            raise Http404
    return Done(request, f"The study is {own_study(request, slug).state}.", "study", slug)


@once
def _invite(request: SignedIn, study: Study) -> HttpResponse:
    count = request.POST.get("count", "")
    if not count.isdecimal() or not 0 < int(count) <= _MAX_INVITATIONS:
        raise InputError(f"make from 1 to {_MAX_INVITATIONS:,} links at a time")
    Invitation.objects.bulk_create(
        Invitation(study=study, token=secrets.token_hex(16)) for _ in range(int(count))
    )
    return Done(request, f"Made {counted(int(count), 'new link')}.", "study", study.slug)


def share(request: SignedIn, slug: str) -> HttpResponse:
    study = own_study(request, slug)
    if not request.user.is_staff and study.owner != request.user:
        raise PermissionDenied
    form = SharingForm(request.POST if request.method == "POST" else None, instance=study)
    if form.is_valid():
        study.collaborators.set(form.cleaned_data["collaborators"])
        names = listed(sorted(map(str, form.cleaned_data["collaborators"]))) or "nobody"
        return Done(request, f"The study is shared with {names}.", "study", slug)
    return render(
        request, "form.html", {"form": form, "heading": f"Share {slug}", "button": "Save"}
    )


def codes(request: SignedIn, slug: str) -> HttpResponse:
    study = own_study(request, slug)
    form = CodesForm(request.POST or None, instance=study)
    if form.is_valid():
        if form.has_changed():
            study.save(update_fields=form.changed_data)
            study.log("The contact or the recruitment codes were changed.", request.user)
        return Done(request, "The contact and the codes are saved.", "study", slug)
    return render(
        request,
        "form.html",
        {"form": form, "heading": f"Contact and codes of {slug}", "button": "Save"},
    )
