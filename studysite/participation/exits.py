"""Every page on which a visit ends or can't begin: why, and what to do next."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from studysite.participation import admission, places, prolific
from studysite.participation.applicants import BAD_LINK
from studysite.participation.models.visits import STOPPED
from studysite.participation.screens import screen
from studysite.studies.models import Study
from studysite.studies.models.study import CLOSED, DRAFT, PAUSED, PROLIFIC, SONA

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

DECLINED, SMALL_WINDOW, TOO_MANY, HANDED_OVER = "declined", "small-window", "too-many", "handover"
ERASED, ERASED_WHEN_DONE, HAS_VISIT = "erased", "erased-when-done", "has-visit"

# What is left to do at the recruitment service.
_GIVE_UP, _WAIT, _CLAIM, _ASK, _COLLECT, _SETTLE, _NOTHING = range(7)
_ADVICE: dict[str, dict[int, "StrOrPromise"]] = {
    PROLIFIC: {
        _GIVE_UP: _(
            "Unless you have already submitted this study, please return it on Prolific, with"
            " “Cancel participation”. That is not a rejection."
        ),
        _WAIT: _(
            "If you can't wait, please return the study on Prolific, with “Cancel participation”."
            " That is not a rejection."
        ),
        _CLAIM: _(
            "Please message the researcher on Prolific about pay for your time, and then return"
            " the study there."
        ),
        _ASK: _("If you have no code, message the researcher on Prolific, who can look it up."),
        _SETTLE: _(
            "If you had finished, you have earned your pay: message the researcher on Prolific if"
            " you still need the code. If not, please return the study there."
        ),
    },
    SONA: {
        _GIVE_UP: _(
            "Unless you already have the credit, please cancel your sign-up on SONA, so that you"
            " are not marked as absent."
        ),
        _WAIT: _(
            "If you can't come back before the deadline, please cancel your sign-up on SONA, so"
            " that you are not marked as absent."
        ),
        _CLAIM: _(
            "Please keep your sign-up, and write to the researcher through SONA about credit for"
            " your time."
        ),
        _ASK: _("If you have no code, write to the researcher through SONA, who can look it up."),
        _SETTLE: _(
            "If you had finished, you keep your credit. If not, please cancel your sign-up on SONA."
        ),
        _COLLECT: _("Your credit will be granted automatically."),
    },
}


@dataclass(frozen=True)
class Exit:
    notice: "StrOrPromise"
    next_step: int = _GIVE_UP
    code: str = ""  # the study's field that holds the code to hand in
    status: int = 200
    offers_resuming: bool = False


EXITS = {
    DRAFT: Exit(_("This study has not started yet. Please come back later."), _WAIT),
    PAUSED: Exit(
        _("This study is paused for the moment. Please come back later."),
        _WAIT,
        offers_resuming=True,
    ),
    CLOSED: Exit(_("This study has ended. Thank you for your interest."), offers_resuming=True),
    STOPPED: Exit(
        _("The researcher has stopped this study. We are sorry: this is not your fault."),
        _CLAIM,
        "screened_out_code",
    ),
    places.FULL: Exit(
        _("This study has all the participants that it needs. Thank you for your interest."),
        offers_resuming=True,
    ),
    places.BUSY: Exit(
        _("All places are taken just now. One may come free, so please try again later."),
        _WAIT,
        offers_resuming=True,
    ),
    TOO_MANY: Exit(
        _("Too many people have started from your network. Please try again later."),
        _WAIT,
        status=429,
    ),
    prolific.UNCHECKED: Exit(
        _("We are waiting for Prolific to confirm your link. This page tries again by itself."),
        _WAIT,
        status=503,
    ),
    BAD_LINK: Exit(
        _(
            "This link is incomplete or has expired. Please open the study again from your"
            " invitation."
        ),
        _NOTHING,
        offers_resuming=True,
    ),
    admission.ELSEWHERE: Exit(
        _("You took part in a related study, so you can't join this one. Thank you."),
        code="screened_out_code",
    ),
    admission.BARRED: Exit(
        _("You took part in this study and your answers were erased. It can't be taken twice."),
        _SETTLE,
    ),
    admission.UNPROVEN: Exit(
        _("You started this study in another browser. Go on there, or here with your code."),
        _ASK,
        offers_resuming=True,
    ),
    HANDED_OVER: Exit(
        _("This computer has been handed over, so that visit is locked."),
        _NOTHING,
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
    HAS_VISIT: Exit(
        _(
            "Leaving here stores nothing. But if you agreed to take part earlier, that and your"
            " answers since are stored. Go back to your visit to finish it, or to withdraw and"
            " erase them."
        ),
        _NOTHING,
        offers_resuming=True,
    ),
    ERASED: Exit(_("Your answers have been erased."), code="no_consent_code"),
    ERASED_WHEN_DONE: Exit(_("Your answers have been erased."), _COLLECT, "completion_code"),
}
_SECONDS_TO_RETRY = 3


def notice(request: HttpRequest, study: Study, reason: str, **context: Any) -> HttpResponse:
    page = EXITS[reason]
    response = screen(
        request,
        study,
        "notice",
        page.status,
        page=page,
        can_wait=page.next_step == _WAIT,
        is_over=reason in (STOPPED, ERASED, ERASED_WHEN_DONE),
        **_way_back(study, page.next_step, page.code),
        **context,
    )
    if reason == prolific.UNCHECKED:
        response["Refresh"] = _SECONDS_TO_RETRY
    return response


def done(request: HttpRequest, study: Study, **context: Any) -> HttpResponse:
    way_back = _way_back(study, _COLLECT, "completion_code")
    return screen(request, study, "done", is_over=True, **way_back, **context)


def _way_back(study: Study, next_step: int, code_field: str) -> dict[str, Any]:
    """The code, the advice and the link that take someone back to their recruitment service."""
    code = getattr(study, code_field) if code_field else ""
    advice, link = _ADVICE.get(study.recruitment, {}).get(next_step, ""), ""
    if study.recruitment == SONA:
        link = study.sona_url
    elif study.recruitment == PROLIFIC and code:
        advice = _("Please return to Prolific with this button, which hands in the code for you.")
        link = prolific.return_url(code)
    elif study.recruitment == PROLIFIC:
        link = prolific.SUBMISSIONS_URL
    return {"code": code, "advice": advice, "return_url": link}
