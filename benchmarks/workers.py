"""Two workers against one, how long a study waits, and how soon lost work is sent again.

The parts need an otherwise idle machine. `scaling` gives each worker a core of its own.
"""

import os
import shutil
import signal
import sqlite3
import subprocess
import time
from collections.abc import Callable
from contextlib import closing

import psutil

from benchmarks.common import FCDB, installation, measured, row, run_parts
from cropping.datasets import read_dataset
from tests.helpers import photo_folder
from tests.live.installation import CROPSTUDY, Installation
from tests.services import wait_until

PHOTOS = int(os.environ.get("PHOTOS", 1000))


def _with_photos(site: Installation) -> None:
    photo_folder(site.folder / "photos", PHOTOS)
    site.run("import_images", "photos", "--name=many")


def _start_worker(site: Installation, core: int | None = None) -> subprocess.Popen[bytes]:
    pinned = [] if core is None else ["taskset", "--cpu-list", str(core)]
    return site.start("worker", program=[*pinned, CROPSTUDY])


def _seconds_until(condition: Callable[[], object]) -> float:
    started = time.perf_counter()
    wait_until(condition, 600)
    return time.perf_counter() - started


def _count(site: Installation, query: str) -> int:
    """Asks the database directly, because a page would take the workers' processor."""
    with closing(sqlite3.connect(site.folder / "data/cropstudy.sqlite3")) as database:
        return int(database.execute(f"SELECT count(*) FROM {query}").fetchone()[0])


def _crops(site: Installation, state: str) -> int:
    return _count(site, f"crops_crop WHERE state = '{state}'")


def _open_study(site: Installation, slug: str) -> float:
    """Opens a study of 20 photos at a shape that nothing else has, and gives the seconds."""
    aspect = f"{100 + len(slug)}:100"
    settings = f'image_sets = ["few"]\naspect = "{aspect}"'
    (site.folder / f"{slug}.toml").write_text(settings)
    return _seconds_until(lambda: site.run("create_study", f"{slug}.toml", "--open"))


def scaling() -> None:
    """The sheets' crops of new photos, from the first that is stored to the last."""
    row("workers", "photos a second", "memory")
    for count in (1, 2):
        with installation() as site:
            _with_photos(site)
            workers = [_start_worker(site, core) for core in range(count)]
            first = wait_until(lambda: _crops(site, "done"))
            seconds = _seconds_until(lambda: not _crops(site, "pending"))
            photos = PHOTOS * (1 - first / _crops(site, "done"))
            parents = [psutil.Process(worker.pid) for worker in workers]
            processes = [
                *parents,
                *(child for parent in parents for child in parent.children(True)),
            ]
            memory = sum(process.memory_full_info().pss for process in processes)
            row(count, f"{photos / seconds:.1f}", f"{memory / 1e6:.0f} MB")


def waiting() -> None:
    """A small study beside a large one of the same photos, and alone."""
    with installation() as site:
        _with_photos(site)
        photo_folder(site.folder / "few", 20, first=PHOTOS - 20)
        site.run("import_images", "few", "--name=few")
        site.run("queue", "cancel", "90")
        row("with no worker", f"{_open_study(site, 'a'):.1f} s")
        _start_worker(site)
        wait_until(lambda: _count(site, "work_worker"))
        row("with an idle worker", f"{_open_study(site, 'ab'):.1f} s")
        (site.folder / "large.toml").write_text('image_sets = ["many"]')
        site.run("create_study", "large.toml")
        row("beside a large study", f"{_open_study(site, 'abc'):.1f} s")
        row("the large study's crops that still wait", _crops(site, "pending"))


def recovery() -> None:
    """From killing a worker in mid-task until another has started on its rows."""
    with installation() as site:
        _with_photos(site)
        first = _start_worker(site)
        wait_until(lambda: _count(site, "work_senttask WHERE worker != ''"))
        os.killpg(first.pid, signal.SIGKILL)
        _start_worker(site)
        seconds = _seconds_until(lambda: _count(site, "crops_crop WHERE attempts > 1"))
        row("lost work is started again after", f"{seconds:.1f} s")


def rivals() -> None:
    """Opening the preset `paper-rivals` on 100 photos of FCDB that no method has cropped."""
    with installation() as site:
        (photos := site.folder / "photos").mkdir()
        for sample in read_dataset(FCDB, split="test").samples[:100]:
            shutil.copy(sample.path, photos)
        settings = 'preset = "paper-rivals"\nimage_sets = ["new"]\nimages_per_set = 100'
        (site.folder / "rivals.toml").write_text(settings)
        row("command", "seconds", "seconds of CPU")
        for command in ("import_images photos --name=new", "create_study rivals.toml --open"):
            before = _cpu_seconds_of_children()
            seconds, _ = measured(*command.split(), site=site)
            row(command, f"{seconds:.1f}", f"{_cpu_seconds_of_children() - before:.1f}")
        assert _crops(site, "done") >= 500


def _cpu_seconds_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system


if __name__ == "__main__":
    run_parts({"scaling": scaling, "waiting": waiting, "recovery": recovery, "rivals": rivals})
