import re

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from cropping.common.errors import InputError
from studysite.participation.ballots import Ballot

MAX_COMMENT = 5000
_UNSAID = ("", _("Prefer not to say"))
_AGES = ("18-24", "25-34", "35-44", "45-54", "55-64", "65+")


class BackgroundForm(forms.Form):
    age = forms.ChoiceField(
        label=_("Your age"), required=False, choices=[_UNSAID, *zip(_AGES, _AGES, strict=True)]
    )
    experience = forms.ChoiceField(
        label=_("Your experience with photography"),
        required=False,
        choices=[
            _UNSAID,
            ("none", _("Little or none")),
            ("hobby", _("A hobby")),
            ("professional", _("Professional")),
        ],
    )


def ballot_from(data: QueryDict) -> Ballot:
    """A measurement that makes no sense is dropped. The vote that came with it is not."""
    step, best, worst = (_number(data, name) for name in ("step", "option", "worst"))
    if step is None or best is None:
        raise InputError("that choice is not one of this trial's options")
    if "best" in data:  # without JavaScript, the worst is picked on a second page
        best, worst = _number(data, "best") or 0, best
    window = _matching(data, "window", r"\d{1,5}x\d{1,5}@\d{1,2}(\.\d{1,3})?")
    displayed = _matching(data, "displayed", r"\d{1,5}x\d{1,5}(\|\d{1,5}x\d{1,5}){0,8}")
    milliseconds, undos = _number(data, "milliseconds"), _number(data, "undos") or 0
    return Ballot(step, best, worst, milliseconds, window, displayed, undos)


def first_pick(data: QueryDict, step: int, undos: int) -> int | None:
    """The best that a plain form has picked, if that was on this very trial."""
    is_of_this_trial = (_number(data, "step"), _number(data, "undos")) == (step, undos)
    return _number(data, "best") if is_of_this_trial else None


def named_answer(data: QueryDict) -> tuple[int, int]:
    """The step of the answer that an undo cancels, and how many undos came before that answer."""
    step, undos = _number(data, "step"), _number(data, "undos")
    if step is None or undos is None:
        raise InputError("an undo has to name its answer")
    return step, undos


def window_from(data: QueryDict) -> tuple[int, int] | None:
    width, height = _number(data, "width"), _number(data, "height")
    return None if width is None or height is None else (width, height)


def _number(data: QueryDict, name: str) -> int | None:
    digits = _matching(data, name, r"\d{1,9}")
    return int(digits) if digits else None


def _matching(data: QueryDict, name: str, pattern: str) -> str:
    value = str(data.get(name, ""))
    return value if re.fullmatch(pattern, value, re.ASCII) else ""
