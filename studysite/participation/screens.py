"""What the participant's pages show. Nothing here names a method."""

from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.shortcuts import render
from django.utils import translation

from studysite.participation.ballots import Ballot, previous_trial
from studysite.participation.forms import first_pick
from studysite.stats.tables.table import PRACTICE, TIE
from studysite.studies.models import Study
from studysite.studies.models.options import Picture
from studysite.studies.schedules import Design, Step

_FEWEST_TRIALS_AFTER_A_BREAK = 5


class SeeOther(HttpResponseRedirect):
    status_code = 303


class Position(NamedTuple):
    """Where a visit stands, as its page has to know it."""

    step: int  # the next trial's
    undos: int = 0
    can_undo: bool = False


def screen(
    request: HttpRequest, study: Study, template: str, status: int = 200, **context: Any
) -> HttpResponse:
    context |= {"study": study, "language": study.language}
    with translation.override(study.language):
        response = render(request, f"participation/{template}.html", context, status=status)
    response["Cache-Control"] = "no-store"  # so that Back shows where the visit really is
    return response


def wants_receipt(request: HttpRequest) -> bool:
    """Whether the page's script sent this, and not a plain form."""
    return request.headers.get("Accept") == "application/json"


def receipt(position: Position, ended: bool = False, **more: str) -> HttpResponse:
    response = JsonResponse({**position._asdict(), "ended": ended, **more})
    # It is not a page, and building the policy would take a tenth of a vote's time.
    response._csp_exempt = True  # type: ignore[attr-defined]
    return response


def refusal(why: str) -> HttpResponse:
    """Tells the script to stop sending, and to load the page again."""
    return receipt(Position(0), ended=True, why=why)


def needs_worst(request: HttpRequest, study: Study, ballot: Ballot) -> bool:
    """Without JavaScript, the worst is picked on a second page."""
    return study.asks_for_worst and ballot.worst is None and not wants_receipt(request)


def to_the_worst(request: HttpRequest, ballot: Ballot, **query: object) -> HttpResponse:
    """That page has an address of its own, so that Back works on it."""
    query |= {"step": ballot.step, "undos": ballot.undos, "best": ballot.best}
    return SeeOther(f"{request.path}?{urlencode(query)}")


def trials_from(design: Design, plan: Sequence[Step], start: int) -> list[dict[str, Any]]:
    """The trials that are left, for the page's script to preload and show."""
    shown = [(index, step) for index, step in enumerate(plan) if step.kind != TIE]
    every = design.study.break_every
    return [
        {
            "step": index,
            "number": done + 1,
            "practice": step.kind == PRACTICE,
            "rest": bool(
                every
                and done
                and not done % every
                and len(shown) - done >= _FEWEST_TRIALS_AFTER_A_BREAK
            ),
            "reference": _picture(design.pictures[step.stimulus][0]),
            "options": [_picture(option) for option in design.options(step)],
        }
        for done, (index, step) in enumerate(shown)
        if index >= start
    ]


def trial_screen(
    request: HttpRequest, design: Design, plan: Sequence[Step], position: Position, **context: Any
) -> HttpResponse:
    last = previous_trial(plan, position.step) if position.can_undo else None
    trials = trials_from(design, plan, position.step if last is None else last)
    answered = None if last is None else trials.pop(0)
    trial, study = trials[0], design.study
    roots = [
        (width / height) ** 0.5 for _, width, height in (trial["reference"], *trial["options"])
    ]
    script = {
        "trials": trials,
        "answered": answered,
        "position": position._asdict(),
        "asksWorst": study.asks_for_worst,
        "leastWindow": [study.min_window_width, study.min_window_height],
    }
    layout: dict[str, Any] = {
        "roots": [f"{root:.4f}" for root in roots],
        "widest": f"{max(roots[1:]):.4f}",
        "narrowest": f"{min(roots[1:]):.4f}",
    }
    return screen(
        request,
        study,
        "trial",
        trial=trial,
        answered=answered,
        undos=position.undos,
        best=first_pick(request.GET, position.step, position.undos),
        total=trials[-1]["number"],
        script=script,
        **layout,
        **context,
    )


def _picture(picture: Picture) -> tuple[str, int, int]:
    width, height = picture["size"]
    return f"/options/{picture['file']}.jpg", width, height
