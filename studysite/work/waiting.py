"""A command that waits for work, and runs the tasks itself while no worker can be reached."""

import math
import socket
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from cropping.networks.engines import choose_device
from studysite.work.lanes import Lane, lanes
from studysite.work.presence import SECONDS_BETWEEN_REPORTS, present, report, worker_name
from studysite.work.reconciler import reconcile
from studysite.work.running import TaskFailed, run_task

_SECONDS_BETWEEN_LOOKS, _SECONDS_BETWEEN_LINES = 0.2, 5


class LocalWorker:
    """Runs tasks in this process, with no broker."""

    def __init__(self) -> None:
        self.name = worker_name(f"command@{socket.gethostname()}")
        self._last_turns: dict[str, float] = {}  # by lane

    def work_once(self) -> bool:
        """Runs a task of the lane whose turn it is, and says whether there was one."""
        for lane in sorted(lanes(), key=self._place_in_line):
            if reserved := lane.reserve(queue="", width=sys.maxsize):
                self._last_turns[lane.name] = time.monotonic()
                with suppress(TaskFailed):
                    run_task(lane.job, *reserved, self.name, can_retry=False)
                return True
        return False

    def _place_in_line(self, lane: Lane) -> tuple[int, bool, float]:
        return lane.job.priority, lane.job.is_long, self._last_turns.get(lane.name, 0)


def wait_for(remaining: Callable[[], int], description: str) -> None:
    """Returns when nothing remains, and shows the progress meanwhile."""
    worker = LocalWorker()
    reporting = partial(report, worker.name, choose_device())
    with present(worker.name, reporting, SECONDS_BETWEEN_REPORTS), _progress(description) as show:
        total = 0
        while left := remaining():
            total = max(total, left)
            show(total - left, total)
            if reconcile() or not worker.work_once():
                time.sleep(_SECONDS_BETWEEN_LOOKS)


@contextmanager
def _progress(description: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function that shows how much is done of how much: as a bar, or as lines in a log."""
    from tqdm import tqdm

    last_line = -math.inf

    def show(done: int, total: int) -> None:
        nonlocal last_line
        if not bar.disable:
            bar.total = total
            bar.update(done - bar.n)
        elif time.monotonic() - last_line >= _SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            print(f"{description}: {done:,} of {total:,} done", file=sys.stderr, flush=True)

    with tqdm(desc=description, total=0, leave=False, disable=None) as bar:
        yield show
