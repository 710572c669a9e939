"""The process that runs one model. No other parses an ONNX file, or imports the runtime.

It answers in JSON: first with the model's inputs and outputs, and then once for each photo.
"""

import json
import os
import resource
import sys
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from safetensors import safe_open

from cropping.common.errors import InputError
from cropping.common.halving import is_out_of_memory
from cropping.common.parallel import THREADS
from cropping.common.processes import end_with
from cropping.onnx_models.process import MODEL_ARRAY, Start
from cropping.onnx_models.screening import screened
from cropping.onnx_models.signatures import MAX_BOXES

_LONGEST_MESSAGE = 400


def _serve(parent: Connection, start: Start) -> None:
    try:
        session = _session(start)
    except Exception as error:
        _send(parent, _failure(error, "the model can't be loaded"))
        return
    inputs, outputs = (
        [(slot.name, slot.type, slot.shape) for slot in slots]
        for slots in (session.get_inputs(), session.get_outputs())
    )
    _send(parent, {"inputs": inputs, "outputs": outputs})
    while True:
        kind, shape, wanted = json.loads(parent.recv_bytes())
        pixels = np.frombuffer(parent.recv_bytes(), kind).reshape(shape)
        try:
            results = session.run(wanted, {inputs[0][0]: pixels})
            answer = {"results": [_as_json(result) for result in results]}
        except Exception as error:
            answer = _failure(error, "the model failed")
        _send(parent, answer)


def _session(start: Start) -> onnxruntime.InferenceSession:
    model = screened(_read(start))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.load_model_format", "ONNX")
    # From here on, the system lets this process open no file and no socket.
    resource.setrlimit(resource.RLIMIT_NOFILE, (0, 0))
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def _read(start: Start) -> bytes:
    if not start.is_packed:
        return Path(start.path).read_bytes()
    with safe_open(start.path, "numpy") as file:
        return file.get_tensor(MODEL_ARRAY).tobytes()


def _as_json(result: object) -> tuple[tuple[int, ...], list[float] | None]:
    """An output's shape, and its values unless they can't be boxes or scores."""
    if not isinstance(result, np.ndarray):
        return (), None
    is_usable = result.dtype.kind in "fiu" and result.size <= 5 * MAX_BOXES
    return result.shape, result.ravel().tolist() if is_usable else None


def _failure(error: Exception, what: str) -> dict[str, Any]:
    if isinstance(error, InputError):
        return {"error": str(error)}
    if isinstance(error, MemoryError) or is_out_of_memory(RuntimeError(str(error))):
        return {"out_of_memory": True}
    return {"error": f"{what}: {' '.join(str(error).split())[:_LONGEST_MESSAGE]}"}


def _send(parent: Connection, answer: dict[str, Any]) -> None:
    parent.send_bytes(json.dumps(answer).encode())


def _limit(start: Start) -> None:
    end_with(start.parent)
    os.nice(start.niceness)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # the system has set a lower limit already
        resource.setrlimit(resource.RLIMIT_DATA, (start.memory, start.memory))


if __name__ == "__main__":
    _start = Start(*json.loads(sys.argv[1]))
    _limit(_start)
    _serve(Connection(_start.descriptor), _start)
