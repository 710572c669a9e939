"""Tiny ONNX models, made without torch."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

node = helper.make_node
SHAPE = (1, 3, 32, 64)


def tensor(name, values, dtype="float32"):
    return numpy_helper.from_array(np.array(values, dtype), name)


def slot(name, kind=TensorProto.FLOAT, shape=None):
    return helper.make_tensor_value_info(name, kind, shape)


def model(nodes, tensors=(), outputs=None, shape=SHAPE, kind=TensorProto.FLOAT):
    inputs = [slot("photo", kind, shape)]
    graph = helper.make_graph(nodes, "test", inputs, outputs or [slot("box")], tensors)
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 20)])


def saved(path, made):
    path.write_bytes(made.SerializeToString())
    return path


def constant(shape=SHAPE, kind=TensorProto.FLOAT, **outputs):
    """Gives these arrays, whatever the photo. One of whole numbers stays so."""
    types = {name: "int64" if name == "labels" else "float32" for name in outputs}
    tensors = [tensor(f"{name}_", values, types[name]) for name, values in outputs.items()]
    nodes = [node("Identity", [f"{name}_"], [name]) for name in outputs]
    slots = [slot(name, made.data_type) for name, made in zip(outputs, tensors, strict=True)]
    return model(nodes, tensors, slots, shape, kind)


def colour_meter(axes=(2, 3), gain=0.1, **photo):
    """A box in fractions, whose first three numbers move with the means of the input's channels."""
    nodes = [
        node("Cast", ["photo"], ["floats"], to=TensorProto.FLOAT),
        node("ReduceMean", ["floats", "axes"], ["means"], keepdims=0),
        node("Gemm", ["means", "gains", "start"], ["box"]),
    ]
    tensors = [
        tensor("axes", axes, "int64"),
        tensor("gains", gain * np.eye(3, 4)),
        tensor("start", [0.25, 0.25, 0.7, 1]),
    ]
    return model(nodes, tensors, **photo)


def troubled_by_white(trouble):
    """Gives a box, but on a white photo it "hangs", "balloons" or "stumbles" into NaN."""
    body = helper.make_graph(
        [node("Identity", ["go"], ["on"]), node("Sin", ["sum"], ["next"])],
        "body",
        [slot("turn", TensorProto.INT64, []), slot("go", TensorProto.BOOL, []), slot("sum")],
        [slot("on", TensorProto.BOOL, []), slot("next")],
    )
    troubles = {
        "hangs": [node("Loop", ["count", "", "zero"], ["shift"], body=body)],
        "balloons": [
            node("Reshape", ["count", "flat"], ["length"]),
            node("Expand", ["least", "length"], ["balloon"]),
            node("ReduceSum", ["balloon"], ["shift"], keepdims=0),
        ],
        "stumbles": [
            node("Where", ["is_white", "nan", "zero"], ["shift"]),
        ],
    }
    nodes = [
        node("ReduceMin", ["photo"], ["least"], keepdims=0),
        node("Greater", ["least", "two"], ["is_white"]),
        node("Where", ["is_white", "many", "none"], ["count"]),
        *troubles[trouble],
        node("Add", ["start", "shift"], ["box"]),
    ]
    whole = {"many": 10**15 if trouble == "hangs" else 12 * 10**8, "none": 0, "flat": [1]}
    floats = {"zero": 0, "two": 2, "nan": np.nan, "start": [0.1, 0.1, 0.9, 0.9]}
    tensors = [tensor(name, value, "int64") for name, value in whole.items()]
    return model(nodes, tensors + [tensor(name, value) for name, value in floats.items()])


def reading(file, place):
    """A model whose box is the content of another file, named at that place in it."""
    file.write_bytes(np.array([0.1, 0.1, 0.9, 0.9], "float32").tobytes())
    outside = TensorProto(name="outside", data_type=TensorProto.FLOAT, dims=[4])
    outside.data_location = TensorProto.EXTERNAL
    outside.external_data.add(key="location", value=file.name)
    from_attribute = node("Constant", [], ["box"], value=outside)
    if place == "initializer":
        return model([node("Identity", ["outside"], ["box"])], [outside])
    if place == "attribute":
        return model([from_attribute])
    if place == "sparse tensor":
        sparse = helper.make_sparse_tensor(outside, tensor("at", range(4), "int64"), [4])
        return model([node("Constant", [], ["box"], sparse_value=sparse)])
    if place == "subgraph":
        inner = node("Constant", [], ["inner"], value=outside)
        branch = helper.make_graph([inner], "branch", [], [slot("inner")])
        choice = node("If", ["yes"], ["box"], then_branch=branch, else_branch=branch)
        return model([choice], [tensor("yes", True, "bool")])
    return calling(from_attribute)


def calling(inner, domain="ours", name="Head"):
    """A model that is one call of a function of its own, with that node in it."""
    made = model([node(name, ["photo"], ["box"], domain=domain)])
    function = helper.make_function(domain, name, ["photo"], ["box"], [inner], made.opset_import)
    made.functions.append(function)
    made.opset_import.append(helper.make_opsetid(domain, 1))
    return made
