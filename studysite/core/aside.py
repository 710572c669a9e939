"""Runs long work in a process of its own, at low priority, so that it holds up no vote.

Python runs one thread of a process at a time, so a thread would not do. This is for work whose
result a request awaits, or that can't count on a worker. All other long work is a task.
"""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import redirect_stdout, suppress
from pkgutil import resolve_name

from cropping.common.processes import end_with

# Only the web server's processes set this. Any other has no votes to hold up, and works itself.
serves_votes = threading.Event()

_NICENESS = 10  # after votes, but before a worker's crops, because a researcher is waiting
_BYTES_AT_ONCE = 2**18
_turn = threading.Lock()
_unfinished: set[tuple[object, ...]] = set()


def output_of(function: Callable[..., Iterable[bytes]], *arguments: object) -> Iterator[bytes]:
    """The bytes of a module's function, whose arguments must be fit for JSON.

    If it fails, its traceback goes to the log, and this raises `ChildProcessError`.
    """
    if serves_votes.is_set():
        return _from_child(function, arguments)
    return iter(function(*arguments))


def start(function: Callable[..., None], *arguments: object) -> None:
    """Runs a module's function likewise. A process that serves votes does not wait for it.

    It has one such child at a time, and a call that is waiting or running is not made twice.
    """
    if not serves_votes.is_set():
        function(*arguments)
    elif (function, arguments) not in _unfinished:
        _unfinished.add((function, arguments))
        threading.Thread(target=_run_in_turn, args=[function, arguments], daemon=True).start()


def _run_in_turn(function: Callable[..., None], arguments: tuple[object, ...]) -> None:
    try:
        with _turn:
            list(_from_child(function, arguments))
    finally:
        _unfinished.discard((function, arguments))


def _from_child(function: Callable[..., object], arguments: Sequence[object]) -> Iterator[bytes]:
    name = f"{function.__module__}:{function.__name__}"
    command = [sys.executable, "-P", "-m", __name__, str(os.getpid()), name, json.dumps(arguments)]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as child:
        assert child.stdout
        while part := child.stdout.read(_BYTES_AT_ONCE):
            yield part
    if child.returncode:
        raise ChildProcessError(f"{name} ended with the status {child.returncode}")


def _run_as_child(parent: str, name: str, arguments: str) -> None:
    os.nice(_NICENESS)
    end_with(int(parent))
    from studysite.core.database import start_django

    with (
        suppress(BrokenPipeError),  # the download was given up
        os.fdopen(os.dup(sys.stdout.fileno()), "wb") as output,
        redirect_stdout(sys.stderr),  # so that nothing printed ends up in a file
    ):
        start_django()
        output.writelines(resolve_name(name)(*json.loads(arguments)) or ())


if __name__ == "__main__":
    _run_as_child(*sys.argv[1:])
