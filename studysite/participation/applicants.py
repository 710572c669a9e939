"""Who is at the door, by their link and their cookie."""

import re
import secrets
from dataclasses import asdict

from django.conf import settings
from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from studysite.core.addresses import public_url
from studysite.participation import prolific
from studysite.participation.admission import Applicant, earlier_visit
from studysite.participation.places import NoPlace
from studysite.studies.models import Study
from studysite.studies.models.study import PERSONAL, PROLIFIC, SONA

COOKIE = "participant"
VACATED = "-vacated"  # after a cookie, which then names a lab's visit and no longer opens it
BAD_LINK = "bad-link"
_COOKIE_SECONDS, _TICKET_SECONDS = 365 * 24 * 3600, 7 * 24 * 3600


class BadLink(NoPlace):
    """Its `cause` is for a researcher who is testing the link."""

    def __init__(self, cause: str) -> None:
        super().__init__(BAD_LINK)
        self.cause = cause


def applicant(request: HttpRequest, study: Study) -> Applicant:
    """By the consent page's ticket, or else by the link, whose signature is checked."""
    if who := from_ticket(request.POST.get("ticket", ""), study):
        return _with_cookie(who, request)
    who = claimed(request, study)
    if study.recruitment == PROLIFIC:
        _check_prolifics_link(request, study, who)
    return who


def claimed(request: HttpRequest, study: Study) -> Applicant:
    """Whoever the link says that they are."""
    who, given = newcomer(request), _parameters(request)
    if study.recruitment == PERSONAL:
        who.recruit = _checked(given, "INVITE")
        if not study.invitations.filter(token=who.recruit).exists():
            raise BadLink("no such personal link was made")
    elif study.recruitment == PROLIFIC:
        who.recruit = _checked(given, "PROLIFIC_PID")
        who.details = {
            name: _checked(given, name) for name in prolific.PARAMETERS if given.get(name)
        }
    elif study.recruitment == SONA:
        who.recruit = _checked(given, "SURVEY_CODE")
    return who


def newcomer(request: HttpRequest) -> Applicant:
    """Someone known by their cookie alone, if they have one."""
    return _with_cookie(Applicant(secrets.token_hex(16), secrets.token_hex(16)), request)


def ticket(who: Applicant, study: Study) -> str:
    """Carries them through the consent page, which outlasts a signed link.

    It names their visit, so sending the form twice starts only one.
    """
    return signing.dumps(asdict(who), salt=f"ticket {study.pk}")


def from_ticket(text: str, study: Study) -> Applicant | None:
    try:
        return Applicant(**signing.loads(text, salt=f"ticket {study.pk}", max_age=_TICKET_SECONDS))
    except signing.BadSignature:
        return None


def remember(response: HttpResponse, browser: str, seconds: int | None = _COOKIE_SECONDS) -> None:
    """Without `seconds`, until the browser is closed."""
    response.set_cookie(
        COOKIE,
        browser,
        seconds,
        path="/s/",
        secure=settings.BEHIND_PROXY,
        httponly=True,
        samesite="Lax",
    )


def forget(response: HttpResponse) -> None:
    response.delete_cookie(COOKIE, path="/s/")


def _with_cookie(who: Applicant, request: HttpRequest) -> Applicant:
    cookie = request.COOKIES.get(COOKIE, "").removesuffix(VACATED)
    if re.fullmatch("[0-9a-f]{32}", cookie):
        who.browser, who.has_cookie = cookie, True
    return who


def _check_prolifics_link(request: HttpRequest, study: Study, who: Applicant) -> None:
    visit = earlier_visit(study, who) if who.has_cookie else None
    if visit and visit.browser == who.browser:
        return  # they are back by the same link, whose signature has long expired
    ours, theirs = re.findall(r"\w+", study.prolific_study), who.details.get("STUDY_ID")
    if ours and theirs not in ours:
        raise BadLink(f"its STUDY_ID is {theirs or 'missing'}, and not {' or '.join(ours)}")
    if study.prolific_signed:
        token = _parameters(request).get("PROLIFIC_TOKEN", "")
        link = public_url(request, reverse("enter", args=[study.slug]))
        if fault := prolific.fault_of_signature(token, who.details, link):
            raise BadLink(fault)
        who.is_signed = True


def _parameters(request: HttpRequest) -> dict[str, str]:
    return {key.upper(): str(value).strip() for key, value in request.GET.items()}


def _checked(given: dict[str, str], name: str) -> str:
    """A placeholder that was never filled in would make everyone the same participant."""
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,99}", given.get(name, "")):
        raise BadLink(f"its {name} is missing, or was not filled in")
    return given[name]
