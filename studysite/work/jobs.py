"""The kinds of work. Each app declares its own in a `tasks` module."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic

from django.db.models import Q, QuerySet
from django.utils.module_loading import autodiscover_modules

from studysite.work.leases import Lease, Row

_jobs: list["Job[Any]"] = []


@dataclass(frozen=True)
class Job(Generic[Row]):
    title: str
    rank: int  # the lowest goes first
    rows: Callable[[], QuerySet[Row]]  # in the order to work in
    run: Callable[[Lease[Row]], None]
    owner: str  # the way from a row to the name of its set or study
    batch: int = 1
    gpu_batch: int | None = None
    is_ready: Q | None = None  # rows that wait for other work are not
    prefers_gpu: Q | None = None


def declare(job: Job[Any]) -> None:
    _jobs.append(job)


def jobs() -> list[Job[Any]]:
    autodiscover_modules("tasks")
    return sorted(_jobs, key=lambda job: job.rank)
