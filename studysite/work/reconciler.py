"""Sends a task for whatever the database lacks and no task is working on.

New work and lost work are alike in that, and both are sent from here only. Any process may
reconcile at any time: a worker does each second and after each task, a web process when a page has
asked for work, and a command while it waits. With nothing to send, that writes nothing.
"""

import logging
import threading
import time
from collections import Counter
from collections.abc import Iterator
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Now

from studysite.core.repeating import outlasting_faults
from studysite.work.jobs import Job, jobs
from studysite.work.lanes import Lane, lanes
from studysite.work.models import CPU, GPU, PENDING, SILENCE, SentTask, Worker

_SECONDS_BETWEEN_REQUESTS = 0.2
_is_requested = threading.Event()
log = logging.getLogger(__name__)


def send_soon() -> None:
    """Has this process reconcile after the commit, from a thread: no page waits for the broker.

    Outside a web process it is left to the workers, which look within a second.
    """
    transaction.on_commit(_is_requested.set)


def reconcile_on_request() -> None:
    """Serves `send_soon` for ever."""
    while _is_requested.wait():
        _is_requested.clear()
        with outlasting_faults():
            reconcile()
        time.sleep(_SECONDS_BETWEEN_REQUESTS)


def reconcile() -> bool:
    """Sends what is missing or lost, and says whether workers can be reached."""
    widths = _lane_widths()
    is_stranded = Q(worker="") & ~Q(queue__in=[*widths, ""])  # its queue's last worker has gone
    is_overdue, is_queued = Q(deadline__lt=Now()), Q(worker="", queue__in=[*widths])
    forget(SentTask.objects.filter(is_stranded | (is_overdue & ~is_queued)))
    if not widths:
        return False
    if not all(map(_send_again, SentTask.objects.filter(is_overdue & is_queued))):
        return False
    for whole_lane in lanes():
        for queue, lane in _routes(whole_lane, widths):
            while reserved := lane.reserve(queue, widths[queue]):
                if not _send(lane.job, queue, *reserved):
                    return False
    return True


def forget(tasks: QuerySet[SentTask]) -> None:
    """Gives those tasks up, so that their unfinished rows are sent again."""
    if tasks.exists():
        with transaction.atomic():
            tasks.delete()


def _lane_widths() -> Counter[str]:
    """For each queue that has workers, how many tasks of one lane it may hold.

    That leaves one process to the other lanes. Leaving more would let the broker give all of a
    lane's tasks to some workers, while others stand idle.
    """
    processes: Counter[str] = Counter()
    for worker in Worker.objects.listening():
        for queue in {CPU, GPU}.intersection(worker.queues):
            processes[queue] += worker.processes
    return Counter({queue: max(count - 1, 1) for queue, count in processes.items()})


def _routes(lane: Lane, widths: Counter[str]) -> Iterator[tuple[str, Lane]]:
    """Parts a lane between the queues. While only one has workers, that one gets it all."""
    if len(widths) == 1:
        yield next(iter(widths)), lane
    elif prefers_gpu := lane.job.prefers_gpu:
        yield GPU, lane.only(prefers_gpu)
        yield CPU, lane.only(~prefers_gpu)
    else:
        yield CPU, lane


def _send_again(task: SentTask) -> bool:
    """Repeats a task that has not started, and says whether the broker could be reached.

    It may be lost, or only queueing. Under the same id, whichever copy comes first does the work,
    so it keeps its turn.
    """
    as_read = SentTask.objects.filter(pk=task.pk, worker="", deadline__lt=Now())
    with transaction.atomic():
        if not as_read.update(deadline=Now() + SILENCE):
            return True  # it has just started, or another process has repeated it
    job = jobs()[task.job]
    ids = job.rows().filter(holder=task.pk, state=PENDING).values_list("pk", flat=True)
    return _send(job, task.queue, task.pk, list(ids))


def _send(job: Job[Any], queue: str, task_id: str, ids: list[int]) -> bool:
    """Hands a task to the broker, and says whether it took it."""
    from studysite.work.app import app  # most processes never send, and need not load Celery

    try:
        app.send_task(job.name, [ids], task_id=task_id, queue=queue, priority=job.priority)
    except Exception as error:  # each broker has errors of its own
        log.warning("The broker can't be reached: %s", error)
        forget(SentTask.objects.filter(pk=task_id, worker=""))
        return False
    return True
