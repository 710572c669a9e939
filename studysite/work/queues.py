"""What is left of each kind of work, and retrying, cancelling or dismissing some of it."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Count, QuerySet

from cropping.common.errors import InputError
from studysite.stats.wording import counted
from studysite.work.doorbell import ring
from studysite.work.jobs import Job, jobs
from studysite.work.leases import UNTRIED
from studysite.work.models import CANCELLED, DISMISSED, FAILED, PENDING

RETRY, CANCEL, DISMISS, RETRY_DISMISSED = ACTIONS = "retry", "cancel", "dismiss", "retry-dismissed"
_SHOWN = 20


@dataclass
class Queue:
    job: Job[Any]
    counts: dict[str, int]  # by state
    owners: list[tuple[str, int]]  # the sets or studies that wait, with how many rows
    troubled: list[Any]


def queues() -> list[Queue]:
    found = []
    for job in jobs():
        unfinished = job.rows().filter(state__in=[PENDING, FAILED, CANCELLED, DISMISSED])
        counts = dict(unfinished.order_by().values_list("state").annotate(Count("pk")))
        waiting = unfinished.filter(state=PENDING).order_by(job.owner).values_list(job.owner)
        troubled = unfinished.filter(state__in=[PENDING, FAILED]).exclude(error="")
        owners = [(name, count) for name, count in waiting.annotate(Count("pk"))[:_SHOWN] if name]
        found.append(Queue(job, counts, owners, list(troubled[:_SHOWN])))
    return found


def change_queue(rank: int, action: str, row: int | None = None, owner: str = "") -> str:
    """Acts on one row, on those of one set or study, or on all of that kind. Says what it did."""
    job = next((job for job in jobs() if job.rank == rank), None)
    if not job:
        raise InputError(f"there is no queue {rank}")
    rows = job.rows() if row is None else job.rows().filter(pk=row)
    if owner:
        rows = rows.filter(**{job.owner: owner})
    count, done = _apply(action, rows, is_single=row is not None)
    return f"{job.title}: {counted(count, 'piece')} of work {done}."


def _apply(action: str, rows: QuerySet[Any], is_single: bool) -> tuple[int, str]:
    if action == CANCEL:
        return rows.filter(state=PENDING).update(state=CANCELLED, holder="", error=""), "cancelled"
    if action == DISMISS:
        return rows.filter(state=FAILED).update(state=DISMISSED), "dismissed"
    if action == RETRY_DISMISSED:
        states = [DISMISSED]
    else:
        states = [FAILED, CANCELLED, DISMISSED] if is_single else [FAILED, CANCELLED]
    count = rows.filter(state__in=states).update(**UNTRIED)
    ring()
    return count, "will be tried again"
