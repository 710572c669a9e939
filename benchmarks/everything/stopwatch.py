"""Notes each step's CPU time, wall time and queries."""

import cProfile
import os
import re
import resource
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from django.db import connection


class Timing(NamedTuple):
    cpu: float  # seconds, with those of child processes that have ended
    wall: float
    queries: int  # of this thread

    def __str__(self) -> str:
        return f"{self.cpu:.3f} s | {self.wall:.3f} s | {self.queries:,}"


@dataclass
class Stopwatch:
    timings: dict[str, Timing] = field(default_factory=dict)
    untimed: dict[str, str] = field(default_factory=dict)  # each with the reason

    @contextmanager
    def timing(self, name: str) -> Iterator[None]:
        queries = 0

        def count(execute: Callable[..., Any], *arguments: Any) -> Any:
            nonlocal queries
            queries += 1
            return execute(*arguments)

        cpu, wall = _cpu_seconds(), time.perf_counter()
        profiling = _profiling(name) if "PROFILE" in os.environ else nullcontext()
        with connection.execute_wrapper(count), profiling:
            yield
        self.timings[name] = Timing(_cpu_seconds() - cpu, time.perf_counter() - wall, queries)
        print(name, "|", self.timings[name], file=sys.stderr, flush=True)


def _cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


@contextmanager
def _profiling(name: str) -> Iterator[None]:
    with cProfile.Profile() as profile:
        yield
    profile.dump_stats(Path(os.environ["PROFILE"], re.sub(r"\W+", "-", name)[:80] + ".prof"))
