"""What an engine offers, and which device it runs on."""

import logging
import os
import re
import shutil
from collections.abc import Sequence
from functools import cache
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from cropping.common.errors import InputError
from cropping.common.installed import has_extra, how_to_get, require_extra
from cropping.geometry.boxes import Floats

logger = logging.getLogger(__name__)


class Engine(Protocol):
    """Runs the cropping network."""

    batch_size: int

    def features(self, previews: Sequence[NDArray[np.uint8]]) -> Any:
        """The trunk's output, in the form that `scores` takes."""

    def scores(self, features: Any, boxes: Sequence[Floats]) -> list[Floats]:
        """The scores of each photo's boxes, which are given as fractions of it."""


def choose_device(device: str | None = None) -> str:
    """Gives `cpu`, `torch-cpu`, `cuda` or `cuda:N`: what is asked for, or else CROPSTUDY_DEVICE.

    A GPU is tried with one real operation first. If that fails, or PyTorch is not installed, `auto`
    says so once and gives the CPU, and a GPU that was asked for by name raises `InputError`.

    Trying a GPU starts CUDA in the calling process, and children forked afterwards can't use it.
    So a process that will fork, like the parent of a prefork pool, must ask from a subprocess.
    `cpu`, `torch-cpu`, and `auto` on a machine without NVIDIA's driver start nothing.
    """
    device = (device or os.environ.get("CROPSTUDY_DEVICE") or "auto").casefold()
    if not re.fullmatch(r"auto|cpu|torch-cpu|cuda(:\d+)?", device):
        raise InputError(f"{device!r} is not a device; choose auto, cpu, cuda, cuda:N or torch-cpu")
    if device == "auto":
        return _best_device()
    if device != "cpu":
        require_extra("torch", f"the device `{device}`")
    if device.startswith("cuda") and (fault := _gpu_fault(device)):
        raise InputError(f"{fault}; choose the device `cpu`")
    return device


@cache
def _best_device() -> str:
    if not shutil.which("nvidia-smi"):  # spares machines without a driver the import of torch
        return "cpu"
    if not has_extra("torch"):
        logger.warning("The CPU is used, because %s", how_to_get("torch", "the NVIDIA card"))
        return "cpu"
    if fault := _gpu_fault("cuda"):
        logger.warning("%s, so the CPU is used.", fault)
        return "cpu"
    return "cuda"


@cache
def _gpu_fault(device: str) -> str | None:
    """Why the GPU can't be used, if it can't. PyTorch also lists cards it has no kernels for."""
    import torch

    if not torch.cuda.is_available():
        return "PyTorch finds no CUDA device here"
    try:
        ones = torch.ones(1, 1, 3, 3, device=device)
        torch.nn.functional.conv2d(ones, ones).item()  # reading the result waits for any error
    except Exception as error:  # each layer of CUDA raises its own kind
        cause = str(error).strip().partition("\n")[0]
        return f"PyTorch {torch.__version__} can't compute on the device `{device}` ({cause})"
    return None
