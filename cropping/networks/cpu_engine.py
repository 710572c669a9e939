"""Runs the network on a CPU with OpenVINO, without importing torch."""

import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from cropping.common.errors import InputError
from cropping.geometry.boxes import Floats
from cropping.weights.files import Weights

# Importing OpenVINO imports its model converter, which reports usage to Intel. We don't use it.
_CONVERTER = "openvino.tools.ovc"
sys.modules.setdefault(_CONVERTER, None)  # type: ignore[arg-type]
import openvino  # noqa: E402

if sys.modules[_CONVERTER] is None:
    del sys.modules[_CONVERTER]

GRAPHS = Path(__file__).parent
Arrays = Sequence[NDArray[np.generic]]


class CpuEngine:
    batch_size = 1

    def __init__(self, weights: Weights) -> None:
        trunk = _trunks.get(weights.trunk_digest) or _Graph("trunk", 1, weights)
        self._trunk = _trunks[weights.trunk_digest] = trunk
        self._branch = _Graph("branch", 4, weights)

    def features(self, previews: Sequence[NDArray[np.uint8]]) -> list[Arrays]:
        return [self._trunk.run([preview[None]]) for preview in previews]

    def scores(self, features: list[Arrays], boxes: Sequence[Floats]) -> list[Floats]:
        return [
            self._branch.run([*scales, of_photo[None].astype(np.float32)])[0][0].astype(float)
            for scales, of_photo in zip(features, boxes, strict=True)
        ]


class _Graph:
    """One of the ONNX graphs, compiled with a file's weights in place of its further inputs."""

    def __init__(self, part: str, input_count: int, weights: Weights) -> None:
        model = _core.read_model(GRAPHS / f"{part}.onnx")
        arrays = weights.part(f"{part}.")
        for slot in model.get_parameters()[input_count:]:
            name = slot.get_friendly_name()
            if name not in arrays or arrays[name].shape != tuple(slot.shape):
                raise InputError(f"{weights.path} does not fit the network at {part}.{name}")
            slot.output(0).replace(openvino.op.Constant(arrays[name]).output(0))
            model.remove_parameter(slot)
        # Left alone, OpenVINO uses bfloat16 on some CPUs, which moves some photos' boxes.
        settings = {"INFERENCE_PRECISION_HINT": "f32", "ENABLE_CPU_PINNING": False}
        self._request = _core.compile_model(model, "CPU", settings).create_infer_request()
        self._busy = threading.Lock()

    def run(self, inputs: Arrays) -> Arrays:
        with self._busy:
            outputs: Arrays = self._request.infer(list(inputs), share_inputs=True).to_tuple()
        return outputs


_core = openvino.Core()
_trunks: WeakValueDictionary[str, _Graph] = WeakValueDictionary()
