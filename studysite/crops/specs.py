"""The specs of the library's methods, as this process has read them and as versions store them."""

import hashlib
import time
from functools import cache
from typing import Any

import numpy as np

import cropping
from cropping.common.errors import UnavailableError
from cropping.images.fingerprints import NO_PHOTOS, Fingerprints
from cropping.methods.specs import Spec, read_spec

_SECONDS_BETWEEN_TRIES = 300
_faults: dict[str, tuple[str, float]] = {}  # by source: the cause, and when to try again


@cache
def library_names() -> list[str]:
    """The names of the built-in methods and the installed plug-ins."""
    return cropping.names()


@cache
def spec_of(source: str) -> Spec:
    """The spec of what `cropping.load` gives for `source`.

    A failure is remembered for a while, so that a broken plug-in does not slow every page.
    """
    if source in _faults:
        cause, next_try = _faults[source]
        if time.monotonic() < next_try:
            raise UnavailableError(source, cause)
    try:
        return read_spec(source)
    except UnavailableError as error:
        _faults[source] = error.cause, time.monotonic() + _SECONDS_BETWEEN_TRIES
        raise


def version_fields(spec: Spec, also_seen: Fingerprints = NO_PHOTOS) -> dict[str, Any]:
    """A spec as the fields of a `MethodVersion`. `also_seen` adds to its training photos."""
    return {
        "library_version": spec.version,
        "uses_network": spec.uses_network,
        "card_json": spec.card.to_json(),
        "training_marks": np.union1d(spec.training_photos, also_seen).astype("<u8").tobytes(),
    }


def version_digest(*parts: object) -> str:
    """A hash of what sets a version apart. Stored versions are found by it."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()
