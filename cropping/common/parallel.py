"""Work ahead in threads without holding more than a few results."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# More threads than this only add memory: each may hold a decoded photo.
THREADS = min(
    8, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
)
CPU_BATCH = 8 * THREADS  # enough items that cores seldom wait for the last one
_OUR_THREAD = "map_ahead"


def map_ahead(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int = THREADS
) -> Iterator[Result]:
    """Like `map`, in order, but in threads that work a few items ahead.

    `Executor.map` would take in all the items at once.
    """
    pending: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(threads, _OUR_THREAD)
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def map_on_cores(function: Callable[..., Result], *arguments: Sequence[object]) -> list[Result]:
    """Like `map`, with a call on each core. A single call is made here, and may use them all."""
    calls = list(zip(*arguments, strict=True))
    if len(calls) == 1:
        return [function(*calls[0])]
    return list(map_ahead(lambda call: function(*call), calls))


def is_one_of_many() -> bool:
    """Whether this is a thread of `map_ahead`, whose others keep the other cores busy."""
    return threading.current_thread().name.startswith(_OUR_THREAD)
