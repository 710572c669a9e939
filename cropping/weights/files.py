"""A weights file: safetensors with the model card inside. Reading one never runs code."""

import hashlib
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from cropping.common.errors import InputError
from cropping.common.writing import replacing
from cropping.weights.architectures import MOBILENET_V2
from cropping.weights.cards import Card

SHIPPED = Path(__file__).parent
SUFFIX = ".safetensors"
FORMAT = "2"
CROP_NET = "crop-net"
CONSENSUS_NET = "consensus-net"
BACKBONE = "backbone"
RANKING_NET = "ranking-net"
AGENT = "agent"
HUMAN_NET = "human-net"
_TRAINING_PHOTOS = "training_photos"

Arrays = Mapping[str, NDArray[Any]]

# What a file of format 1 means without saying so, by its kind.
_FORMAT_1_OPTIONS = {AGENT: {"view_cells": "1", "max_area": "0.85"}}
_FORMAT_1_ARRAYS = {kind: {"branch.size_bias": np.zeros(2)} for kind in (CROP_NET, HUMAN_NET)}


class Weights:
    """A weights file. Its card and options are read at once, and its arrays on first use."""

    def __init__(self, path: Path, kind: str | None = None) -> None:
        self.path = path
        if not path.is_file():
            raise InputError(f"there are no weights at {path}; `cropstudy train` makes them")
        try:
            with safe_open(path, "numpy") as file:
                metadata = file.metadata() or {}
        except SafetensorError as error:
            raise InputError(f"{path} is not a whole safetensors file") from error
        if metadata.get("cropstudy_format") not in ("1", FORMAT):
            raise InputError(f"{path} was not made by `cropstudy train`, or by a newer release")
        try:
            self.kind, self.card = metadata["kind"], Card.from_json(metadata.pop("card"))
        except (KeyError, ValueError, TypeError) as error:
            raise InputError(f"{path} has no model card that can be read") from error
        if kind and self.kind != kind:
            raise InputError(f"{path} holds a {self.kind}, and a {kind} is needed here")
        architecture = metadata.pop("architecture", MOBILENET_V2.to_json())
        if architecture != MOBILENET_V2.to_json():
            raise InputError(f"{path} needs a newer release, with the architecture {architecture}")
        self._is_format_1 = metadata.pop("cropstudy_format") == "1"
        implied = _FORMAT_1_OPTIONS.get(self.kind, {}) if self._is_format_1 else {}
        self.options: dict[str, str] = dict(sorted((implied | metadata).items()))

    def part(self, prefix: str) -> dict[str, NDArray[np.float32]]:
        """The arrays of one module, by their names within it."""
        implied = _FORMAT_1_ARRAYS.get(self.kind, {}) if self._is_format_1 else {}
        return {
            name.removeprefix(prefix): array.astype(np.float32)
            for name, array in {**implied, **self._arrays}.items()
            if name.startswith(prefix) and name != _TRAINING_PHOTOS
        }

    @property
    def training_photos(self) -> NDArray[np.uint64]:
        """Perceptual hashes of every photo that these weights learned from."""
        return self._arrays.get(_TRAINING_PHOTOS, np.empty(0)).astype(np.uint64)

    @cached_property
    def digest(self) -> str:
        """A hash of all the arrays."""
        return self._digest("")

    @cached_property
    def trunk_digest(self) -> str:
        """A hash of the trunk's arrays. Networks that agree in it can run their trunk once."""
        return self._digest("trunk.")

    def _digest(self, prefix: str) -> str:
        digest = hashlib.sha256()
        for name in sorted(name for name in self._arrays if name.startswith(prefix)):
            digest.update(name.encode())
            digest.update(self._arrays[name].data)
        return digest.hexdigest()

    @cached_property
    def _arrays(self) -> Arrays:
        return safetensors.numpy.load_file(self.path)


def save_weights(
    path: Path, arrays: Arrays, card: Card, training_photos: NDArray[np.uint64], **metadata: str
) -> None:
    """Writes the file and its card beside it. If there is no room for both, neither changes."""
    stored = {
        # Half precision halves the file. The small vectors, variances among them, need their range.
        name: np.ascontiguousarray(array, dtype=np.float16 if array.ndim in (2, 4) else np.float32)
        for name, array in arrays.items()
        if not name.endswith("num_batches_tracked")
    }
    content = safetensors.numpy.save(
        {**stored, _TRAINING_PHOTOS: training_photos},
        metadata={
            "cropstudy_format": FORMAT,
            "card": card.to_json(),
            "architecture": MOBILENET_V2.to_json(),
            **metadata,
        },
    )
    with replacing(path.with_suffix(".md")) as card_file:
        card_file.write(card.to_markdown().encode())
        card_file.flush()
        with replacing(path) as file:
            file.write(content)
