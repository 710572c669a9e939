"""Runs a model in a child process, so that one that hangs, balloons or crashes fails alone."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cropping.common.errors import InputError, PhotoError
from cropping.common.installed import require_posix
from cropping.onnx_models.signatures import Result, Signature, Slot

MODEL_ARRAY = "onnx"  # the ONNX file's bytes, within a weights file
SECONDS_TO_LOAD, SECONDS_A_PHOTO = 60, 30
MAX_MEMORY = 4 * 10**9
_SECONDS_IDLE = 60  # after which the process ends, and frees the model's memory
_MINUTES_BETWEEN_TRIES = 5
_LONGEST_ANSWER = 10**8


class Start(NamedTuple):
    """What the child is told."""

    path: str
    is_packed: bool
    niceness: int
    memory: int
    parent: int
    descriptor: int


class _Child(NamedTuple):
    process: "subprocess.Popen[bytes]"
    connection: Connection


class ModelProcess:
    """A model whose process starts on first use, and serves photo after photo.

    `path` is an ONNX file or, if it `is_packed`, a weights file that holds one. Once the process
    has failed, every call fails at once for some minutes, so no queue waits for each of its photos.
    """

    def __init__(self, path: Path, is_packed: bool = False, niceness: int = 0) -> None:
        self._start = partial(Start, str(path.resolve()), is_packed, niceness)
        self._child: _Child | None = None
        self._signature = Signature([], [])
        self._fault, self._next_try = "", 0.0
        self._idle: threading.Timer | None = None
        self._turn = threading.RLock()

    def signature(self) -> Signature:
        """The model's inputs and outputs."""
        with self._turn:
            self._ask([])
            return self._signature

    def run(self, pixels: NDArray[Any], outputs: Sequence[str]) -> list[Result]:
        """These outputs for one input. `PhotoError` says that the model failed on just this one."""
        header = json.dumps([pixels.dtype.name, pixels.shape, outputs]).encode()
        with self._turn:
            answer = self._ask([header, pixels.tobytes()])
        if "error" in answer:
            raise PhotoError(answer["error"])
        return [
            Result(tuple(shape), None if values is None else np.array(values, dtype=float))
            for shape, values in answer["results"]
        ]

    def stop(self) -> None:
        """Ends the process. The next call starts another."""
        with self._turn:
            if self._idle:
                self._idle.cancel()
            if self._child:
                self._child.process.kill()
                self._child.process.wait()
                self._child.connection.close()
            self._child = None

    def _ask(self, messages: Sequence[bytes]) -> dict[str, Any]:
        """The child's answer to the messages. Without any, this only starts it."""
        require_posix("an ONNX model")  # its process is limited in POSIX's ways
        if time.monotonic() < self._next_try:
            raise InputError(
                f"{self._fault}; after that it is not run for {_MINUTES_BETWEEN_TRIES} minutes"
            )
        try:
            if not self._child or self._child.process.poll() is not None:
                self._load()
            answer = self._exchange(messages, SECONDS_A_PHOTO, "for a photo") if messages else {}
        except BaseException as error:  # after an interruption too, its next answer would be stale
            self.stop()
            if isinstance(error, InputError):
                self._fault = str(error)
                self._next_try = time.monotonic() + 60 * _MINUTES_BETWEEN_TRIES
            raise
        self._stop_when_idle()
        return answer

    def _load(self) -> None:
        self.stop()
        ours, theirs = socket.socketpair()
        with ours, theirs:
            start = self._start(MAX_MEMORY, os.getpid(), theirs.fileno())
            # Not `multiprocessing`, which lets no daemonic process, such as Celery's, have a child.
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.child", json.dumps(start)],
                env=_environment(),
                pass_fds=[start.descriptor],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
            self._child = _Child(process, Connection(ours.detach()))
        answer = self._exchange([], SECONDS_TO_LOAD, "to load")
        if "error" in answer:
            raise InputError(answer["error"])
        self._signature = Signature(
            *([Slot(*slot) for slot in answer[side]] for side in ("inputs", "outputs"))
        )

    def _exchange(self, messages: Sequence[bytes], seconds: float, what: str) -> dict[str, Any]:
        assert self._child
        process, connection = self._child
        try:
            for message in messages:
                connection.send_bytes(message)
            if not connection.poll(seconds):
                raise InputError(f"the model took more than {seconds:g} s {what}, and was stopped")
            answer = json.loads(connection.recv_bytes(_LONGEST_ANSWER))
        except (EOFError, OSError) as error:
            self.stop()
            raise InputError(
                f"the model's process ended with the status {process.returncode}, perhaps for lack"
                " of memory"
            ) from error
        if "out_of_memory" in answer:
            raise InputError(f"the model needs more than {MAX_MEMORY / 1e9:g} GB of memory {what}")
        return answer

    def _stop_when_idle(self) -> None:
        if self._idle:
            self._idle.cancel()
        self._idle = threading.Timer(_SECONDS_IDLE, self.stop)
        self._idle.daemon = True
        self._idle.start()


def _environment() -> dict[str, str]:
    """Only what Python needs, so neither the site's secrets nor settings of the runtime."""
    needed = ("LD_LIBRARY_PATH", "PYTHONHOME")
    return {name: os.environ[name] for name in needed if name in os.environ} | {
        "PYTHONPATH": os.pathsep.join(sys.path),
        "OPENBLAS_NUM_THREADS": "1",  # each further thread's buffers would count as memory
        "ORT_DISABLE_TELEMETRY": "1",  # left alone, ONNX Runtime reports its use to Microsoft
    }
