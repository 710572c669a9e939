"""What a participant is asked to do in a trial. Each task is one module, named in `TASKS`."""

from collections.abc import Mapping
from typing import Any

from django import forms

from studysite.trials.base import Task
from studysite.trials.best import Best
from studysite.trials.best_and_worst import BestAndWorst
from studysite.trials.draw import Draw
from studysite.trials.fields import LineField
from studysite.trials.rank import Rank
from studysite.trials.rate import Rate

MAX_QUESTION = 120

# A study has the first that applies to it.
TASKS: tuple[type[Task], ...] = (BestAndWorst, Best, Rank, Rate, Draw)
TITLES = {task.name: task.title for task in TASKS}
HABITS = {flag: label for task in TASKS for flag, label in task.habits.items()}

# Of all tasks together, as a study's form and its file have them.
SETTINGS: dict[str, forms.Field] = {
    "task": forms.TypedChoiceField(
        label="Task",
        choices=list(TITLES.items()),
        initial=Best.name,
        required=False,
        empty_value=Best.name,
    ),
    "question": LineField(
        label="Your question",
        help_text="The heading of every trial, in the study's language. Empty for the task's own.",
        max_length=MAX_QUESTION,
        initial="",
        required=False,
    ),
    "show_original": forms.BooleanField(
        label="Show the original",
        help_text="Without it, people judge each crop without knowing what was cut away.",
        initial=True,
        required=False,
    ),
    **{key: field for task in TASKS for key, field in task.settings.items()},
}


def _keys_of(task: type[Task]) -> list[str]:
    of_options = ["show_original"] if task.shows_options else []
    return ["task", "question", *of_options, *task.settings]


# The names of the tasks that each setting applies to. The others ignore it.
TASKS_BY_SETTING = {
    key: list(dict.fromkeys(task.name for task in TASKS if key in _keys_of(task)))
    for key in SETTINGS
}


def with_defaults(values: Mapping[str, Any]) -> dict[str, Any]:
    """Every one of `SETTINGS`, with its value here or else its default."""
    return {key: values.get(key, field.initial) for key, field in SETTINGS.items()}


def task_for(values: Mapping[str, Any], trial_size: int) -> Task:
    """The task that a study's settings ask for, in trials of up to so many options."""
    values = with_defaults(values)
    return next(task for task in TASKS if task.applies_to(values))(values, trial_size)
