"""Chooses what runs the network."""

import os
import re
import shutil
from collections.abc import Sequence
from functools import cache
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from cropping.common.errors import InputError
from cropping.geometry.boxes import Floats
from cropping.weights.files import Weights


class Engine(Protocol):
    batch_size: int

    def features(self, previews: Sequence[NDArray[np.uint8]]) -> Any:
        """The trunk's output, in the form that `scores` takes."""

    def scores(self, features: Any, boxes: Sequence[Floats]) -> list[Floats]:
        """`boxes` are fractions of each photo."""


def choose_device(device: str | None = None) -> str:
    device = (device or os.environ.get("CROPSTUDY_DEVICE") or "auto").casefold()
    if not re.fullmatch(r"auto|cpu|torch-cpu|cuda(:\d+)?", device):
        raise InputError(f"{device!r} is not a device; choose auto, cpu, cuda, cuda:N or torch-cpu")
    if device == "auto":
        return "cuda" if _has_cuda() else "cpu"
    return device


def start_engine(weights: Weights, device: str) -> Engine:
    if device == "cpu":
        from cropping.networks.cpu_engine import CpuEngine

        return CpuEngine(weights)
    from cropping.networks.torch_engine import TorchEngine

    return TorchEngine(weights, device)


@cache
def _has_cuda() -> bool:
    if not shutil.which("nvidia-smi"):  # spares machines without a driver the import of torch
        return False
    import torch

    return torch.cuda.is_available()
