"""A widget that edits a list of tables: it adds, reorders and removes them, with no script too."""

import re
from collections.abc import Mapping
from typing import Any, ClassVar

from django import forms
from django.template.loader import render_to_string
from django.utils.safestring import SafeString
from django.utils.text import capfirst

from cropping.common.errors import InputError
from studysite.trials.base import whole_number

Row = dict[str, Any]
_SPARE_ROWS = 3  # without a script, so many can be added at each saving


class RowError(InputError):
    """A fault in one table of a list. Its number counts from 1."""

    def __init__(self, noun: str, number: int, fault: object) -> None:
        super().__init__(f"{noun} {number}: {fault}")
        self.number = number


class RowEditor(forms.Widget):
    """Its inputs are named like `questions-0-text`: the field, the row's number, and a key."""

    noun: ClassVar[str]  # completes "Add "
    row_template: ClassVar[str]
    most: ClassVar[int]
    faulty_row: int | None = None  # each form has a copy of the widget

    class Media:
        css = {"all": ["row-editor.css"]}
        js = [forms.Script("row-editor.js", type="module")]

    def read_row(self, inputs: Mapping[str, Any]) -> Row | None:
        """The table that a row's inputs stand for, by their keys. Nothing, if they are blank."""
        raise NotImplementedError

    def row_context(self, row: Row) -> dict[str, Any]:
        """What `row_template` needs to show a table, which may be empty or faulty."""
        raise NotImplementedError

    def refusal(self, error: InputError) -> forms.ValidationError:
        """The form's error for a fault. The row that has it will be shown unfolded."""
        self.faulty_row = error.number if isinstance(error, RowError) else None
        return forms.ValidationError(f"{capfirst(str(error))}.")

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[Row]:
        by_row: dict[int, dict[str, Any]] = {}
        for key, value in (*data.items(), *(files or {}).items()):
            if match := re.fullmatch(rf"{name}-([0-9]{{1,4}})-(\w+)", key):
                by_row.setdefault(int(match[1]), {})[match[2]] = value
        in_order = sorted(by_row, key=lambda number: _rank(number, by_row[number]))
        kept = [by_row[number] for number in in_order if "remove" not in by_row[number]]
        return [row for row in map(self.read_row, kept) if row]

    def value_omitted_from_data(self, data: Any, files: Any, name: str) -> bool:
        return False  # no rows mean that all were removed

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        given = list(value or [])
        spares: list[Row] = [{}] * min(_SPARE_ROWS, max(self.most - len(given), 0))
        rows = [
            {"prefix": f"{name}-{number}-", "position": number + 1, "is_spare": not row}
            | self.row_context(row)
            for number, row in enumerate([*given, *spares])
        ]
        new_row = {"prefix": f"{name}-NUMBER-"} | self.row_context({})
        context = {"editor": self, "rows": rows, "new_row": new_row, "name": name}
        return render_to_string("studies/row_editor.html", context)


def _rank(number: int, inputs: Mapping[str, Any]) -> tuple[int, int]:
    """Sorts a row by the position typed for it. One that was moved there passes the one there."""
    position = whole_number(inputs, "position")
    if position is None:
        position = number + 1
    return position, position - number
