"""Runs the network in PyTorch: on a GPU in batches of one shape, or as the plain reference."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from cropping.common.errors import InputError
from cropping.geometry.boxes import Floats
from cropping.networks.engines import choose_device
from cropping.networks.model import CropNet, Scales
from cropping.weights.files import Weights

Net = TypeVar("Net", bound=nn.Module)
# For each shape of photo: where those photos stand in the batch, and their scales.
Features = list[tuple[list[int], Scales]]


class TorchEngine:
    def __init__(self, weights: Weights, device: str) -> None:
        self._net = running(CropNet(), weights, device)
        self._device = self._net.trunk.mean.device
        self._half = self._device.type == "cuda"
        self.batch_size = 64 if self._half else 1

    @torch.inference_mode()
    def features(self, previews: Sequence[NDArray[np.uint8]]) -> Features:
        by_shape = defaultdict(list)
        for index, preview in enumerate(previews):
            by_shape[preview.shape].append(index)
        with self._precision():
            return [
                (indices, self._net.trunk(self._send(np.stack([previews[i] for i in indices]))))
                for indices in by_shape.values()
            ]

    @torch.inference_mode()
    def scores(self, features: Features, boxes: Sequence[Floats]) -> list[Floats]:
        scores: dict[int, Floats] = {}
        for indices, scales in features:
            most = max(len(boxes[index]) for index in indices)
            padded = np.stack([np.resize(boxes[i], (most, 4)) for i in indices], dtype=np.float32)
            with self._precision():
                rows = self._net.branch(*scales, self._send(padded)).cpu().numpy()
            scores.update(zip(indices, rows, strict=True))
        return [
            scores[index][: len(of_photo)].astype(float) for index, of_photo in enumerate(boxes)
        ]

    def _send(self, array: NDArray[np.generic]) -> Tensor:
        return torch.from_numpy(array).to(self._device)

    def _precision(self) -> torch.autocast:
        return torch.autocast(self._device.type, torch.float16, enabled=self._half)


def load_into(module: nn.Module, weights: Weights, prefix: str = "") -> None:
    """Gives a module the weights whose names start with `prefix`."""
    state = {name: torch.from_numpy(array) for name, array in weights.part(prefix).items()}
    try:
        module.load_state_dict(state)
    except RuntimeError as error:
        raise InputError(f"{weights.path} does not fit the network: {error}") from error


def running(net: Net, weights: Weights, device: str | None) -> Net:
    """The network with its weights, ready to run on the device."""
    target = torch_device(device)
    load_into(net, weights)
    placed: Net = net.requires_grad_(False).eval().to(target, memory_format=torch.channels_last)  # type: ignore[call-overload]
    return placed


def torch_device(device: str | None) -> torch.device:
    """The chosen device, as PyTorch names it."""
    return torch.device(choose_device(device).removeprefix("torch-"))
