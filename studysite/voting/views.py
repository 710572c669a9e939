"""The participant's pages: plain forms, whose only key is the token in their address."""

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone
from django_ratelimit.core import is_ratelimited

from studysite import files
from studysite.addresses import disguised_address
from studysite.studies import places
from studysite.studies.ballots import Progress, cast, progress_of
from studysite.studies.frozen import design_of, study_at
from studysite.studies.models import Study, Visit
from studysite.studies.models.study import CLOSED, LAB
from studysite.studies.planning import minutes_a_visit
from studysite.studies.rendering import option_file
from studysite.voting import applicants, screens
from studysite.voting.forms import MAX_COMMENT, BackgroundForm, ballot_from, window_from
from studysite.voting.screens import notice, screen

_COOKIE_SECONDS = 365 * 24 * 3600


class SeeOther(HttpResponseRedirect):
    status_code = 303


def enter(request: HttpRequest, slug: str) -> HttpResponse:
    """Only consenting takes a place, so previews and link scanners take none."""
    study = study_at(slug.lower())
    if not study:
        raise Http404
    try:
        who = applicants.applicant(request, study)
        if request.method == "POST" and not (obstacle := _obstacle(request, study)):
            found = places.start_visit(study, who)
        elif (request.POST or who.is_known) and (earlier := places.earlier_visit(study, who)):
            found = earlier
        elif request.method == "POST":
            return notice(request, study, obstacle, 429 if obstacle == screens.TOO_MANY else 200)
        else:
            return _consent(request, study, who)
    except places.NoPlace as refusal:
        return notice(request, study, refusal.args[0])
    response = SeeOther(reverse("visit", args=[study.slug, found.token]))
    cookie = {
        "max_age": _COOKIE_SECONDS,
        "path": "/s/",
        "httponly": True,
        "secure": settings.BEHIND_PROXY,
    }
    response.set_cookie(applicants.COOKIE, who.browser, samesite="Lax", **cookie)
    return response


def _consent(request: HttpRequest, study: Study, who: places.Applicant) -> HttpResponse:
    places.check_welcome(study, who)
    if study.participants:
        places.free_place(study)
    ticket, minutes = applicants.ticket(who, study), minutes_a_visit(study)
    unfinished = _unfinished_in_lab(study, who)
    return screen(request, study, "consent", ticket=ticket, unfinished=unfinished, minutes=minutes)


def _unfinished_in_lab(study: Study, who: places.Applicant) -> Visit | None:
    if study.recruitment != LAB:
        return None
    last = study.visits.filter(browser=who.browser).order_by("pk").last()
    return last if last and not last.completed else None


def _obstacle(request: HttpRequest, study: Study) -> str:
    width, height = window_from(request.POST) or (0, 0)
    if width < study.min_window_width or height < study.min_window_height:
        return screens.SMALL_WINDOW
    address, rate = disguised_address(request), f"{settings.NEW_VISITS_AN_HOUR}/h"
    is_over = is_ratelimited(request, "visits", key=lambda *_: address, rate=rate, increment=True)
    return screens.TOO_MANY if is_over else ""


def declined(request: HttpRequest, slug: str) -> HttpResponse:
    return notice(request, get_object_or_404(Study, slug=slug), screens.DECLINED)


def visit(request: HttpRequest, slug: str, token: str) -> HttpResponse:
    progress = progress_of(slug, token)
    if not progress:
        raise Http404
    if "option" in request.POST:
        return _vote(request, progress)
    design = design_of(progress.study)
    if request.method == "POST":
        _answer(request, progress.visit, design.study)
        return SeeOther(request.path)
    if not progress.has_ended and not progress.has_begun:
        form = BackgroundForm() if design.study.ask_background else None
        return screen(request, design.study, "instructions", form=form)
    if not progress.has_ended and progress.step < len(progress.plan):
        return screens.trial_screen(request, design, progress.plan, progress.step)
    cast(progress, None)  # a visit of nothing but ties has no vote to complete it
    return _ending(request, Visit.objects.select_related("study").get(pk=progress.visit))


def _ending(request: HttpRequest, found: Visit) -> HttpResponse:
    study = found.study
    if not found.completed:
        return notice(request, study, screens.WITHDRAWN if found.erased else CLOSED)
    if study.ask_comments and found.comment is None and study.state != CLOSED:
        return screen(request, study, "comments", most=MAX_COMMENT)
    return screen(request, study, "done", **screens.way_back(study, study.completion_code))


def _vote(request: HttpRequest, progress: Progress) -> HttpResponse:
    ballot, design = ballot_from(request.POST), design_of(progress.study)
    awaits_worst = design.study.best_and_worst and ballot.worst is None
    if awaits_worst and progress.awaits(ballot.step) and len(progress.plan[ballot.step].order) > 2:
        return screens.trial_screen(request, design, progress.plan, ballot.step, best=ballot.best)
    progress = cast(progress, ballot)
    if request.headers.get("Accept") == "application/json":
        receipt = JsonResponse({"step": progress.step, "ended": bool(progress.has_ended)})
        # It is not a page, and building the policy would take a tenth of a vote's time.
        receipt._csp_exempt = True  # type: ignore[attr-defined]
        return receipt
    return SeeOther(request.path)


@transaction.atomic
def _answer(request: HttpRequest, pk: int, study: Study) -> None:
    row = Visit.objects.filter(pk=pk, erased=False)
    if "comment" in request.POST:
        comment = request.POST["comment"].replace("\0", "").strip()[: 2 * MAX_COMMENT]
        row.filter(comment=None).exclude(completed=None).update(comment=comment)
    else:
        form = BackgroundForm(request.POST)
        answers = form.cleaned_data if study.ask_background and form.is_valid() else {}
        row.filter(has_begun=False).update(
            has_begun=True, answers=answers, last_seen=timezone.now()
        )


def withdraw(request: HttpRequest, slug: str, token: str) -> HttpResponse:
    found = get_object_or_404(Visit, study__slug=slug, token=token)
    if request.method != "POST":
        return screen(request, found.study, "withdraw")
    places.erase(found)
    return SeeOther(reverse("visit", args=[slug, token]))


@login_not_required
def option(request: HttpRequest, token: str) -> HttpResponse:
    """From a shared store. Options on the server's own disk never get this far."""
    return files.image_response(option_file(token))
