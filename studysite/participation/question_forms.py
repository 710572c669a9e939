"""The forms in which participants answer questions."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from studysite.studies.questions import AGE, EXPERIENCE, SEVERAL, TEXT, Question

MAX_TEXT_ANSWER = 2000
PAGE_FIELD = "questions"  # a form that has it is the page of questions that it names
_UNSAID = ("", _("Prefer not to say"))
_EXPERIENCE_LABELS = (_("Little or none"), _("A hobby"), _("Professional"))
_ERRORS = {
    "required": _("Please answer this question."),
    "invalid_choice": _("Please pick from these answers."),
}


class BackgroundForm(forms.Form):
    age = forms.ChoiceField(
        label=_(AGE.text),
        required=False,
        choices=[_UNSAID, *zip(AGE.choices, AGE.choices, strict=True)],
    )
    experience = forms.ChoiceField(
        label=_(EXPERIENCE.text),
        required=False,
        choices=[_UNSAID, *zip(EXPERIENCE.choices, _EXPERIENCE_LABELS, strict=True)],
    )


class _TextField(forms.CharField):
    def to_python(self, value: Any) -> str | None:
        """Counts a line break as one character, as the browser's own limit does."""
        return super().to_python((value or "").replace("\r\n", "\n").replace("\0", ""))


class _Radios(forms.RadioSelect):
    def format_value(self, value: Any) -> Any:
        """Picks nothing for no answer, where Django would pick “Prefer not to say”."""
        return [] if value is None else super().format_value(value)


class QuestionsForm(forms.Form):
    """One page of a study's own questions. Its `cleaned_data` are as `Visit.answers` has them."""

    prefix = "answer"  # so that no question's name is taken for a vote's or an undo's

    def __init__(self, questions: Sequence[Question], data: QueryDict | None = None) -> None:
        super().__init__(data)
        self.questions = questions
        self.fields = {question.name: _field(question) for question in questions}

    def asked(self) -> list[tuple[Question, forms.BoundField]]:
        return [(question, self[question.name]) for question in self.questions]

    def screens_out(self) -> bool:
        """Whether the answers of a valid form end the visit."""
        return any(
            question.screens_out(self.cleaned_data[question.name]) for question in self.questions
        )


def _field(question: Question) -> forms.Field:
    common: dict[str, Any] = {"required": question.required, "error_messages": _ERRORS}
    if question.kind == TEXT:
        return _TextField(max_length=MAX_TEXT_ANSWER, widget=forms.Textarea({"rows": 3}), **common)
    choices: list[Any] = [(choice, choice) for choice in question.choices]
    if question.kind == SEVERAL:
        return forms.MultipleChoiceField(
            choices=choices, widget=forms.CheckboxSelectMultiple, **common
        )
    if question.can_be_declined:
        choices.append(_UNSAID)
    return forms.ChoiceField(choices=choices, widget=_Radios, **common)
