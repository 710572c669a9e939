"""The study form's field for questions."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from django import forms

from cropping.common.errors import InputError
from studysite.studies.questions import BEFORE, KINDS, ONE, TIMES
from studysite.studies.questions_check import MAX_NAME, MAX_QUESTIONS, MAX_TEXT, checked_questions
from studysite.studies.row_editors import Row, RowEditor, RowError

_RULES = {
    "": "Nobody is screened out",
    "screen_out": "Screen out whoever picks one of these",
    "let_in": "Let in only whoever picks one of these",
}


class QuestionsEditor(RowEditor):
    noun, row_template, most = "a question", "studies/question_row.html", MAX_QUESTIONS

    def read_row(self, inputs: Mapping[str, Any]) -> Row | None:
        row = {
            "name": inputs.get("name", "").strip(),
            "text": inputs.get("text", "").strip(),
            "choices": _lines(inputs.get("choices", "")),
        }
        if not any(row.values()):
            return None
        row |= {
            "kind": inputs.get("kind", ONE),
            "when": inputs.get("when", BEFORE),
            "required": "required" in inputs,
            "rule": inputs.get("rule", ""),
            "answers": _lines(inputs.get("answers", "")),
        }
        return row

    def row_context(self, row: Row) -> dict[str, Any]:
        rule = next((rule for rule in _RULES if row.get(rule)), "")
        question = {"rule": rule, "answers": row.get(rule, [])} | row
        return {
            "summary": row.get("text") or row.get("name", ""),
            "question": question,
            "choices": "\n".join(question.get("choices", [])),
            "answers": "\n".join(question["answers"]),
            "kinds": KINDS,
            "times": TIMES,
            "rules": _RULES,
            "most": {"name": MAX_NAME, "text": MAX_TEXT},
        }


class QuestionsField(forms.Field):
    widget: Any = QuestionsEditor  # a class here, and an instance in each field

    def __init__(self) -> None:
        super().__init__(
            label="Questions",
            help_text="Results can be split by any answer that is not a text.",
            required=False,
        )

    def from_file(self, value: Any, folder: Path) -> list[Row]:
        try:
            return checked_questions(value)
        except InputError as error:
            raise InputError(f"are not right: {error}") from error

    def clean(self, value: Any) -> list[Row]:
        try:
            tables = [_as_in_a_file(row, number) for number, row in enumerate(value or [], 1)]
            return checked_questions(tables)
        except InputError as error:
            raise self.widget.refusal(error) from error


def _as_in_a_file(row: Row, number: int) -> Row:
    """A question whose screening rule and answers, if the editor gave them, are made one key."""
    table = dict(row)
    rule, answers = table.pop("rule", ""), table.pop("answers", [])
    if bool(rule) != bool(answers):
        raise RowError("question", number, "screening needs both a rule and its answers")
    return table | {rule: answers} if rule else table


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]
