"""Form fields for the texts that a researcher puts into a trial."""

import unicodedata
from typing import Any

from django import forms

FEWEST_POINTS, MOST_POINTS, MAX_LABEL = 2, 11, 40


def _one_line(text: object) -> str:
    return " ".join(unicodedata.normalize("NFC", str(text)).split())


class LineField(forms.CharField):
    """One line of text. A study file may have broken it over several."""

    def to_python(self, value: Any) -> str:
        return _one_line(super().to_python(value))


class ScaleField(forms.Field):
    """A scale's labels, worst first: a list in a study file, and one a line in the form."""

    widget = forms.Textarea({"rows": 5})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(map(str, value)) if isinstance(value, list) else value

    def to_python(self, value: Any) -> list[str]:
        if not isinstance(value, list):
            value = [line for line in str(value or "").splitlines() if line.strip()]
        if any(isinstance(label, bool | list | dict) for label in value):
            raise forms.ValidationError('Each point is one label, as in ["Bad", "Fair", "Good"].')
        return [_one_line(label) for label in value]

    def validate(self, value: list[str]) -> None:
        if value and not FEWEST_POINTS <= len(value) <= MOST_POINTS:
            raise forms.ValidationError(
                f"A scale has {FEWEST_POINTS} to {MOST_POINTS} points, and this has {len(value)}."
                " Give one label a line, or a list in a study file."
            )
        if not all(0 < len(label) <= MAX_LABEL and "\0" not in label for label in value):
            raise forms.ValidationError(f"Each point needs a label of 1 to {MAX_LABEL} characters.")
        if len({label.casefold() for label in value}) < len(value):
            raise forms.ValidationError("Two points have the same label.")
