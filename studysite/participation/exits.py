"""Every page on which a visit ends or can't begin: why, and what to do next."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from django.http import HttpRequest, HttpResponse
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

from studysite.participation import admission, places
from studysite.participation.models.visits import STOPPED
from studysite.participation.screens import screen
from studysite.recruitment.base import BAD_LINK, UNCONFIRMED, NextStep
from studysite.studies.models import Study
from studysite.studies.models.study import CLOSED, DRAFT, PAUSED

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

DECLINED, SMALL_WINDOW, TOO_MANY, HANDED_OVER = "declined", "small-window", "too-many", "handover"
ERASED, ERASED_WHEN_DONE, HAS_VISIT = "erased", "erased-when-done", "has-visit"
SCREENED_OUT = "screened-out"


@dataclass(frozen=True)
class Exit:
    notice: "StrOrPromise"
    next_step: NextStep = NextStep.GIVE_UP
    code: str = ""  # the study's field that holds the code to hand in
    status: int = 200
    offers_resuming: bool = False


EXITS = {
    DRAFT: Exit(_("This study has not started yet. Please come back later."), NextStep.WAIT),
    PAUSED: Exit(
        _("This study is paused for the moment. Please come back later."),
        NextStep.WAIT,
        offers_resuming=True,
    ),
    CLOSED: Exit(_("This study has ended. Thank you for your interest."), offers_resuming=True),
    STOPPED: Exit(
        _("The researcher has stopped this study. We are sorry: this is not your fault."),
        NextStep.CLAIM_PAY,
        "screened_out_code",
    ),
    places.FULL: Exit(
        _("This study has all the participants that it needs. Thank you for your interest."),
        offers_resuming=True,
    ),
    places.BUSY: Exit(
        _("All places are taken just now. One may come free, so please try again later."),
        NextStep.WAIT,
        offers_resuming=True,
    ),
    TOO_MANY: Exit(
        _("Too many people have started from your network. Please try again later."),
        NextStep.WAIT,
        status=429,
    ),
    UNCONFIRMED: Exit(
        _("We are waiting for {service} to confirm your link. This page tries again by itself."),
        NextStep.WAIT,
        status=503,
    ),
    BAD_LINK: Exit(
        _(
            "This link is incomplete or has expired. Please open the study again from your"
            " invitation."
        ),
        NextStep.NOTHING,
        offers_resuming=True,
    ),
    admission.ELSEWHERE: Exit(
        _("You took part in a related study, so you can't join this one. Thank you."),
        code="screened_out_code",
    ),
    admission.BARRED: Exit(
        _("You took part in this study and your answers were erased. It can't be taken twice."),
        NextStep.SETTLE_EARLIER_VISIT,
    ),
    admission.UNPROVEN: Exit(
        _("You started this study in another browser. Go on there, or here with your code."),
        NextStep.ASK_FOR_CODE,
        offers_resuming=True,
    ),
    HANDED_OVER: Exit(
        _("This computer has been handed over, so that visit is locked."),
        NextStep.NOTHING,
        status=403,
        offers_resuming=True,
    ),
    DECLINED: Exit(
        _("You have declined, and nothing about you was stored. Thank you for your time."),
        code="no_consent_code",
    ),
    SMALL_WINDOW: Exit(
        _("This study needs a larger screen. Nothing about you was stored."),
        code="screened_out_code",
    ),
    SCREENED_OUT: Exit(
        _(
            "Thank you for your answers. This study is looking for a different group of people, so"
            " it ends here for you. You did nothing wrong."
        ),
        code="screened_out_code",
    ),
    HAS_VISIT: Exit(
        _(
            "Leaving here stores nothing. But if you agreed to take part earlier, that and your"
            " answers since are stored. Go back to your visit to finish it, or to withdraw and"
            " erase them."
        ),
        NextStep.NOTHING,
        offers_resuming=True,
    ),
    ERASED: Exit(_("Your answers have been erased."), code="no_consent_code"),
    ERASED_WHEN_DONE: Exit(
        _("Your answers have been erased."), NextStep.COLLECT_PAY, "completion_code"
    ),
}
_SECONDS_TO_RETRY = 3


def notice(request: HttpRequest, study: Study, reason: str, **context: Any) -> HttpResponse:
    """The page that tells someone why their visit has ended, or can't begin."""
    page = EXITS[reason]
    response = screen(
        request,
        study,
        "participation/notice.html",
        page.status,
        page=page,
        notice=format_lazy(page.notice, service=study.service.title),
        can_wait=page.next_step == NextStep.WAIT,
        is_over=reason in (STOPPED, SCREENED_OUT, ERASED, ERASED_WHEN_DONE),
        **_way_back(study, page.next_step, page.code),
        **context,
    )
    if reason == UNCONFIRMED:
        response["Refresh"] = _SECONDS_TO_RETRY
    return response


def done(request: HttpRequest, study: Study, **context: Any) -> HttpResponse:
    way_back = _way_back(study, NextStep.COLLECT_PAY, "completion_code")
    return screen(request, study, "participation/done.html", is_over=True, **way_back, **context)


def _way_back(study: Study, next_step: NextStep, code_field: str) -> dict[str, Any]:
    """The code, the advice and the link that take someone back to their recruitment service."""
    code = getattr(study, code_field) if code_field else ""
    return {"code": code, "way_back": study.service.way_back(next_step, code)}
