"""Makes an installation, or copies a kept one, and times everything on it."""

import os
import pickle
import shutil
from pathlib import Path

from benchmarks.everything import calls, commands
from benchmarks.everything.inputs import write_inputs
from benchmarks.everything.stopwatch import Stopwatch
from studysite.core.database import start_django


def tour(kept: Path, task: str, scale: int) -> Stopwatch:
    """It works on a copy, because the last commands delete what the first ones made."""
    folder, notes = kept.with_name(f"{kept.name}-in-use"), kept / "timings.pickle"
    shutil.rmtree(folder, ignore_errors=True)
    if notes.exists():
        shutil.copytree(kept, folder)
    else:
        write_inputs(folder, task, photos=100 * scale, people=40 * scale)
    os.chdir(folder)
    os.environ |= {"CROPSTUDY_DATA": str(folder / "data"), "CROPSTUDY_HOSTS": "testserver"}
    start_django()
    from benchmarks.everything import pages  # its models need Django to have started

    if notes.exists():
        watch = pickle.loads(notes.read_bytes())
    else:
        watch = Stopwatch()
        commands.time_making(watch, people=40 * scale)
        shutil.copytree(folder, kept, dirs_exist_ok=True)
        notes.write_bytes(pickle.dumps(watch))
    commands.time_starting(watch)
    pages.time_pages(watch)
    commands.time_reading(watch, photos=100 * scale, people=40 * scale)
    calls.time_calls(watch)
    commands.time_correcting(watch)
    commands.note_untimed(watch)
    shutil.rmtree(folder)
    return watch
