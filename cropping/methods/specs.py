"""What is known of a method without running it: its card, its version and what it needs.

The library's own methods are read from their weights files, which builds no network. A plug-in is
asked in a process of its own, so that nothing it does on import reaches the one that lists it.
"""

import json
import os
import subprocess
import sys
from dataclasses import asdict, dataclass

import numpy as np

from cropping.common.errors import InputError, UnavailableError
from cropping.images.fingerprints import Fingerprints
from cropping.methods.base import Method
from cropping.methods.registry import Loader, blamed_on, is_plug_in
from cropping.methods.trained import can_be_fused
from cropping.weights.cards import Card

PLUG_IN_SECONDS = 60


@dataclass(frozen=True, eq=False)
class Spec:
    """A method as plain data."""

    card: Card
    version: str
    uses_network: bool
    uses_people: bool
    training_photos: Fingerprints
    grid: str = ""  # a scorer's candidates; empty for a method that can't be fused

    @classmethod
    def of(cls, method: Method) -> "Spec":
        return cls(
            method.card,
            method.version,
            method.uses_network,
            method.uses_people,
            np.asarray(method.training_photos, dtype=np.uint64),
            method.grid if can_be_fused(method) else "",
        )

    def to_json(self) -> str:
        return json.dumps(asdict(self) | {"training_photos": self.training_photos.tolist()})

    @classmethod
    def from_json(cls, text: str) -> "Spec":
        fields = json.loads(text)
        fields["card"] = Card(**fields["card"])
        fields["training_photos"] = np.array(fields["training_photos"], dtype=np.uint64)
        return cls(**fields)


def read_spec(name: str, loader: Loader | None = None) -> Spec:
    """The spec of what `load` takes. If it can't be had, `UnavailableError` says why.

    Methods that are read through one `loader` read the weights that they share only once.
    """
    if is_plug_in(name):
        return _ask_plug_in(name)
    return _read_here(name, loader or Loader())


def _read_here(name: str, loader: Loader) -> Spec:
    try:
        with blamed_on(name):
            return Spec.of(loader.load(name))
    except UnavailableError as error:
        raise UnavailableError(name, error.cause) from error
    except InputError as error:
        raise UnavailableError(name, str(error)) from error


def _ask_plug_in(name: str) -> Spec:
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-m", __name__, name],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            timeout=PLUG_IN_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        raise UnavailableError(name, f"it did not load within {PLUG_IN_SECONDS} s") from error
    if not child.stdout:
        raise UnavailableError(name, f"it ended its process, with status {child.returncode}")
    if child.returncode:
        raise UnavailableError(name, json.loads(child.stdout))
    return Spec.from_json(child.stdout)


def _answer_parent(name: str) -> None:
    """Prints the plug-in's spec as JSON, or else the cause and ends with status 1."""
    answer = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # the plug-in may print too
    try:
        with blamed_on(name):
            text, status = _read_here(name, Loader()).to_json(), 0
    except UnavailableError as error:
        text, status = json.dumps(error.cause), 1
    with os.fdopen(answer, "w") as pipe:
        pipe.write(text)
    os._exit(status)  # without waiting for threads that the plug-in started


if __name__ == "__main__":
    _answer_parent(sys.argv[1])
