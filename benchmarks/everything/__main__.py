"""Has each size timed in a process of its own, and prints the times side by side."""

import multiprocessing
import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.common import row
from benchmarks.everything.stopwatch import Stopwatch, Timing
from benchmarks.everything.tour import tour

_SLOWEST = 15
_NOISE_SECONDS, _FEW_QUERIES = 0.1, 20


def _timed_apart(folder: Path, scale: int) -> Stopwatch:
    """Django's settings name one installation for as long as its process lives."""
    task = os.environ.get("TASK", "choose")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(tour, folder / f"{task}-{scale}", task, scale).result()


def _print_table(title: str, names: list[str], watches: dict[int, Stopwatch]) -> None:
    print(f"\n## {title}\n")
    row("Step", *(f"{scale} x: CPU | wall | queries" for scale in watches))
    for name in names:
        row(name, *(watch.timings[name] for watch in watches.values()))


def _outgrows(small: Timing, large: Timing, growth: float) -> bool:
    return large.cpu > max(_NOISE_SECONDS, growth * small.cpu)


def _asks_for_each_row(small: Timing, large: Timing) -> bool:
    return large.queries > max(_FEW_QUERIES, 3 * small.queries)


def _print_report(watches: dict[int, Stopwatch]) -> None:
    small, large = watches[min(watches)].timings, watches[max(watches)].timings
    names, growth = [name for name in small if name in large], max(watches) / min(watches)
    tables = {
        "Everything": names,
        "The slowest": sorted(names, key=lambda name: -large[name].cpu)[:_SLOWEST],
        "Grows faster than the data": [n for n in names if _outgrows(small[n], large[n], growth)],
        "Its queries grow": [n for n in names if _asks_for_each_row(small[n], large[n])],
    }
    for title, rows in tables.items():
        _print_table(title, rows, watches)
    print("\n## Not timed\n")
    for name, why in watches[max(watches)].untimed.items():
        row(name, why)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix=".benchmark-", dir=".") as temporary:
        kept = Path(os.environ.get("KEEP", temporary)).resolve()
        scales = [int(argument) for argument in sys.argv[1:]] or [1, 10]
        _print_report({scale: _timed_apart(kept, scale) for scale in scales})
