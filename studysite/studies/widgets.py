"""Widgets that offer the usual values to tick, and take any other as text."""

from typing import Any

from django import forms
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import gettext_noop

from studysite.stats.tables.table import FREE

THREE_GRADES = [gettext_noop("Bad"), gettext_noop("Normal"), gettext_noop("Good")]
_COMMON_SHAPES = ("1:1", "4:3", "3:2", "16:9", "4:5", "3:4", "9:16")


def _with_own(offered: SafeString, label: str, control: SafeString) -> SafeString:
    return format_html('{}<label class="own">{} {}</label>', offered, label, control)


class ShapesWidget(forms.CheckboxSelectMultiple):
    """Its value is a list, whose last item may be text with several shapes."""

    def __init__(self) -> None:
        super().__init__(choices=[(FREE, "Free"), *((shape, shape) for shape in _COMMON_SHAPES)])

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        others = [str(shape) for shape in value or [] if shape not in (FREE, *_COMMON_SHAPES)]
        text = forms.TextInput({"placeholder": "21:9, 1.91:1"})
        control = text.render(f"other_{name}", ", ".join(others), renderer=renderer)
        return _with_own(super().render(name, value, attrs, renderer), "Other shapes", control)

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[str]:
        shapes = [*super().value_from_datadict(data, files, name), data.get(f"other_{name}", "")]
        return [shape for shape in shapes if shape]


class ScaleWidget(forms.RadioSelect):
    """Its value is text with a label on each line. Typed labels go before a ticked scale."""

    _LABELS = {"gaicd": "", "three": "\n".join(THREE_GRADES)}  # a scale's default is GAICD's

    def __init__(self) -> None:
        super().__init__(
            choices=[
                ("gaicd", "GAICD's five grades: bad, poor, fair, good, excellent"),
                ("three", "Three grades: bad, normal, good"),
            ]
        )

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        ticked = [scale for scale, labels in self._LABELS.items() if labels == (value or "")]
        offered = super().render(f"named_{name}", ticked, attrs, renderer)
        text = forms.Textarea({"rows": 2})
        control = text.render(name, "" if ticked else value, renderer=renderer)
        return _with_own(offered, "Or your own labels", control)

    def value_from_datadict(self, data: Any, files: Any, name: str) -> str:
        return str(data.get(name, "")).strip() or self._LABELS.get(data.get(f"named_{name}"), "")
