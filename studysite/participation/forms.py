"""Reads the forms that participants send."""

import re

from django.http import QueryDict

from cropping.common.errors import InputError
from studysite.participation.ballots import Ballot
from studysite.trials.base import Task, whole_number

MAX_COMMENT = 5000


def ballot_from(data: QueryDict, task: Task) -> Ballot:
    """Reads an answer's form. A measurement that makes no sense is dropped, and the answer kept."""
    step = whole_number(data, "step")
    if step is None:
        raise InputError("an answer has to name its trial")
    return Ballot(
        step,
        task.read_answer(data),
        milliseconds=whole_number(data, "milliseconds"),
        window=_matching(data, "window", r"\d{1,5}x\d{1,5}@\d{1,2}(\.\d{1,3})?"),
        displayed=_matching(data, "displayed", r"\d{1,5}x\d{1,5}(\|\d{1,5}x\d{1,5}){0,8}"),
        undos=whole_number(data, "undos") or 0,
    )


def is_of_trial(data: QueryDict, step: int, undos: int) -> bool:
    """Whether a form or a query was made on this very trial, and not on a page that is stale."""
    return (whole_number(data, "step"), whole_number(data, "undos")) == (step, undos)


def named_answer(data: QueryDict) -> tuple[int, int]:
    """The step of the answer that an undo cancels, and how many undos came before that answer."""
    step, undos = whole_number(data, "step"), whole_number(data, "undos")
    if step is None or undos is None:
        raise InputError("an undo has to name its answer")
    return step, undos


def window_from(data: QueryDict) -> tuple[int, int] | None:
    width, height = whole_number(data, "width"), whole_number(data, "height")
    return None if width is None or height is None else (width, height)


def _matching(data: QueryDict, name: str, pattern: str) -> str:
    value = str(data.get(name, ""))
    return value if re.fullmatch(pattern, value, re.ASCII) else ""
