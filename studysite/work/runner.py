"""One process's share of the work: claims a batch, runs it, and keeps its lease alive."""

import logging
import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.db import Error as DatabaseError
from django.db import connection
from django.db.models import QuerySet
from django.db.models.functions import Now

from cropping.common.errors import InputError
from cropping.networks.engines import choose_device
from studysite.core.troubles import in_plain_words, will_pass
from studysite.stats.wording import listed
from studysite.work.jobs import Job, jobs
from studysite.work.leases import Lease, claim, claimable
from studysite.work.models import SILENCE, Worker

CPU, GPU = "cpu", "gpu"
_BEAT_SECONDS, _RETRY_SECONDS = 3, 5
log = logging.getLogger(__name__)


class Runner:
    def __init__(self, listens: bool) -> None:
        self.name = f"{socket.gethostname()}:{os.getpid()}"
        self.device = choose_device()
        self.has_gpu = self.device.startswith("cuda")
        self.queue = (GPU if self.has_gpu else CPU) if listens else ""
        self._jobs = jobs()
        self._in_hand: tuple[Job[Any], Lease[Any]] | None = None
        self._finished, self._rate = 0, 0.0

    def has_work(self) -> bool:
        return any(claimable(rows).exists() for _, rows in self._offers())

    def work_once(self) -> bool:
        """Whether there was anything to do."""
        for job, rows in self._offers():
            started = time.monotonic()
            if lease := claim(rows, (self.has_gpu and job.gpu_batch) or job.batch):
                self._run(job, lease)
                self._finished += len(lease.rows)
                self._rate += (len(lease.rows) / (time.monotonic() - started) - self._rate) / 4
                return True
        return False

    @contextmanager
    def beating(self) -> Iterator[None]:
        stopped = threading.Event()
        heart = threading.Thread(
            target=repeat, args=(self._beat, _BEAT_SECONDS, stopped), daemon=True
        )
        heart.start()
        try:
            yield
        finally:
            stopped.set()
            heart.join()
            with suppress(DatabaseError):
                Worker.objects.filter(name=self.name).delete()

    def _offers(self) -> Iterator[tuple[Job[Any], QuerySet[Any]]]:
        leaves_to_gpu = not self.has_gpu and Worker.objects.alive().filter(queue=GPU).exists()
        for job in self._jobs:
            rows = job.rows().filter(job.is_ready) if job.is_ready else job.rows()
            yield job, rows.exclude(job.prefers_gpu) if leaves_to_gpu and job.prefers_gpu else rows

    def _run(self, job: Job[Any], lease: Lease[Any]) -> None:
        self._in_hand = job, lease
        try:
            if lease.rows:
                job.run(lease)
        except Exception as error:
            cause = in_plain_words(error)
            if will_pass(error):
                log.warning("%s must wait: %s", job.title, error)
                connection.close()
                lease.postpone(_RETRY_SECONDS, cause)
            elif len(lease.rows) > 1:
                lease.postpone(0, cause, counts=True)  # each is now tried alone
            else:
                if not isinstance(error, InputError):
                    log.exception("%s failed", job.title)
                lease.fail(lease.rows[0], cause)
        finally:
            self._in_hand = None

    def _beat(self) -> None:
        doing = ""
        if in_hand := self._in_hand:
            job, lease = in_hand
            lease.renew()
            owners = set(lease.held().values_list(job.owner, flat=True)) - {None}
            doing = f"{job.title}: {listed(sorted(owners), 3)}" if owners else job.title
        now = {"device": self.device, "queue": self.queue, "in_hand": doing, "last_seen": Now()}
        now |= {"finished": self._finished, "rate": self._rate}
        if Worker.objects.update_or_create(now, name=self.name)[1]:
            Worker.objects.filter(last_seen__lt=Now() - 4 * SILENCE).delete()


def repeat(action: Callable[[], object], seconds: float, stopped: threading.Event) -> None:
    """For a thread that has to outlast a restart of the database or a full disk."""
    while not stopped.is_set():
        try:
            action()
        except (DatabaseError, OSError) as error:
            log.warning("The database can't be used just now: %s", error)
            connection.close()
        stopped.wait(seconds)
    connection.close()


def wait_for(remaining: Callable[[], int], description: str) -> None:
    """Returns when nothing remains. This process does the work unless a worker is up."""
    from tqdm import tqdm

    runner = Runner(listens=False)
    with runner.beating(), tqdm(desc=description, total=0, leave=False, disable=None) as progress:
        while left := remaining():
            progress.total = total = max(progress.total or 0, left)
            progress.update(total - left - progress.n)
            if Worker.objects.alive().exclude(queue="").exists() or not runner.work_once():
                time.sleep(0.2)
