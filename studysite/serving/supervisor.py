"""Runs the web server and the worker as children, restarts them, and never leaves one behind."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from cropping.common.errors import InputError
from cropping.common.processes import end_with
from studysite.core.processes import yield_the_processor
from studysite.serving.web import SECONDS_TO_STOP, run_web


def supervise(roles: Sequence[Sequence[str]], when_started: Callable[[], None]) -> None:
    """Keeps a child running for each role, until SIGINT, SIGTERM or SIGHUP.

    A role is the arguments of this module.
    """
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
                child.wait(SECONDS_TO_STOP)
            child.kill()
            child.wait()


def is_listening(host: str, port: int) -> bool:
    with suppress(OSError), socket.create_connection((host, port), timeout=1):
        return True
    return False


def check_port(host: str, port: int) -> None:
    """Refuses a port that is in use.

    granian would share it, and half the requests would go elsewhere.
    """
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


def _worker() -> None:
    from studysite.core.database import start_django

    yield_the_processor()  # before the imports, so that the site is up first
    start_django()
    from studysite.work.worker import run_worker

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
    end_with(int(_parent))
    _allow_many_connections()
    if _role == "web":
        run_web(*_arguments)
    else:
        _worker()
