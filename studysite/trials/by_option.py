"""Tasks that give each option a number: its rank, or its rating."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, ClassVar

from django.utils.html import format_html_join

from cropping.common.errors import InputError
from studysite.trials.base import Answer, AnsweredTrial, FormData, Task, Trial, whole_number

_MISSING = 0


@lru_cache(maxsize=256)  # written for each page, the votes benchmark can't afford them
def _choices(labels: tuple[str, ...], chosen: int | None) -> str:
    """The HTML of a list's options, which are numbered from 1."""
    choices = (
        (number, " selected" if number == chosen else "", label)
        for number, label in enumerate(labels, start=1)
    )
    return format_html_join("\n", '<option value="{}"{}>{}</option>', choices)


class NumberForEachOption(Task):
    """An answer has a number from 1 for each option, in the order on the screen.

    Its form has the fields `NAME-1`, `NAME-2` and so on, of which `answer_field` is the first.
    """

    number_name: ClassVar[str]  # the NAME of its fields
    answer_key: ClassVar[str]  # of the list of numbers in an answer
    refusal: ClassVar[str]  # says what an answer has to be

    @abstractmethod
    def are_allowed(self, numbers: Sequence[int]) -> bool:
        """Whether these numbers are a whole answer to a trial of as many options."""

    @abstractmethod
    def labels(self, options: int | None = None) -> list[str]:
        """What each number from 1 is called in a trial of so many options, for participants."""

    def read_answer(self, form: FormData) -> Answer:
        return {self.answer_key: self._numbers_in(form)}

    def partial_answer(self, answer: Answer) -> Answer:
        """A plain form with a gap or a contradiction comes back as it was filled in."""
        numbers = answer[self.answer_key]
        return {} if self.are_allowed(numbers) else self._fields(numbers)

    def read_partial_answer(self, query: FormData) -> Answer:
        return self._fields(self._numbers_in(query))

    def page_context(self, options: Sequence[Any], partial_answer: Answer) -> dict[str, Any]:
        names = self._fields([_MISSING] * len(options))
        labels = tuple(self.labels(len(options)))
        fields = [
            {"picture": option, "name": name, "choices": _choices(labels, partial_answer.get(name))}
            for option, name in zip(options, names, strict=True)
        ]
        return {"fields": fields}

    def checked_answer(self, answer: Answer, trial: Trial) -> Answer:
        numbers = answer[self.answer_key]
        if len(numbers) != len(trial.shown) or not self.are_allowed(numbers):
            raise InputError(self.refusal)
        return answer

    def numbers_by_option(self, trial: AnsweredTrial) -> dict[tuple[str, ...], int]:
        return dict(zip(map(tuple, trial.shown), trial.answer[self.answer_key], strict=True))

    def _numbers_in(self, form: FormData) -> list[int]:
        count = sum(1 for name in form if name.startswith(f"{self.number_name}-"))
        return [
            whole_number(form, f"{self.number_name}-{position}") or _MISSING
            for position in range(1, count + 1)
        ]

    def _fields(self, numbers: Sequence[int]) -> Answer:
        return {
            f"{self.number_name}-{position}": number
            for position, number in enumerate(numbers, start=1)
        }
