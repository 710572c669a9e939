"""Derives the ONNX graphs from the PyTorch definition: `python -m cropping.networks.export`.

The graphs hold no weights. They take them as inputs, which the CPU engine fixes at load time.
"""

from pathlib import Path

import onnxscript.optimizer
import torch
from torch import Tensor, nn

from cropping.common.writing import replacing
from cropping.networks.graphs import GRAPHS
from cropping.networks.model import DEEP, FINE, MIDDLE, CropNet


def export_graphs(folder: Path = GRAPHS) -> None:
    """Writes the graphs of the trunk and the branch."""
    net = CropNet().eval()
    any_size = torch.export.Dim.DYNAMIC
    feature_map = {2: any_size, 3: any_size}
    _export(
        net.trunk,
        {"pixels": torch.zeros(1, 256, 384, 3, dtype=torch.uint8)},
        [{1: any_size, 2: any_size}],
        ["fine", "middle", "deep"],
        folder / "trunk.onnx",
    )
    _export(
        net.branch,
        {
            "fine": torch.zeros(1, FINE, 16, 24),
            "middle": torch.zeros(1, MIDDLE, 16, 24),
            "deep": torch.zeros(1, DEEP, 8, 12),
            "boxes": torch.zeros(1, 5, 4),
        },
        [feature_map, feature_map, feature_map, {1: any_size}],
        ["scores"],
        folder / "branch.onnx",
    )


def _export(
    module: nn.Module,
    inputs: dict[str, Tensor],
    shapes: list[dict[int, object]],
    outputs: list[str],
    path: Path,
) -> None:
    """Writes a module's graph, with its weights as further inputs."""
    program = torch.onnx.export(
        module,
        tuple(inputs.values()),
        input_names=list(inputs),
        output_names=outputs,
        dynamic_shapes=shapes,
        optimize=False,
        verbose=False,
    )
    assert program is not None
    draft = program.model.graph
    names = module.state_dict().keys() & draft.initializers.keys()
    weights = [draft.initializers.pop(name) for name in sorted(names)]
    for weight in weights:
        weight.const_value = None
    draft.inputs.extend(weights)
    onnxscript.optimizer.optimize(program.model)
    model = program.model_proto
    graph = model.graph
    graph.ClearField("value_info")
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")  # stack traces of the exporting machine
    with replacing(path) as file:
        file.write(model.SerializeToString())


if __name__ == "__main__":
    export_graphs()
