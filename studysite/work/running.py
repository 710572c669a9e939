"""What every task does around its job's function, in a worker and in a command alike."""

import logging
import time
from typing import Any

from billiard.exceptions import SoftTimeLimitExceeded
from django.db import connection, transaction
from django.db.models import F
from django.db.models.functions import Now

from cropping.common.errors import InputError
from studysite.core.troubles import in_plain_words, will_pass
from studysite.work.jobs import Job
from studysite.work.leases import Lease
from studysite.work.models import FAILED, PENDING, SILENCE, SentTask, Worker

MAX_ATTEMPTS = 3
_SECONDS_TO_POSTPONE = 5
log = logging.getLogger(__name__)


class TaskFailed(Exception):
    """The cause is stored with the rows, and in the log if it was unexpected."""


class TaskMustWait(Exception):
    """A fault that will pass. The task still holds its rows, and has to be retried."""


def run_task(job: Job[Any], task_id: str, ids: list[int], worker: str, can_retry: bool) -> int:
    """Runs a job on the rows that the task holds, and gives their number.

    A task that comes twice, or after it was given up, does nothing.
    """
    started = time.monotonic()
    lease = _start(job, task_id, ids, worker)
    if not lease:
        return 0
    try:
        if lease.rows:
            job.run(lease)
    except KeyboardInterrupt:  # the rows are not to blame
        lease.postpone(0, "")
        raise
    except Exception as error:
        raise _settle(job, lease, error, can_retry) from error
    count = len(lease.rows)
    rate = count / (time.monotonic() - started)
    with transaction.atomic():
        Worker.objects.filter(name=worker).update(
            finished=F("finished") + count, rate=0.75 * F("rate") + 0.25 * rate
        )
        SentTask.objects.filter(pk=task_id).delete()
    return count


def _start(job: Job[Any], task_id: str, ids: list[int], worker: str) -> Lease[Any] | None:
    """Counts an attempt at each row beforehand, because a crash leaves no time for it."""
    unstarted = SentTask.objects.filter(pk=task_id, worker="")
    if not unstarted.exists():
        return None
    held = job.rows().filter(pk__in=ids, holder=task_id, state=PENDING)
    with transaction.atomic():
        if not unstarted.update(worker=worker, deadline=Now() + SILENCE):
            return None
        cause = f"it stopped its worker {MAX_ATTEMPTS} times, perhaps for lack of memory"
        held.filter(attempts__gte=MAX_ATTEMPTS).update(state=FAILED, holder="", error=cause)
        held.update(attempts=F("attempts") + 1)
    return Lease(held.model, task_id, list(held))


def _settle(job: Job[Any], lease: Lease[Any], error: Exception, can_retry: bool) -> Exception:
    """Stores what an error means for the task's rows, and gives what the task should raise."""
    cause, is_passing = _cause(error), will_pass(error)
    if is_passing:
        log.warning("%s must wait: %s", job.title, error)
        connection.close()
    elif len(lease.rows) == 1 and not isinstance(error, InputError):
        log.error("%s failed", job.title, exc_info=error)
    task = SentTask.objects.filter(pk=lease.task_id)
    with transaction.atomic():
        if is_passing and can_retry:
            lease.held().update(attempts=F("attempts") - 1, error=cause)
            task.update(worker="", deadline=Now() + SILENCE)
            return TaskMustWait(cause)
        if is_passing:
            lease.postpone(_SECONDS_TO_POSTPONE, cause)
        elif len(lease.rows) == 1:
            lease.fail(lease.rows[0], cause)
        else:
            lease.held().update(error=cause)  # having been tried, each is now sent alone
        task.delete()
    return TaskFailed(cause)


def _cause(error: Exception) -> str:
    if isinstance(error, SoftTimeLimitExceeded):
        return "it ran past its time limit"
    return in_plain_words(error)
