"""Who is at the door, by their link and their cookie."""

import re
import secrets
from dataclasses import asdict

from django.conf import settings
from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from studysite.core.addresses import public_url
from studysite.participation.admission import Applicant, earlier_visit
from studysite.recruitment.base import BadLink
from studysite.studies.models import Study

COOKIE = "participant"
VACATED = "-vacated"  # after a cookie, which then names a lab's visit and no longer opens it
_COOKIE_SECONDS, _TICKET_SECONDS = 365 * 24 * 3600, 7 * 24 * 3600


def applicant(request: HttpRequest, study: Study) -> Applicant:
    """Who has come: by the consent page's ticket, or else by the link, which is checked."""
    if who := from_ticket(request.POST.get("ticket", ""), study):
        return _with_cookie(who, request)
    who = claimed(request, study)
    if study.service.is_platform and not _is_back_in_own_browser(study, who):
        link = public_url(request, reverse("enter", args=[study.slug]))
        who.is_signed = study.service.verify(_parameters(request), link)
    return who


def claimed(request: HttpRequest, study: Study) -> Applicant:
    """Whoever the link says that they are."""
    who, identity = newcomer(request), study.service.identify(_parameters(request))
    who.recruit, who.details = identity.recruit, identity.details
    if study.groups:
        who.group = _parameters(request).get("GROUP", "").lower()
    if study.service.uses_invitations:
        if not (invitation := study.invitations.filter(token=who.recruit).first()):
            raise BadLink("no such personal link was made")
        if study.groups:
            who.group = invitation.group or who.group
    return who


def newcomer(request: HttpRequest) -> Applicant:
    """Someone known by their cookie alone, if they have one."""
    return _with_cookie(Applicant(secrets.token_hex(16), secrets.token_hex(16)), request)


def ticket(who: Applicant, study: Study) -> str:
    """Signs an applicant, to carry them through the consent page, which outlasts a signed link.

    It names their visit, so sending the form twice starts only one.
    """
    return signing.dumps(asdict(who), salt=f"ticket {study.pk}")


def from_ticket(text: str, study: Study) -> Applicant | None:
    try:
        return Applicant(**signing.loads(text, salt=f"ticket {study.pk}", max_age=_TICKET_SECONDS))
    except signing.BadSignature:
        return None


def remember(response: HttpResponse, browser: str, seconds: int | None = _COOKIE_SECONDS) -> None:
    """Sets the participant's cookie: without `seconds`, until the browser is closed."""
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


def _is_back_in_own_browser(study: Study, who: Applicant) -> bool:
    """Whether their cookie shows who they are, so that their link's signature may have expired."""
    visit = earlier_visit(study, who) if who.has_cookie else None
    return visit is not None and visit.browser == who.browser


def _parameters(request: HttpRequest) -> dict[str, str]:
    return {key.upper(): str(value).strip() for key, value in request.GET.items()}
