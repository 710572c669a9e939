"""What the participant's pages show. Nothing here names a method."""

import json
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.shortcuts import render
from django.utils import translation
from django.utils.safestring import SafeString

from studysite.core.addresses import asks_for_json
from studysite.participation.ballots import Ballot
from studysite.participation.forms import is_of_trial
from studysite.participation.trial_lists import PagePicture, TrialTexts, root
from studysite.studies.models import Study

# What every page asks. A template takes ten times as long to find that a name is missing.
_ORDINARY_PAGE = {"preview": "", "is_over": False, "is_handover": False}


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
    context = {**_ORDINARY_PAGE, **context, "study": study, "language": study.language}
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


def trial_screen(
    request: HttpRequest, study: Study, trials: TrialTexts, position: Position, **context: Any
) -> HttpResponse:
    """The page of the next trial, with the rest of the visit for its script."""
    earlier = [step for step in trials if step < position.step]
    answered = earlier[-1] if earlier and position.can_undo else None
    trial, task = json.loads(trials[position.step]), study.task
    original = trial["reference"] and PagePicture(*trial["reference"])
    options = [PagePicture(*option) for option in trial["options"]]
    is_current = is_of_trial(request.GET, position.step, position.undos)
    partial_answer = task.read_partial_answer(request.GET) if is_current else {}
    first_page = {key: value for key, value in request.GET.items() if key not in partial_answer}
    with translation.override(study.language):
        context |= task.page_context(options, partial_answer)
    widest, narrowest = (f"{extreme:.4f}" for extreme in trial["extremes"])
    pictures = filter(None, [original, *options])
    return screen(
        request,
        study,
        task.template,
        trial=trial,
        original=original,
        options=options,
        answered_step=answered,
        undos=position.undos,
        task=task,
        partial_answer=partial_answer,
        first_page_query=urlencode(first_page),
        total=len(trials),
        script=_for_script(study, trials, position, answered),
        roots=[f"{root(width, height):.4f}" for _, width, height in pictures],
        widest=widest,
        narrowest=narrowest,
        **context,
    )


def _for_script(
    study: Study, trials: TrialTexts, position: Position, answered: int | None
) -> SafeString:
    """The JSON that the page's script starts from."""
    remaining = ", ".join(text for step, text in trials.items() if step >= position.step)
    members = {
        "trials": f"[{remaining}]",
        "answered": "null" if answered is None else trials[answered],
        "position": json.dumps(position._asdict()),
        "leastWindow": json.dumps([study.min_window_width, study.min_window_height]),
    }
    return SafeString("{" + ", ".join(f'"{key}": {text}' for key, text in members.items()) + "}")
