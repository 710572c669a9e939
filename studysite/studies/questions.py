"""What a study asks besides its trials, and the columns that the answers make.

`Study.questions` holds each question as a study file gives it, with every key of `Question`.
`Visit.answers` holds each answer under its question's name, once its page was sent: the text of a
choice, a list of those where several can be picked, or what was typed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.utils.text import slugify
from django.utils.translation import gettext_noop

from studysite.studies.models import Study

ONE, SEVERAL, SCALE, TEXT = "one", "several", "scale", "text"
KINDS = {ONE: "One choice", SEVERAL: "Several choices", SCALE: "A scale", TEXT: "Text"}
BEFORE, AFTER = "before", "after"
TIMES = {BEFORE: "Before the trials", AFTER: "After the trials"}
TICKED, UNTICKED = "yes", "no"
WITHHELD = "(withheld)"
_MOST_LETTERS_OF_A_CHOICE = 20  # in its column's name

Answers = Mapping[str, Any]


class Column(NamedTuple):
    """What a closed question adds to a table. A cell is one of its values, or is empty."""

    name: str
    text: str  # what was asked
    values: tuple[str, ...]  # in the order that they were offered


@dataclass(frozen=True)
class Question:
    name: str
    text: str
    kind: str = ONE
    choices: Sequence[str] = ()
    when: str = BEFORE
    required: bool = False
    screen_out: Sequence[str] = ()  # any of these answers ends the visit
    let_in: Sequence[str] = ()  # the visit ends without one of these

    @property
    def screens(self) -> bool:
        return bool(self.screen_out or self.let_in)

    @property
    def can_be_declined(self) -> bool:
        """Whether it offers “Prefer not to say”, because a pick can't be taken back otherwise."""
        return not self.required and self.kind in (ONE, SCALE)

    def screens_out(self, answer: str | Sequence[str]) -> bool:
        picked = {answer} if isinstance(answer, str) else set(answer)
        if self.let_in:
            return picked.isdisjoint(self.let_in)
        return not picked.isdisjoint(self.screen_out)

    @property
    def columns(self) -> list[Column]:
        """Its columns in the table of answers: none for a text, and one a choice for several."""
        if self.kind == TEXT:
            return []
        if self.kind != SEVERAL:
            return [Column(self.name, self.text, tuple(self.choices))]
        return [
            Column(f"{self.name}_{word}", f"{self.text} ({choice})", (TICKED, UNTICKED))
            for word, choice in zip(_words_for(self.choices), self.choices, strict=True)
        ]

    def cells(self, answers: Answers) -> list[str]:
        """A visit's values of `columns`. With nothing picked, all are empty."""
        answer = answers.get(self.name)
        if not answer:
            return [""] * len(self.columns)
        if self.kind == SEVERAL:
            return [TICKED if choice in answer else UNTICKED for choice in self.choices]
        return [answer] * len(self.columns)

    @property
    def own_columns(self) -> list[str]:
        """Its columns in the table of participants, which also has texts and a scale's points."""
        if self.kind == TEXT:
            return [self.name]
        names = [column.name for column in self.columns]
        return [*names, f"{self.name}_point"] if self.kind == SCALE else names

    def own_cells(self, answers: Answers, free_text: bool) -> list[object]:
        """A visit's values of `own_columns`."""
        answer = answers.get(self.name) or ""
        if self.kind == TEXT:
            return [typed_cell(answer, free_text)]
        if self.kind == SCALE:
            return [answer, self.choices.index(answer) + 1 if answer else ""]
        return list(self.cells(answers))


def typed_cell(text: str | None, free_text: bool) -> str | None:
    """What someone typed or, in a table without `free_text`, only that they did."""
    return WITHHELD if text and not free_text else text


AGE = Question(
    "age", gettext_noop("Your age"), choices=("18-24", "25-34", "35-44", "45-54", "55-64", "65+")
)
EXPERIENCE = Question(
    "experience",
    gettext_noop("Your experience with photography"),
    choices=("none", "hobby", "professional"),
)
BACKGROUND = (AGE, EXPERIENCE)  # what `ask_background` asks, below the instructions


def questions_of(study: Study, when: str | None = None) -> list[Question]:
    """The researcher's own questions in order: all, or those of one page."""
    questions = [Question(**stored) for stored in study.questions]
    return [question for question in questions if when in (None, question.when)]


def all_questions(study: Study) -> list[Question]:
    """Those about background, where they are asked, and then the researcher's own."""
    return [*(BACKGROUND if study.ask_background else ()), *questions_of(study)]


def takes_free_text(study: Study) -> bool:
    """Whether participants can type anything: a comment, or the answer to a question."""
    return study.ask_comments or any(question.kind == TEXT for question in questions_of(study))


def described_columns(study: Study) -> dict[str, Column]:
    """Each of `closed_columns` by its name, with what was asked and its values in order."""
    return {column.name: column for question in all_questions(study) for column in question.columns}


def closed_columns(study: Study) -> list[str]:
    """The columns that the study's closed questions add to the table of answers."""
    return list(described_columns(study))


def closed_cells(study: Study, answers: Answers) -> list[str]:
    """A visit's values of `closed_columns`. Where it gave no answer, a cell is empty."""
    return [cell for question in all_questions(study) for cell in question.cells(answers)]


def _words_for(choices: Sequence[str]) -> list[str]:
    """How columns name these choices: by their first words or, if those won't do, by number."""
    slugs = [slugify(choice)[:_MOST_LETTERS_OF_A_CHOICE] for choice in choices]
    words = [slug.replace("-", "_").strip("_") for slug in slugs]
    if all(words) and len(set(words)) == len(words):
        return words
    return [str(number) for number in range(1, len(choices) + 1)]
