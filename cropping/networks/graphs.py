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
    Given several files, it gives the outputs of each in turn, and does their common work once.
    With `shape`, the first input always has that shape, which runs faster.
    """

    def __init__(
        self,
        name: str,
        input_count: int,
        weights: Weights | Sequence[Weights],
        prefix: str = "",
        shape: Sequence[int] | None = None,
    ) -> None:
        files = [weights] if isinstance(weights, Weights) else weights
        model = _side_by_side([_filled(name, input_count, file, prefix) for file in files])
        if shape:
            model.reshape({0: list(shape)})
        # Left alone, OpenVINO uses bfloat16 on some CPUs, which moves some photos' boxes.
        settings = {"INFERENCE_PRECISION_HINT": "f32", "ENABLE_CPU_PINNING": False}
        self._request = _core.compile_model(model, "CPU", settings).create_infer_request()
        self._busy = threading.Lock()

    def run(self, inputs: Arrays) -> Arrays:
        with self._busy:
            outputs: Arrays = self._request.infer(list(inputs), share_inputs=True).to_tuple()
        return outputs


def _filled(name: str, input_count: int, weights: Weights, prefix: str) -> openvino.Model:
    model = _core.read_model(GRAPHS / f"{name}.onnx")
    arrays = weights.part(prefix)
    for slot in model.get_parameters()[input_count:]:
        key = slot.get_friendly_name()
        if key not in arrays or arrays[key].shape != tuple(slot.shape):
            raise InputError(f"{weights.path} does not fit the network at {prefix}{key}")
        slot.output(0).replace(openvino.op.Constant(arrays[key]).output(0))
        model.remove_parameter(slot)
    return model


def _side_by_side(models: Sequence[openvino.Model]) -> openvino.Model:
    """One model that gives the same inputs to each. Compiling it merges equal operations."""
    inputs = models[0].get_parameters()
    for model in models[1:]:
        for own, shared in zip(model.get_parameters(), inputs, strict=True):
            own.output(0).replace(shared.output(0))
    return openvino.Model([result for model in models for result in model.get_results()], inputs)


_core = openvino.Core()
