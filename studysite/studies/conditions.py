"""Which of a study's settings apply, given its task and its other settings."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from studysite import trials
from studysite.recruitment import SERVICES
from studysite.studies.models.trials import MAX_OPTIONS
from studysite.trials.base import Task


class Condition(NamedTuple):
    """A setting applies while another's text is one of `texts`, or else while it is none."""

    key: str
    texts: tuple[str, ...]
    is_among: bool = True

    def holds(self, typed: Mapping[str, Any]) -> bool:
        return (str(typed.get(self.key) or "").strip() in self.texts) == self.is_among


def conditions() -> dict[str, Condition]:
    """The condition of each setting that has one, apart from the task. study-form.js follows it."""
    services: dict[str, tuple[str, ...]] = {}
    for service in SERVICES.values():
        for key in (*service.settings, *service.exit_codes):
            services[key] = (*services.get(key, ()), service.name)
    return {
        "participants": Condition("groups", ("",)),
        "best_and_worst": Condition("options_per_trial", ("2",), is_among=False),
        "allowed_failed_checks": Condition("checks", ("", "0"), is_among=False),
        **{key: Condition("recruitment", names) for key, names in services.items()},
    }


def task_of(values: Mapping[str, Any]) -> Task:
    """The task that these settings ask for. A name that no task has counts as left out."""
    name = str(values.get("task", "")).strip().casefold()
    return trials.task_for({"task": name} if name in trials.TITLES else {}, MAX_OPTIONS)


def unused_by(task: Task) -> list[str]:
    """The keys of the settings that mean nothing to a task."""
    keys = [key for key, names in trials.TASKS_BY_SETTING.items() if task.name not in names]
    return keys if task.shows_options else [*keys, "options_per_trial", "merge_iou"]
