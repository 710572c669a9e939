"""The kinds of work. Each app declares its own in a `tasks` module."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from typing import Any, Generic

from django.db.models import Q, QuerySet
from django.utils.module_loading import autodiscover_modules

from studysite.work.leases import Lease, Row

INTERACTIVE, NORMAL, BACKGROUND = 0, 3, 9  # Celery's priorities, of which Redis takes 0 first
_jobs: list["Job[Any]"] = []


@dataclass(frozen=True, kw_only=True)
class Job(Generic[Row]):
    name: str  # of its Celery task
    title: str
    number: int  # its ID in `cropstudy queue`
    rows: Callable[[], QuerySet[Row]]  # in the order to work in
    run: Callable[[Lease[Row]], None]
    owner: str  # the way from a row to the name of its set or study
    lane: str = ""  # the field whose values take turns, if that is not `owner`
    priority: int = NORMAL
    is_long: bool = False  # one task can take hours, so it must not have the last free process
    batch: int = 1
    gpu_batch: int | None = None
    is_ready: Q | None = None  # rows that wait for other work are not
    prefers_gpu: Q | None = None

    @property
    def time_limit(self) -> timedelta:
        """How long one task may take."""
        return timedelta(hours=12) if self.is_long else timedelta(minutes=15)


def declare(job: Job[Any]) -> None:
    _jobs.append(job)


@cache
def jobs() -> dict[int, Job[Any]]:
    """Every app's jobs, by their numbers and in that order."""
    autodiscover_modules("tasks")
    by_number = {job.number: job for job in sorted(_jobs, key=lambda job: job.number)}
    assert len(by_number) == len(_jobs), "two jobs have one number"
    return by_number
