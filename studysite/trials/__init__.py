"""What a participant is asked to do in a trial. Each task is one module, named in `TASKS`."""

from collections.abc import Mapping
from typing import Any

from studysite.trials.base import Task
from studysite.trials.best import Best
from studysite.trials.best_and_worst import BestAndWorst

TASKS: tuple[type[Task], ...] = (BestAndWorst, Best)  # a study has the first that applies to it
# Of all tasks together, as a study's form and its file have them.
SETTINGS = {key: field for task in TASKS for key, field in task.settings.items()}
HABITS = {flag: label for task in TASKS for flag, label in task.habits.items()}


def task_for(values: Mapping[str, Any], trial_size: int) -> Task:
    """The task that a study's settings ask for, in trials of up to so many options."""
    values = {key: values.get(key, field.initial) for key, field in SETTINGS.items()}
    return next(task for task in TASKS if task.applies_to(values))(values, trial_size)
