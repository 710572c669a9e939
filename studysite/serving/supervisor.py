"""Runs the web server and the worker as children, restarts them, and never leaves one behind."""

import gc
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from cropping.common.errors import InputError

_SECONDS_TO_STOP = 5


def supervise(roles: Sequence[Sequence[str]], when_started: Callable[[], None]) -> None:
    """Each role is the arguments of this module. Returns on SIGINT, SIGTERM or SIGHUP."""
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN or number != signal.SIGHUP:
            signal.signal(number, lambda *_: stopping.set())
    commands = [[sys.executable, "-P", "-m", __name__, str(os.getpid()), *role] for role in roles]
    children = [subprocess.Popen(command) for command in commands]
    try:
        when_started()
        while not stopping.wait(1):
            for index, child in enumerate(children):
                if child.poll() is not None:
                    print(f"The {roles[index][0]} process ended; restarting it.", file=sys.stderr)
                    children[index] = subprocess.Popen(commands[index])
    finally:
        for child in children:
            child.terminate()
        for child in children:
            with suppress(subprocess.TimeoutExpired):
                child.wait(_SECONDS_TO_STOP)
            child.kill()
            child.wait()


def is_listening(host: str, port: int) -> bool:
    with suppress(OSError), socket.create_connection((host, port), timeout=1):
        return True
    return False


def check_port(host: str, port: int) -> None:
    """granian would share a port that is in use, and half the requests would go elsewhere."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for seconds_left in (2, 1, 0):  # a server that was just stopped may still hold it
        try:
            socket.create_server((host, port), family=family).close()
            return
        except OSError as error:
            if not seconds_left:
                cause = os.strerror(error.errno or 0).lower()
                raise InputError(f"can't serve on {host}:{port} ({cause}); try --port") from error
            time.sleep(1)


def _end_with(parent: int) -> None:
    """Also when the parent is killed outright. Work is safe to cut off at any point."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _load_site(target: str) -> Any:
    _end_with(os.getppid())
    from django.template.loader import render_to_string

    from studysite.serving.gateway import Gateway
    from studysite.serving.wsgi import application

    # isort: split
    from studysite.upkeep.chores import start_chores  # its models need Django to have started

    render_to_string("404.html")  # loads the views and templates now, not in a vote
    start_chores()
    # Each full collection would walk all of Django, pandas and SciPy, and hold up every vote.
    gc.freeze()
    gc.set_threshold(20_000, 20, 100)
    sys.setswitchinterval(0.001)  # a vote waits this long, at each query, behind an export
    return Gateway(application)


def _web(host: str, port: str, processes: str) -> None:
    from django.conf import settings
    from granian import Granian
    from granian.constants import Interfaces
    from granian.log import LogLevels

    options = settings.MEDIA_ROOT / "options"
    options.mkdir(parents=True, exist_ok=True)
    Granian(
        "studysite.serving.wsgi:application",
        host,
        int(port),
        interface=Interfaces.RSGI,
        workers=int(processes),
        backlog=4096,
        backpressure=8192,
        websockets=False,
        log_level=LogLevels.error,
        respawn_failed_workers=True,
        respawn_interval=0.5,
        workers_kill_timeout=_SECONDS_TO_STOP - 2,
        # Options on this disk are served without Python. Their names are unguessable.
        static_path_route=None if settings.S3_BUCKET else ["/options"],
        static_path_mount=None if settings.S3_BUCKET else [options],
    ).serve(target_loader=_load_site)


def _worker() -> None:
    from studysite.core.database import start_django

    start_django()
    from studysite.work.doorbell import run_worker

    os.nice(19)  # votes come first
    run_worker()


def _allow_many_connections() -> None:
    import resource

    with suppress(ValueError):
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(
            resource.RLIMIT_NOFILE, (min(most, 65_536) if most > 0 else 10_240, most)
        )


if __name__ == "__main__":
    _parent, _role, *_arguments = sys.argv[1:]
    _end_with(int(_parent))
    _allow_many_connections()
    _web(*_arguments) if _role == "web" else _worker()
