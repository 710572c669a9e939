"""A Celery worker: a task for each job, and what it does besides, however it was started.

Tasks run in forked processes, so that time limits hold and a crash costs one task. The main process
must therefore never touch CUDA.
"""

import multiprocessing
import os
import socket
import threading
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from typing import Any

from celery import signals
from celery.exceptions import CPendingDeprecationWarning, SecurityWarning
from celery.worker import state
from django.db import InterfaceError, OperationalError, close_old_connections, connections

from cropping.networks.engines import choose_device
from studysite.core.processes import yield_the_processor
from studysite.core.repeating import outlasting_faults
from studysite.work.app import app
from studysite.work.jobs import Job, jobs
from studysite.work.models import GPU, SentTask
from studysite.work.presence import SECONDS_BETWEEN_REPORTS, present, report, worker_name
from studysite.work.reconciler import forget, reconcile
from studysite.work.running import TaskFailed, TaskMustWait, run_task

_SECONDS_TO_CLEAN_UP = 60  # between the soft time limit and the hard one
_SECONDS_BETWEEN_TICKS = 1


def _register(job: Job[Any]) -> None:
    def run(task: Any, ids: list[int]) -> int:
        can_retry = task.request.retries < task.max_retries
        return run_task(job, task.request.id, ids, node.name, can_retry)

    seconds = job.time_limit.total_seconds()
    app.task(
        run,
        name=job.name,
        bind=True,
        autoretry_for=(TaskMustWait, OperationalError, InterfaceError),
        max_retries=4,  # so that the longest wait ends well before the task counts as lost
        retry_backoff=True,
        retry_jitter=False,
        soft_time_limit=seconds,
        time_limit=seconds + _SECONDS_TO_CLEAN_UP,
        throws=(TaskFailed,),
    )


class Node:
    """The worker's main process, which reports to the database and reconciles from a thread."""

    def __init__(self) -> None:
        self.name, self.device = worker_name("eager"), ""
        self._running = ExitStack()
        self._ticking = threading.Lock()
        self._connection: Any = None
        self._reported_queues: set[str] | None = None
        self._next_report = 0.0

    def set_up(self, instance: Any, options: dict[str, Any], **signal: Any) -> None:
        """Finds the device. Unless `-Q` names its queues, a worker with a GPU takes both."""
        yield_the_processor()
        self.name = worker_name(instance.hostname)
        connections.close_all()
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as probe:
            try:
                self.device = probe.submit(choose_device).result()
            except Exception as error:  # Celery would log it, and start all the same
                raise SystemExit(f"Error: {error}") from error
        if self.device == "cpu":
            os.environ["CROPSTUDY_DEVICE"] = "cpu"  # or each child would warn of a card again
        if self.device.startswith("cuda") and not options.get("queues"):
            app.amqp.queues.select_add(GPU)
        os.register_at_fork(
            before=self._pause,
            after_in_parent=self._ticking.release,
            after_in_child=self._ticking.release,
        )

    def start(self, sender: Any, **signal: Any) -> None:
        ticking = present(self.name, lambda: self._tick(sender), _SECONDS_BETWEEN_TICKS)
        self._running.enter_context(ticking)

    def stop(self, **signal: Any) -> None:
        self._running.close()

    def _pause(self) -> None:
        """Holds the thread back for a fork, and closes its connection.

        A process that inherits an open SQLite database believes that it has its parent's locks.
        """
        self._ticking.acquire()
        if self._connection:
            self._connection.close()

    def _tick(self, consumer: Any) -> None:
        with self._ticking, outlasting_faults():
            if not self._connection:
                self._connection = connections["default"]
                self._connection.inc_thread_sharing()
            self._forget_ended_tasks()
            self._report(consumer)
            reconcile()

    def _forget_ended_tasks(self) -> None:
        """Gives up the tasks that ended without saying so, as when their process was killed."""
        started = SentTask.objects.filter(worker=self.name)
        ids = set(started.values_list("pk", flat=True))
        try:
            ended = ids - {request.id for request in state.reserved_requests}
        except RuntimeError:  # the main thread changed the set; the next tick will do
            return
        forget(started.filter(pk__in=ended))

    def _report(self, consumer: Any) -> None:
        is_listening = consumer.connection and state.should_stop is None
        queues = set(app.amqp.queues.consume_from) if is_listening else set()
        if queues != self._reported_queues or time.monotonic() > self._next_report:
            report(self.name, self.device, queues, consumer.controller.concurrency)
            self._reported_queues = queues
            self._next_report = time.monotonic() + SECONDS_BETWEEN_REPORTS


def _check_connection(task: Any, **signal: Any) -> None:
    """Replaces a connection that broke, as Django does before a request."""
    if not task.request.is_eager:
        close_old_connections()


def _send_the_next(**signal: Any) -> None:
    with outlasting_faults():
        reconcile()


def run_worker() -> None:
    """Does what `celery -A studysite worker` does, under a name of its own and with no banner."""
    # Both advise options that `cropstudy worker` does not have.
    for category in (SecurityWarning, CPendingDeprecationWarning):
        warnings.filterwarnings("ignore", category=category)
    app.Worker(
        hostname=f"cropstudy-{os.getpid()}@{socket.gethostname()}",
        quiet=True,
        loglevel="WARNING",
        without_gossip=True,
        without_mingle=True,
    ).start()


node = Node()
signals.celeryd_init.connect(node.set_up, weak=False)
signals.worker_ready.connect(node.start, weak=False)
signals.worker_shutdown.connect(node.stop, weak=False)
signals.task_prerun.connect(_check_connection)
signals.task_postrun.connect(_send_the_next)
for _job in jobs().values():
    _register(_job)
