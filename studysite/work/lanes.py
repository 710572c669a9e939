"""What is missing and not yet sent, in lanes that take turns: a study's options, a set's uploads.

Only a few tasks of a lane are out at a time, so a short lane never waits for a long one to end.
"""

import secrets
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Now

from studysite.work.jobs import BACKGROUND, Job, jobs
from studysite.work.models import GPU, PENDING, SILENCE, SentTask

_SLOW_LANE = "slow"  # all long and background work shares it


@dataclass(frozen=True)
class Lane:
    name: str
    job: Job[Any]
    rows: QuerySet[Any]  # ready, and with no task

    def only(self, condition: Q) -> "Lane":
        return replace(self, rows=self.rows.filter(condition))

    def has_room(self, queue: str, width: int) -> bool:
        return SentTask.objects.filter(lane=self.name, queue=queue).count() < width

    def reserve(self, queue: str, width: int) -> tuple[str, list[int]] | None:
        """Makes a new task the holder of the next batch, and gives its id and the rows' ids.

        Gives nothing if no row waits, or if `width` tasks of this lane are in that queue already.
        """
        if not self.has_room(queue, width) or not (holders := self._next_batch(queue)):
            return None
        task_id = secrets.token_hex(12)
        batch = self.rows.model._default_manager.filter(pk__in=holders, holder__in=holders.values())
        with transaction.atomic():  # another process may have sent them since they were read
            if not self.has_room(queue, width) or not _unsent(batch).update(holder=task_id):
                return None
            SentTask.objects.create(
                id=task_id,
                job=self.job.number,
                lane=self.name,
                queue=queue,
                deadline=Now() + SILENCE,
            )
        return task_id, list(holders)

    def _next_batch(self, queue: str) -> dict[int, str]:
        """Each row's last holder, by its id.

        A row that was tried before goes alone, so that it can't take others down again.
        """
        size = self.job.gpu_batch if queue == GPU and self.job.gpu_batch else self.job.batch
        rows = list(self.rows.values_list("pk", "holder", "attempts", named=True)[:size])
        if rows and rows[0].attempts:
            return {rows[0].pk: rows[0].holder}
        return {row.pk: row.holder for row in rows if not row.attempts}


def lanes() -> Iterator[Lane]:
    """The lanes that have pending rows, by priority."""
    for job in sorted(jobs().values(), key=lambda job: job.priority):
        pending = job.rows().filter(state=PENDING)
        if not pending.exists():
            continue
        ready = _unsent(job.rows()).filter(job.is_ready or Q())
        if job.is_long or job.priority == BACKGROUND:
            yield Lane(_SLOW_LANE, job, ready)
            continue
        field = job.lane or job.owner
        for value in pending.order_by(field).values_list(field, flat=True).distinct():
            yield Lane(f"{job.number}/{value}", job, ready.filter(**{field: value}))


def _unsent(rows: QuerySet[Any]) -> QuerySet[Any]:
    due = rows.filter(Q(due=None) | Q(due__lte=Now()), state=PENDING)
    return due.exclude(holder__in=SentTask.objects.values("pk"))
