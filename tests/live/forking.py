"""Runs a command in a process that is forked from one that has imported the libraries.

Most commands take less time than those imports do. Django is set up anew in each process.
"""

import gc
import io
import multiprocessing
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

_FORKS = multiprocessing.get_context("forkserver")
# None of these reads Django's settings, which differ between installations.
_FORKS.set_forkserver_preload(
    [
        *("boto3", "celery.app.base", "httpx", "jwt", "markdown_it", "psycopg", "redis"),
        *("django.contrib.auth", "django.core.management", "django.db.migrations.executor"),
        *("django.forms", "django.shortcuts", "django.test", "django.views.generic"),
        *("imagehash", "pandas", "scipy.fftpack", "scipy.optimize", "scipy.stats"),
        *(f"matplotlib.backends.backend_{kind}" for kind in ("agg", "pdf", "svg")),
        *("cropping.methods.registry", "studysite.commands.cli", "studysite.results.reports.files"),
        __name__,
    ]
)


def run_forked(program, commands, folder, environment, input):
    """Runs these commands of `program` in turn, until one fails, as `subprocess.run` would."""
    with TemporaryDirectory() as scratch:
        outputs = [Path(scratch, name) for name in ("stdout", "stderr")]
        process = _FORKS.Process(
            target=_run, args=(program, commands, folder, environment, input, outputs)
        )
        process.start()
        try:
            process.join()
        finally:
            process.kill()
        printed = [output.read_text() for output in outputs]
    return subprocess.CompletedProcess(commands, process.exitcode, *printed)


def _run(program, commands, folder, environment, input, outputs):
    from django.conf import settings
    from django.db import connections

    from studysite.commands.cli import main

    gc.freeze()
    for descriptor, output in enumerate(outputs, start=1):
        os.dup2(os.open(output, os.O_WRONLY | os.O_CREAT), descriptor)
    assert not settings.configured
    sys.stdin = io.StringIO(input)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    try:
        for command in commands:
            sys.argv = [str(program), *command]
            try:
                main(prog_name=program.name)
            except SystemExit as end:
                if end.code:
                    raise
    finally:
        if settings.configured:
            connections.close_all()  # as the end of an ordinary process does
