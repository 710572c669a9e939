"""Lets only a self-contained graph of standard operators through to the runtime."""

from collections.abc import Iterator
from typing import Any

import onnx
import onnx.inliner

from cropping.common.errors import InputError

_STANDARD_DOMAINS = {"": "", "ai.onnx": "", "ai.onnx.ml": "ai.onnx.ml"}
_NOT_ONNX = "this is not a whole ONNX file; `torch.onnx.export` makes one of a PyTorch model"


def screened(content: bytes) -> bytes:
    """The model, written anew with nothing but what was checked. `InputError` refuses it."""
    try:
        model = onnx.ModelProto.FromString(content)
    except Exception as error:  # each of protobuf's parsers has exceptions of its own
        raise InputError(_NOT_ONNX) from error
    if not model.graph.output or not model.opset_import:
        raise InputError(_NOT_ONNX)
    model.DiscardUnknownFields()  # the runtime may know fields that this `onnx` does not
    if any(_is_external(part) for part in _parts(model)):
        raise InputError(
            "the model keeps weights in another file, which is never read; export it as one file,"
            " with `torch.onnx.export(..., external_data=False)`"
        )
    if model.functions:
        # A function could bear the name of one of the runtime's own operators, which would run.
        model = onnx.inliner.inline_local_functions(model)
        del model.functions[:]
    if custom := sorted({_name(part) for part in _parts(model) if _is_custom(part)}):
        raise InputError(
            f"the model has operators that are not standard ONNX: {', '.join(custom[:5])}; export"
            " it without custom operators, and before any runtime has optimised it"
        )
    return model.SerializeToString()


def _parts(message: Any) -> Iterator[Any]:
    """A protobuf message and all within it, so that no place for a tensor or a node is missed."""
    yield message
    if not isinstance(message, onnx.TensorProto):  # listing its fields would copy its weights
        for field, value in message.ListFields():
            if field.message_type:
                for inner in [value] if hasattr(value, "ListFields") else value:
                    yield from _parts(inner)


def _is_external(part: object) -> bool:
    return isinstance(part, onnx.TensorProto) and bool(
        part.external_data or part.data_location != onnx.TensorProto.DEFAULT
    )


def _is_custom(part: object) -> bool:
    return isinstance(part, onnx.NodeProto) and not (
        part.domain in _STANDARD_DOMAINS
        and onnx.defs.has(part.op_type, _STANDARD_DOMAINS[part.domain])
    )


def _name(node: onnx.NodeProto) -> str:
    return f"{node.domain}.{node.op_type}".lstrip(".")[:60]
