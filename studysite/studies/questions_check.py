"""Checks a study's questions, as a study file or the form gives them."""

import difflib
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from typing import Any

from cropping.common.errors import InputError
from cropping.tables.reading import column_name
from studysite import trials
from studysite.stats.tables.table import OPTIONAL, PHOTO, REQUIRED
from studysite.stats.wording import listed
from studysite.studies.questions import (
    BACKGROUND,
    BEFORE,
    KINDS,
    ONE,
    SCALE,
    TEXT,
    TIMES,
    Question,
)
from studysite.studies.row_editors import RowError

MAX_QUESTIONS, MAX_CHOICES, MAX_POINTS = 30, 30, 11
MAX_NAME, MAX_TEXT, MAX_CHOICE = 24, 500, 120  # characters
MAX_COLUMNS = 100  # each is in every row of the table of answers
_KEYS = [field.name for field in fields(Question)]
_NAME = re.compile(rf"[a-z][a-z0-9_]{{0,{MAX_NAME - 1}}}")
_TAKEN = {
    *REQUIRED,
    *OPTIONAL,
    PHOTO,
    *(name for task in trials.TASKS for name in (*task.columns, *task.detail_columns)),
    *(question.name for question in BACKGROUND),
    # The rest of the exported tables, and the names by which `analyse` knows other people's.
    "a", "a_chosen", "after_close", "answer", "b", "comment", "completed", "consent_version",
    "consented", "displayed", "flags", "method", "milliseconds", "place", "ranking", "rating",
    "status", "step", "stimulus", "time", "undone", "undos", "visit", "window",
}  # fmt: skip


def checked_questions(tables: object) -> list[dict[str, Any]]:
    """The questions as `Study.questions` holds them. Raises `InputError` at the first fault."""
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise InputError("write each question as a table under [[questions]], in double brackets")
    if len(tables) > MAX_QUESTIONS:
        raise InputError(f"a study can have up to {MAX_QUESTIONS} questions")
    questions: list[Question] = []
    for number, table in enumerate(tables, 1):
        try:
            question = _question(table)
            _check_columns(question, questions)
        except InputError as error:
            raise RowError("question", number, error) from error
        questions.append(question)
    if (count := sum(len(question.columns) for question in questions)) > MAX_COLUMNS:
        raise InputError(
            f"these questions make {count} columns, and {MAX_COLUMNS} is the limit; a question with"
            " several choices makes one for each"
        )
    return [asdict(question) for question in questions]


def keyed(table: Mapping[str, Any], keys: list[str]) -> dict[str, Any]:
    """A table of a study file with its keys in one spelling. Any other key is refused."""
    values = {column_name(key): value for key, value in table.items()}
    if len(values) < len(table):
        raise InputError("it gives one key twice, in two spellings")
    if unknown := [key for key in values if key not in keys]:
        if near := difflib.get_close_matches(unknown[0], keys, 1, cutoff=0.7):
            raise InputError(f"it has no key {unknown[0]}; did you mean {near[0]}?")
        raise InputError(
            f"it has no key {unknown[0]}, only {listed(keys)}; in a file, the study's own settings"
            " go above the first table"
        )
    return values


def line(value: object, what: str, most: int) -> str:
    """A text or a number as one line of text."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise InputError(f"write {what} as text, in quotes")
    text = unicodedata.normalize("NFC", " ".join(str(value).replace("\0", "").split()))
    if len(text) > most:
        raise InputError(f"{what} can have up to {most} characters")
    return text


def _question(table: Mapping[str, Any]) -> Question:
    values = keyed(table, _KEYS)
    name = column_name(line(values.get("name", ""), "its name", MAX_NAME))
    if not _NAME.fullmatch(name):
        raise InputError(
            "it needs a name for its column, like camera_use: a letter from a to z, and then"
            " letters, digits or _"
        )
    if not (text := line(values.get("text", ""), "its text", MAX_TEXT)):
        raise InputError("it needs a text, which participants read")
    required = values.get("required", False)
    if not isinstance(required, bool):
        raise InputError("required takes true or false, without quotes")
    choices = _lines(values, "choices")
    kind = _one_of(values, "kind", KINDS, default=ONE)
    _check_choices(kind, choices)
    question = Question(
        name,
        text,
        kind,
        choices,
        _one_of(values, "when", TIMES, default=BEFORE),
        required,
        _picks(values, "screen_out", choices),
        _picks(values, "let_in", choices),
    )
    if not question.screens:
        return question
    _check_screening(question)
    return replace(question, required=True)


def _one_of(values: Mapping[str, Any], key: str, words: Mapping[str, str], default: str) -> str:
    word = str(values.get(key, default)).strip().casefold()
    if word not in words:
        raise InputError(f"{key} is one of {', '.join(words)}, and not {word!r}")
    return word


def _lines(values: Mapping[str, Any], key: str) -> list[str]:
    items = values.get(key, [])
    if not isinstance(items, list):
        raise InputError(f'{key} takes a list, like ["Yes", "No"]')
    return [line(item, "a choice", MAX_CHOICE) for item in items]


def _check_choices(kind: str, choices: list[str]) -> None:
    if kind == TEXT:
        if choices:
            raise InputError("a question that takes text has no choices")
        return
    most = MAX_POINTS if kind == SCALE else MAX_CHOICES
    if not 2 <= len(choices) <= most:
        raise InputError(f"it needs from 2 to {most} choices, unless its kind is text")
    if not all(choices):
        raise InputError("a choice is empty; a point of a scale can have its number as its label")
    folded = [choice.casefold() for choice in choices]
    if repeated := [choice for choice in choices if folded.count(choice.casefold()) > 1]:
        raise InputError(f"the choice {repeated[0]!r} is given twice")


def _picks(values: Mapping[str, Any], key: str, choices: list[str]) -> list[str]:
    """The choices that a screening rule names, in their own spelling and order."""
    picks = _lines(values, key)
    folded = [choice.casefold() for choice in choices]
    if unknown := [pick for pick in picks if pick.casefold() not in folded]:
        raise InputError(f"it screens by {unknown[0]!r}, which is not one of its choices")
    return [choice for choice in choices if choice.casefold() in map(str.casefold, picks)]


def _check_screening(question: Question) -> None:
    if question.screen_out and question.let_in:
        raise InputError("name the answers that screen out, or those that let in, but not both")
    if question.when != BEFORE:
        raise InputError("only a question before the trials can screen")
    if question.screen_out == question.choices:
        raise InputError("every answer screens out, so nobody could take part")


def _check_columns(question: Question, earlier: list[Question]) -> None:
    used = {name for other in earlier for name in (other.name, *other.own_columns)}
    for name in (question.name, *question.own_columns):
        if name in _TAKEN:
            raise InputError(
                f"the exported tables have a column {name} already; choose another name, like"
                f" own_{question.name}"
            )
        if name in used:
            raise InputError(f"an earlier question has the name or the column {name} too")
