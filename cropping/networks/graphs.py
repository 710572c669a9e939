"""Compiles our ONNX graphs with OpenVINO, and runs them on a CPU without importing torch."""

import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from cropping.common.errors import InputError
from cropping.common.parallel import THREADS, is_one_of_many
from cropping.weights.files import Weights

# Importing OpenVINO imports its model converter, which reports usage to Intel. We don't use it.
_CONVERTER = "openvino.tools.ovc"
sys.modules.setdefault(_CONVERTER, None)  # type: ignore[arg-type]
import openvino  # noqa: E402

if sys.modules[_CONVERTER] is None:
    del sys.modules[_CONVERTER]

GRAPHS = Path(__file__).parent
Model: TypeAlias = openvino.Model
Arrays = Sequence[NDArray[np.generic]]


class Graph:
    """Runs a model, from any thread.

    A caller gets every core, and each of `map_ahead`'s threads its share. Two cores do half as
    much again with a photo each as with one between them. The outputs are the same either way.
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self._compiled: dict[int, tuple[openvino.CompiledModel, list[openvino.InferRequest]]] = {}
        self._lock = threading.Lock()

    def run(self, inputs: Arrays) -> Arrays:
        streams = THREADS if is_one_of_many() else 1
        with self._lock:
            if streams not in self._compiled:
                self._compiled[streams] = _compile(self._model, streams), []
            compiled, idle = self._compiled[streams]
            request = idle.pop() if idle else compiled.create_infer_request()
        outputs: Arrays = request.infer(list(inputs), share_inputs=True).to_tuple()
        idle.append(request)
        return outputs


def _compile(model: Model, streams: int) -> openvino.CompiledModel:
    settings = {
        # Left alone, OpenVINO uses bfloat16 on some CPUs, which moves some photos' boxes.
        "INFERENCE_PRECISION_HINT": "f32",
        "ENABLE_CPU_PINNING": False,
        "NUM_STREAMS": streams,
    }
    return _core.compile_model(model, "CPU", settings)


def filled(name: str, input_count: int, weights: Weights, prefix: str = "") -> Model:
    """The model in `NAME.onnx`, with a file's weights in place of its further inputs.

    The first `input_count` inputs stay. Each other is filled with the array `prefix` + its name.
    """
    model = _core.read_model(GRAPHS / f"{name}.onnx")
    arrays = weights.part(prefix)
    for slot in model.get_parameters()[input_count:]:
        key = slot.get_friendly_name()
        if key not in arrays or arrays[key].shape != tuple(slot.shape):
            raise InputError(f"{weights.path} does not fit the network at {prefix}{key}")
        slot.output(0).replace(openvino.op.Constant(arrays[key]).output(0))
        model.remove_parameter(slot)
    return model


def trunk(weights: Weights) -> Model:
    return filled("trunk", 1, weights, "trunk.")


def in_series(first: Model, second: Model) -> Model:
    """One model, in which the outputs of `first` are the first inputs of `second`."""
    results, inputs = first.get_results(), second.get_parameters()
    for result, slot in zip(results, inputs, strict=False):
        slot.output(0).replace(result.input_value(0))
    return Model(second.get_results(), [*first.get_parameters(), *inputs[len(results) :]])


def side_by_side(models: Sequence[Model]) -> Model:
    """One model that gives the same inputs to each. Compiling it merges equal operations."""
    inputs = models[0].get_parameters()
    for model in models[1:]:
        for own, shared in zip(model.get_parameters(), inputs, strict=True):
            own.output(0).replace(shared.output(0))
    return Model([result for model in models for result in model.get_results()], inputs)


_core = openvino.Core()
