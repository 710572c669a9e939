"""What the site asks of a task, from the form for its settings to the analysis of its answers."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
from django import forms
from django.utils.translation import gettext

from cropping.geometry.boxes import Floats
from studysite.stats.measures import Measure

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

Answer = dict[str, Any]  # stored as JSON, and empty for a tie. It names options by position, from 1
Shown = Sequence[Sequence[str]]  # the methods of each option, in the order on the screen
FormData = Mapping[str, Any]
INTACT = "intact"  # in a check, what stands in place of a method for the option that is not ruined


class Trial(NamedTuple):
    """What one step is about."""

    shown: Shown
    boxes: Sequence[Sequence[int] | None]  # of each option, in the photo's pixels
    photo_size: tuple[int, int]
    aspect: str  # empty for a free shape


class AnsweredTrial(NamedTuple):
    kind: str
    stimulus: int
    shown: Shown
    answer: Answer


class Task(ABC):
    name: ClassVar[str]  # the value of `task` in a study file
    title: ClassVar[str]  # for the researcher
    settings: ClassVar[Mapping[str, forms.Field]] = {}  # its own, by their keys in a study file

    fewest_methods: ClassVar[int] = 2
    skips_ties: ClassVar[bool] = True  # a trial with one option is not shown
    shows_options: ClassVar[bool] = True  # if not, the photo alone is shown, and large
    needs_script: ClassVar[bool] = False  # it can't be answered without JavaScript
    shows_one_at_a_time = False  # each option is a step of its own, and a check is a ruined one
    scale: Sequence[str] = ()  # the labels of its ratings, worst first

    template: str  # extends participation/trial.html
    script: str  # a static module that calls `run` of trial.js
    question: "StrOrPromise"  # the trial's heading, unless the study has its own
    check_instruction: ClassVar["StrOrPromise"] = ""  # how to pass a check, unless that is obvious
    answer_field: ClassVar[str]  # a form that has it is an answer

    habits: ClassVar[Mapping[str, str]] = {}  # the flags that it can raise, each with its label

    columns: ClassVar[tuple[str, ...]]  # its own in the table of answers
    detail_columns: ClassVar[tuple[str, ...]] = ()  # exported, and not analysed

    measure: ClassVar[Measure]  # how the statistics score its answers
    asked_for: str  # completes "A trial ... asked for " in the methods paragraph

    def __init__(self, values: Mapping[str, Any], trial_size: int) -> None:
        self.values, self.trial_size = values, trial_size
        self.question = values["question"] or self.question
        self.shows_original = bool(values["show_original"]) or not self.shows_options

    @classmethod
    def applies_to(cls, values: Mapping[str, Any]) -> bool:
        """Whether these values of all tasks' settings ask for this task."""
        return bool(values["task"] == cls.name)

    @abstractmethod
    def instructions(self) -> str:
        """The default instructions, as Markdown in the active language."""

    def introduction(self) -> str:
        """The instructions' first sentence, for a task that shows options side by side."""
        if self.shows_original:
            return gettext("You will see a photo, and several ways to frame it.")
        return gettext("You will see several ways to frame one photo.")

    @abstractmethod
    def read_answer(self, form: FormData) -> Answer:
        """The answer in a form that was sent. Raises `InputError` if there is none."""

    def partial_answer(self, answer: Answer) -> Answer:
        """What a plain form takes to a further page, in its query. Nothing, if it is whole."""
        return {}

    def read_partial_answer(self, query: FormData) -> Answer:
        """The part of an answer that a further page was sent, for the template."""
        return {}

    def page_context(self, options: Sequence[Any], partial_answer: Answer) -> dict[str, Any]:
        """What its template needs beyond the trial, whose `options` are these pictures."""
        return {}

    @abstractmethod
    def checked_answer(self, answer: Answer, trial: Trial) -> Answer:
        """The answer as it is stored. Raises `InputError` if it does not fit the trial."""

    @abstractmethod
    def simulated_answer(self, appeal: Floats, trial: Trial, rng: np.random.Generator) -> Answer:
        """The answer of someone to whom the options appeal this much."""

    @abstractmethod
    def passes_check(self, answer: Answer, trial: Trial) -> bool:
        """Whether an answer shows attention, where all options but the `INTACT` one are ruined."""

    def is_indiscriminate(self, trials: Sequence[AnsweredTrial]) -> bool:
        """Whether a visit's other answers show that it passed its checks without looking."""
        return False

    def habits_of(self, trials: Sequence[AnsweredTrial]) -> list[str]:
        """The flags of `habits` that a completed visit's trials raise."""
        return []

    def habit_rules(self, repeats: int) -> dict[str, str]:
        """The threshold, in words, of each flag that a visit with so many repeats can raise."""
        return {}

    def split(self, shown: Shown, answer: Answer) -> list[tuple[Shown, Answer]]:
        """The part of a trial that each of its rows in the table of answers is about."""
        return [(shown, answer)]

    @abstractmethod
    def cells(self, shown: Shown, answer: Answer) -> tuple[object, ...]:
        """An answer's values of `columns`, and then of `detail_columns`."""

    def simulator_settings(self) -> dict[str, Any]:
        """The fields of the planner's `Design` that stand for this task."""
        return {"task": self.name}


def whole_number(form: FormData, name: str) -> int | None:
    """A field's value, unless it is missing or is not a whole number."""
    text = str(form.get(name, ""))
    return int(text) if re.fullmatch(r"[0-9]{1,9}", text) else None
