"""The researcher's pages for making and running a study."""

import secrets
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from cropping.common.errors import InputError
from studysite.accounts.access import SignedIn
from studysite.accounts.actions import Done, once
from studysite.core.addresses import public_url
from studysite.core.batches import write_batches
from studysite.core.troubles import without_paths
from studysite.imagesets.models import ImageSet, Upload
from studysite.participation import closing
from studysite.participation.extending import call_off_wave, can_extend
from studysite.participation.models import Invitation
from studysite.participation.phases import phase_of, phases_of
from studysite.participation.standings import standings, tally
from studysite.stats.wording import counted, listed
from studysite.studies import drafts, lifecycle, study_files
from studysite.studies.access import own_study
from studysite.studies.cloning import newer_methods
from studysite.studies.fingerprints import change_since_plan
from studysite.studies.forms import CodesForm, SharingForm
from studysite.studies.links import links_by_group
from studysite.studies.models import Extension, Preparation, Study
from studysite.studies.models.study import DRAFT, PAUSED
from studysite.studies.readiness import readiness
from studysite.work.models import CANCELLED, DONE, PENDING, Worker

_MAX_INVITATIONS = 5000


def studies(request: SignedIn) -> HttpResponse:
    """Lists the researcher's studies, or the archived ones."""
    visible = Study.objects.visible_to(request.user).order_by("-pk")
    has_photos = ImageSet.objects.filter(members__isnull=False).exists()
    context = {
        "studies": phases_of(list(visible.filter(archived="archived" in request.GET))).items(),
        "archived": visible.filter(archived=True).count(),
        "has_photos": has_photos,
    }
    return render(request, "studies/list.html", context)


def overview(request: SignedIn, slug: str) -> HttpResponse:
    """Shows how far a study is, and the buttons that suit its state."""
    study = own_study(request, slug)
    progress, extension = _progress(study), Extension.objects.filter(study=study).first()
    study.refresh_from_db()  # or the page would miss an opening that has just ended, and stay put
    address, phase = public_url(request, reverse("enter", args=[slug])), phase_of(study)
    links = links_by_group(study, address, study.service.link_query)
    context = {
        "study": study,
        "address": address,
        "links": [(group, link) for group, link in links.items() if group in phase.recruiting],
        **_next_wave(study, extension),
        **progress,
        "newer_methods": newer_methods(study),
        "tally": tally(standings(study)),
        "under_way": closing.count_under_way(study),
        "cancelled_uploads": Upload.objects.filter(image_set__study=study, state=CANCELLED).count(),
        "stalled_looks": study.taken_looks.exclude(state__in=[PENDING, DONE]),
        "has_worker": Worker.objects.listening().exists(),
        "events": study.events.reverse()[:50],
        "settings": study_files.settings_of(study),
    }
    return render(request, "studies/overview.html", context)


def _progress(study: Study) -> dict[str, Any]:
    """The unfinished preparation, or else how ready the photos are and what was last refused."""
    preparation = Preparation.objects.filter(study=study).first()
    if preparation and preparation.state != DONE:
        return {"preparation": preparation}
    # A small draft's refusal was the answer to the button that caused it.
    refusal = preparation.refusal if preparation and not drafts.is_small(study) else ""
    return {
        "readiness": readiness(study),
        "refusal": without_paths(refusal),
        "design_change": change_since_plan(study) if study.state == DRAFT else None,
    }


def _next_wave(study: Study, extension: Extension | None) -> dict[str, Any]:
    """The wave that is being prepared or was refused, and how far it has come."""
    if not extension or extension.number <= study.wave:
        return {"can_extend": can_extend(study)}
    return {
        "can_extend": can_extend(study) and extension.state != PENDING,
        "extension": extension,
        "extension_readiness": readiness(study.as_in_wave(extension.number)),
    }


@require_POST
def act(request: SignedIn, slug: str) -> HttpResponse:
    """Carries out a button of the overview.

    Each names the state that it wants, and is answered with the state that there is.
    """
    study, user = own_study(request, slug), request.user
    if request.POST.get("wave", str(study.wave)) != str(study.wave):
        raise InputError(
            f"wave {study.wave} has opened since you loaded that page; look at it again"
        )
    match request.POST.get("action"):
        case "open":
            drafts.ask_to_open(study, user, request.POST.get("confirmed", "").replace("\0", ""))
            drafts.prepare_if_small(study)
            if not drafts.is_prepared(study):
                return redirect("study", slug)
        case "pause" | "resume" as action:
            lifecycle.set_paused(study, action == "pause", user)
        case "leave-out":
            with transaction.atomic():
                drafts.ask_to_prepare(study)
                Study.objects.filter(pk=study.pk).update(leave_out_missing=True)
            drafts.prepare_if_small(study)
            return Done(request, "Photos that lack a crop are left out.", "study", slug)
        case "refresh":
            drafts.ask_to_prepare(study)
            drafts.prepare_if_small(study)
            if not drafts.is_prepared(study):
                return redirect("study", slug)
            return Done(request, "The draft has today's photos and methods.", "study", slug)
        case "close" | "stop" as action:
            outcome = closing.close_study(study, user, stop=action == "stop")
            return Done(request, outcome, "study", slug)
        case "reveal":
            closing.lift_hold(study, user)
            return Done(request, "The tests are no longer held back.", "results", slug)
        case "call-off":
            call_off_wave(study)
            study = own_study(request, slug)
            return Done(
                request,
                f"The study has {counted(study.wave, 'wave')}, and no other is being prepared.",
                "study",
                slug,
            )
        case "invite":
            return _invite(request, study)
        case _:
            raise Http404
    return Done(request, _in_a_sentence(own_study(request, slug)), "study", slug)


def _in_a_sentence(study: Study) -> str:
    word = phase_of(study).word
    also = ", and paused" if study.state == PAUSED != word else ""
    return f"The study is {word}{also}."


@once
def _invite(request: SignedIn, study: Study) -> HttpResponse:
    count = request.POST.get("count", "")
    if not count.isdecimal() or not 0 < int(count) <= _MAX_INVITATIONS:
        raise InputError(f"make from 1 to {_MAX_INVITATIONS:,} links at a time")
    group = request.POST.get("group", "")
    if group not in study.planned_places:
        raise InputError("the study's groups have changed since you opened that page")
    if group not in phase_of(study).recruiting:
        subject = f"the group {group}" if group else "the study"
        raise InputError(f"{subject} takes nobody new, so no links were made")
    invitations = (
        Invitation(study=study, token=secrets.token_hex(16), group=group) for _ in range(int(count))
    )
    for batch in write_batches(invitations):
        Invitation.objects.bulk_create(batch)
    return Done(request, f"Made {counted(int(count), 'new link')}.", "study", study.slug)


def share(request: SignedIn, slug: str) -> HttpResponse:
    """Lets the owner or an admin choose the study's collaborators."""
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
    """Corrects the contact and the recruitment codes, which opening does not freeze."""
    study = own_study(request, slug)
    form = CodesForm(request.POST or None, instance=study)
    if form.is_valid():
        if form.has_changed():
            form.save_changes()
            study.log("The contact or the recruitment codes were changed.", request.user)
        return Done(request, "The contact and the codes are saved.", "study", slug)
    return render(
        request,
        "form.html",
        {"form": form, "heading": f"Contact and codes of {slug}", "button": "Save"},
    )
