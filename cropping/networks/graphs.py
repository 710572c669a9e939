"""Compiles our ONNX graphs with OpenVINO, and runs them on a CPU without importing torch."""

import sys
import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cropping.common.errors import InputError
from cropping.weights.files import Weights

# Importing OpenVINO imports its model converter, which reports usage to Intel. We don't use it.
_CONVERTER = "openvino.tools.ovc"
sys.modules.setdefault(_CONVERTER, None)  # type: ignore[arg-type]
import openvino  # noqa: E402

if sys.modules[_CONVERTER] is None:
    del sys.modules[_CONVERTER]

GRAPHS = Path(__file__).parent
Arrays = Sequence[NDArray[np.generic]]


class Graph:
    """The graph in `NAME.onnx`, compiled with a file's weights in place of its further inputs.

    The first `input_count` inputs stay. Each other is filled with the array `prefix` + its name.
    """

    def __init__(self, name: str, input_count: int, weights: Weights, prefix: str = "") -> None:
        model = _core.read_model(GRAPHS / f"{name}.onnx")
        arrays = weights.part(prefix)
        for slot in model.get_parameters()[input_count:]:
            key = slot.get_friendly_name()
            if key not in arrays or arrays[key].shape != tuple(slot.shape):
                raise InputError(f"{weights.path} does not fit the network at {prefix}{key}")
            slot.output(0).replace(openvino.op.Constant(arrays[key]).output(0))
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
