"""What is left of each kind of work, and retrying, cancelling or dismissing some of it."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Count, QuerySet

from cropping.common.errors import InputError
from studysite.core.batches import update_in_batches
from studysite.stats.wording import counted, listed
from studysite.work.jobs import Job, jobs
from studysite.work.leases import UNTRIED
from studysite.work.models import CANCELLED, DISMISSED, FAILED, PENDING, SentTask, Worker
from studysite.work.reconciler import send_soon

RETRY, CANCEL, DISMISS, RETRY_DISMISSED = ACTIONS = "retry", "cancel", "dismiss", "retry-dismissed"
_SHOWN = 20


@dataclass
class Queue:
    job: Job[Any]
    counts: dict[str, int]  # by state
    owners: list[tuple[str, int]]  # the sets or studies that wait, with how many rows
    troubled: list[Any]


def queues() -> list[Queue]:
    return [_queue_of(job) for job in jobs().values()]


def _queue_of(job: Job[Any]) -> Queue:
    unfinished = job.rows().filter(state__in=[PENDING, FAILED, CANCELLED, DISMISSED])
    counts = dict(unfinished.order_by().values_list("state").annotate(Count("pk")))
    waiting = unfinished.filter(state=PENDING).order_by(job.owner).values_list(job.owner)
    troubled = unfinished.filter(state__in=[PENDING, FAILED]).exclude(error="")
    owners = [(name, count) for name, count in waiting.annotate(Count("pk"))[:_SHOWN] if name]
    return Queue(job, counts, owners, list(troubled[:_SHOWN]))


def in_hand(worker: Worker) -> list[str]:
    """What each of a worker's tasks is doing, and for which sets or studies."""
    descriptions = []
    for task in SentTask.objects.filter(worker=worker.name, job__in=jobs()).order_by("job"):
        job = jobs()[task.job]
        rows = job.rows().filter(state=PENDING, holder=task.pk)
        owners = sorted({str(name) for name in rows.values_list(job.owner, flat=True) if name})
        descriptions.append(f"{job.title}: {listed(owners, 3)}" if owners else job.title)
    return descriptions


def change_queue(number: int, action: str, row: int | None = None, owner: str = "") -> str:
    """Acts on one row, on those of one set or study, or on all of that kind. Says what it did."""
    job = jobs().get(number)
    if not job:
        raise InputError(f"there is no queue {number}")
    rows = job.rows() if row is None else job.rows().filter(pk=row)
    if owner:
        rows = rows.filter(**{job.owner: owner})
    count, outcome = _apply(action, rows, is_single=row is not None)
    return f"{job.title}: {counted(count, 'piece')} of work {outcome}."


def _apply(action: str, rows: QuerySet[Any], is_single: bool) -> tuple[int, str]:
    """Changes the rows that the action suits. Gives their number, and what became of them."""
    if action == CANCEL:
        pending = rows.filter(state=PENDING)
        return update_in_batches(pending, state=CANCELLED, holder="", error=""), "cancelled"
    if action == DISMISS:
        return update_in_batches(rows.filter(state=FAILED), state=DISMISSED), "dismissed"
    if action == RETRY_DISMISSED:
        states = [DISMISSED]
    else:
        states = [FAILED, CANCELLED, DISMISSED] if is_single else [FAILED, CANCELLED]
    count = update_in_batches(rows.filter(state__in=states), **UNTRIED)
    send_soon()
    return count, "will be tried again"
