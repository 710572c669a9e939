"""The way into a visit: consent, declining, and coming back with a code."""

from django.conf import settings
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django_ratelimit.core import is_ratelimited

from studysite.core.addresses import disguised_address
from studysite.participation import admission, applicants, exits, places
from studysite.participation.access import for_participants
from studysite.participation.admission import Applicant
from studysite.participation.forms import window_from
from studysite.participation.models import Visit
from studysite.participation.phases import phase_of
from studysite.participation.resuming import visit_with_code
from studysite.participation.screens import SeeOther, screen
from studysite.participation.turns import in_turn, turn
from studysite.recruitment.base import BadLink, TurnedAway
from studysite.studies.forecast import minutes_a_visit
from studysite.studies.models import Study
from studysite.studies.models.study import OPEN

_WRONG_CODES = "60/h"  # from one address, which a whole classroom may share


@for_participants
def enter(request: HttpRequest, slug: str) -> HttpResponse:
    """Shows the consent page, and starts a visit once it is agreed to.

    Only agreeing takes a place, so previews and link scanners take none.
    """
    with turn(request):
        study = _study(slug)
    if study.service.is_platform and _is_its_researcher(request, study):
        return _test_run(request, study)
    try:
        who = applicants.applicant(request, study)  # it may wait for the service, so not in a turn
    except TurnedAway as refusal:
        return exits.notice(request, study, refusal.reason)
    with turn(request):
        if request.method == "POST":
            return _agree(request, study, who)
        if study.service.shares_computer:
            return _hand_over(request, study, who)
        if who.is_known and (visit := admission.earlier_visit(study, who)):
            return _go_back(request, study, who, visit)
        return _consent(request, study, who)


def _study(slug: str) -> Study:
    return get_object_or_404(Study, slug=slug.lower())


def _is_its_researcher(request: HttpRequest, study: Study) -> bool:
    user = request.user
    return isinstance(user, User) and Study.objects.visible_to(user).filter(pk=study.pk).exists()


def _test_run(request: HttpRequest, study: Study) -> HttpResponse:
    """Sends a researcher who comes by the service's own link to a preview, which takes no place."""
    try:
        who = applicants.applicant(request, study)
        admission.check_group(study, who)
    except BadLink as fault:
        return exits.notice(request, study, fault.reason, fault_of_link=fault.cause)
    except TurnedAway as refusal:
        return exits.notice(request, study, refusal.reason)
    return SeeOther(reverse("test-run", args=[study.slug, applicants.ticket(who, study)]))


def _hand_over(request: HttpRequest, study: Study, who: Applicant) -> HttpResponse:
    """Shows a lab's first page to the next person, who has no way to the last one's visit.

    A visit that has not begun is remembered, so going back from the instructions costs no place.
    """
    visit = admission.earlier_visit(study, who) if who.has_cookie else None
    is_vacant = bool(visit and admission.is_vacant(study, visit))
    if study.state == OPEN and who.group not in study.planned_places:
        response = _ask_for_group(request, study)
    else:
        has_place = bool(visit and is_vacant and visit.place.group == who.group)
        newcomer = Applicant(who.token, group=who.group)
        response = _consent(request, study, newcomer, has_place, is_handover=True)
    if is_vacant:
        applicants.remember(response, who.browser + applicants.VACATED)
    elif who.has_cookie:
        applicants.forget(response)
    return response


def _ask_for_group(request: HttpRequest, study: Study) -> HttpResponse:
    """Offers the groups that still need people."""
    if places.is_full(study):
        return exits.notice(request, study, places.FULL, is_handover=True)
    groups = [row for row in phase_of(study).filling if row.wave == study.wave]
    return screen(request, study, "participation/groups.html", groups=groups, is_handover=True)


def _consent(
    request: HttpRequest, study: Study, who: Applicant, has_place: bool = False, **context: bool
) -> HttpResponse:
    try:
        admission.check_welcome(study, who)
        if study.planned_places[who.group] is not None and not has_place:
            places.free_place(study, who.group)
    except TurnedAway as refusal:
        return exits.notice(request, study, refusal.reason, **context)
    ticket, minutes = applicants.ticket(who, study), minutes_a_visit(study)
    response = screen(
        request, study, "participation/consent.html", 200, ticket=ticket, minutes=minutes, **context
    )
    if study.service.is_platform and not who.has_cookie:
        # If the answer to their consent gets lost, this still shows that the visit is theirs.
        applicants.remember(response, who.browser, seconds=None)
    return response


def _agree(request: HttpRequest, study: Study, who: Applicant) -> HttpResponse:
    width, height = window_from(request.POST) or (0, 0)
    if width < study.min_window_width or height < study.min_window_height:
        return _consent(request, study, who)  # which asks for a larger window
    address, rate = disguised_address(request), f"{settings.NEW_VISITS_AN_HOUR}/h"
    is_over = is_ratelimited(request, "visits", key=lambda *_: address, rate=rate, increment=True)
    if is_over and not admission.earlier_visit(study, who):
        return exits.notice(request, study, exits.TOO_MANY)
    try:
        visit = admission.start_visit(study, who, address)
    except TurnedAway as refusal:
        if study.service.shares_computer and refusal.reason == admission.UNPROVEN:
            return SeeOther(request.path)  # the last person's consent page, sent again
        return exits.notice(request, study, refusal.reason)
    return _into(study, visit, visit.browser if study.service.shares_computer else who.browser)


def _go_back(request: HttpRequest, study: Study, who: Applicant, visit: Visit) -> HttpResponse:
    if admission.would_be_paid_again(study, visit, who):
        return exits.notice(request, study, admission.ELSEWHERE)
    if admission.may_resume(study, visit, who):
        return _into(study, visit, who.browser)
    return exits.notice(request, study, admission.UNPROVEN)


def _into(study: Study, visit: Visit, browser: str) -> HttpResponse:
    response = SeeOther(reverse("visit", args=[study.slug, visit.token]))
    applicants.remember(response, browser)
    return response


@for_participants
@in_turn
def leave(request: HttpRequest, slug: str, reason: str) -> HttpResponse:
    """Answers someone who declines, perhaps in a tab from before they agreed in another."""
    study = _study(slug)
    try:
        who = applicants.claimed(request, study)
    except TurnedAway:
        who = applicants.newcomer(request)
    if study.service.shares_computer:  # where it can't be known who has been here before
        response = exits.notice(request, study, exits.HAS_VISIT, is_handover=True)
        applicants.forget(response)
        return response
    visit = admission.earlier_visit(study, who)
    if not visit:
        was_erased = admission.was_erased(study, who)
        return exits.notice(request, study, admission.BARRED if was_erased else reason)
    own = visit if admission.may_resume(study, visit, who) else None
    return exits.notice(request, study, exits.HAS_VISIT, own_visit=own)


@for_participants
@in_turn
def resume(request: HttpRequest, slug: str) -> HttpResponse:
    """Asks for a resume code, and gives its visit to this browser."""
    study = _study(slug)
    if request.method != "POST":
        return screen(request, study, "participation/resume.html")
    address = disguised_address(request)

    def has_guessed_too_often(counts: bool) -> bool:
        return bool(
            is_ratelimited(
                request, "codes", key=lambda *_: address, rate=_WRONG_CODES, increment=counts
            )
        )

    if has_guessed_too_often(counts=False):
        return screen(request, study, "participation/resume.html", 429, is_over_limit=True)
    visit = visit_with_code(study, request.POST.get("code", "")[:100])
    if not visit:
        has_guessed_too_often(counts=True)
        return screen(request, study, "participation/resume.html", is_wrong=True)
    return _into(study, visit, admission.move_visit(study, visit, applicants.newcomer(request)))
