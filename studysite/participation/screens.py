"""What the participant's pages show. Nothing here names a method."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.shortcuts import render
from django.utils import translation

from cropping.geometry.candidates import parse_aspect
from studysite.core.addresses import asks_for_json
from studysite.participation.ballots import Ballot, previous_trial
from studysite.participation.forms import is_of_trial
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
    """Renders a participant's page in the study's language."""
    context |= {"study": study, "language": study.language}
    with translation.override(study.language):
        response = render(request, template, context, status=status)
    response["Cache-Control"] = "no-store"  # so that Back shows where the visit really is
    return response


def wants_receipt(request: HttpRequest) -> bool:
    """Whether the page's script sent this, and not a plain form."""
    return asks_for_json(request.META)


def receipt(position: Position, ended: bool = False, **more: str) -> HttpResponse:
    """Tells the page's script where the visit stands, once what it sent is on disk."""
    return JsonResponse({**position._asdict(), "ended": ended, **more})


def refusal(why: str) -> HttpResponse:
    """Tells the script to stop sending, and to load the page again."""
    return receipt(Position(0), ended=True, why=why)


def further_page(
    request: HttpRequest, study: Study, ballot: Ballot, **query: object
) -> HttpResponse | None:
    """Leads a plain form on, if its answer takes another page. Back works there, by its address."""
    partial_answer = {} if wants_receipt(request) else study.task.partial_answer(ballot.answer)
    if not partial_answer:
        return None
    query |= {"step": ballot.step, "undos": ballot.undos, **partial_answer}
    return SeeOther(f"{request.path}?{urlencode(query)}")


def trials_from(design: Design, schedule: Sequence[Step], start: int) -> list[dict[str, Any]]:
    """The trials that are left, for the page's script to preload and show."""
    shown = [(index, step) for index, step in enumerate(schedule) if step.kind != TIE]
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
            **_on_screen(design, step),
        }
        for done, (index, step) in enumerate(shown)
        if index >= start
    ]


def trial_screen(
    request: HttpRequest,
    design: Design,
    schedule: Sequence[Step],
    position: Position,
    **context: Any,
) -> HttpResponse:
    """The page of the next trial, with the rest of the visit for its script."""
    last = previous_trial(schedule, position.step) if position.can_undo else None
    trials = trials_from(design, schedule, position.step if last is None else last)
    answered = None if last is None else trials.pop(0)
    trial, study, task = trials[0], design.study, design.study.task
    is_current = is_of_trial(request.GET, position.step, position.undos)
    partial_answer = task.read_partial_answer(request.GET) if is_current else {}
    first_page = {key: value for key, value in request.GET.items() if key not in partial_answer}
    script = {
        "trials": trials,
        "answered": answered,
        "position": position._asdict(),
        "leastWindow": [study.min_window_width, study.min_window_height],
    }
    with translation.override(study.language):
        context |= task.page_context(trial["options"], partial_answer)
    pictures = filter(None, [trial["reference"], *trial["options"]])
    return screen(
        request,
        study,
        task.template,
        trial=trial,
        answered=answered,
        undos=position.undos,
        task=task,
        partial_answer=partial_answer,
        first_page_query=urlencode(first_page),
        total=trials[-1]["number"],
        script=script,
        roots=[f"{_root(width, height):.4f}" for _, width, height in pictures],
        extremes=[f"{root:.4f}" for root in trial["extremes"]],
        **context,
    )


def _on_screen(design: Design, step: Step) -> dict[str, Any]:
    """A step's pictures, without any that its task or its study does not show."""
    task, stimulus = design.study.task, design.stimuli[step.stimulus]
    original, all_options = design.pictures[step.stimulus]
    options = design.options(step) if task.shows_options else []
    # A photo's options have equal areas even if each has a screen of its own.
    equals: Sequence[Picture] = all_options if task.shows_one_at_a_time else options
    roots = [_root(*picture["size"]) for picture in equals or [original]]
    return {
        "reference": _picture(original) if task.shows_original else None,
        "size": (stimulus.width, stimulus.height) if task.shows_original else None,
        "aspect": stimulus.aspect,
        "ratio": parse_aspect(stimulus.aspect) if stimulus.aspect else None,
        "options": [_picture(option) for option in options],
        "extremes": [round(max(roots), 5), round(min(roots), 5)],
    }


def _root(width: int, height: int) -> float:
    """The width of a picture of this shape whose area is 1."""
    return math.sqrt(width / height)


def _picture(picture: Picture) -> tuple[str, int, int]:
    width, height = picture["size"]
    return f"/options/{picture['file']}.jpg", width, height
