"""How a process that runs tasks tells the database that it, and they, are still there.

Celery's own heartbeat goes through the broker, so it stops just when this must not.
"""

import os
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

from django.db import transaction
from django.db.models.functions import Now

from cropping.common.installed import has_extra
from studysite.core.repeating import outlasting_faults, repeat
from studysite.work.models import SILENCE, SentTask, Worker

SECONDS_BETWEEN_REPORTS = 5


def worker_name(node: str) -> str:
    """A name for this process, unlike that of any other which Celery knows as that node."""
    return f"{node}:{os.getpid()}"


@transaction.atomic
def report(name: str, device: str, queues: Collection[str] = (), processes: int = 1) -> None:
    """Marks a worker as alive, and moves on the deadlines of the tasks that it has started."""
    fields = {
        "device": device,
        "queues": sorted(queues),
        "processes": processes,
        "has_detector": has_extra("people"),
        "last_seen": Now(),
    }
    _, is_new = Worker.objects.update_or_create(fields, name=name)
    if is_new:
        Worker.objects.filter(last_seen__lt=Now() - 3 * SILENCE).delete()
    SentTask.objects.filter(worker=name).update(deadline=Now() + SILENCE)


@contextmanager
def present(name: str, tick: Callable[[], None], seconds: float) -> Iterator[None]:
    """Repeats `tick` in a thread during the block, and then takes the worker off the list."""
    stopped = threading.Event()
    thread = threading.Thread(target=repeat, args=(tick, seconds, stopped), daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()
        with outlasting_faults(), transaction.atomic():
            Worker.objects.filter(name=name).delete()
            SentTask.objects.filter(worker=name).delete()
