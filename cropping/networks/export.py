"""Derives the ONNX graphs from the PyTorch definition: `python -m cropping.networks.export`.

The graphs hold no weights. They take them as inputs, which the CPU engine fixes at load time.
"""

from pathlib import Path

import onnxscript.optimizer
import torch
from torch import Tensor, nn

from cropping.common.writing import replacing
from cropping.networks.folded import FoldedBranch
from cropping.networks.graphs import GRAPHS
from cropping.networks.model import DEEP, FINE, MIDDLE, CropNet
from cropping.networks.rivals import EXPORTED, Rival
from cropping.networks.torch_rivals import RivalNet, network_of

_ANY_SIZE = torch.export.Dim.DYNAMIC
_FEATURE_MAP: dict[int, object] = {2: _ANY_SIZE, 3: _ANY_SIZE}
_SCALES = {
    "fine": torch.zeros(1, FINE, 16, 24),
    "middle": torch.zeros(1, MIDDLE, 16, 24),
    "deep": torch.zeros(1, DEEP, 8, 12),
}


def export_graphs(folder: Path = GRAPHS) -> None:
    """Writes the graphs of the trunk, and of what follows it in each network."""
    net = CropNet().eval()
    _export(
        net.trunk,
        {"pixels": torch.zeros(1, 256, 384, 3, dtype=torch.uint8)},
        [{1: _ANY_SIZE, 2: _ANY_SIZE}],
        list(_SCALES),
        folder / "trunk.onnx",
    )
    _export(
        FoldedBranch(net.branch.late).eval(),
        {**_SCALES, "boxes": torch.zeros(1, 5, 4)},
        [*[_FEATURE_MAP] * len(_SCALES), {1: _ANY_SIZE}],
        ["scores"],
        folder / "branch.onnx",
    )
    for rival in EXPORTED:
        export_rival(rival, folder)


def export_rival(rival: Rival, folder: Path = GRAPHS) -> None:
    """Writes the graph of what follows the trunk in a rival's network."""
    inputs = {name: torch.from_numpy(array) for name, array in rival.blank_inputs().items()}
    shapes = [{1: _ANY_SIZE} if name == "boxes" else {} for name in inputs]
    _export(
        _AfterTrunk(network_of(rival)).eval(),
        {**_SCALES, **inputs},
        [(*[_FEATURE_MAP] * len(_SCALES), *shapes)],
        None,
        folder / f"{rival.graph}.onnx",
    )


class _AfterTrunk(nn.Module):
    """A network without its trunk, whose weights keep their names."""

    def __init__(self, net: RivalNet) -> None:
        super().__init__()
        self.after_trunk = net.after_trunk
        for name, part in net.named_children():
            if name != "trunk":
                self.add_module(name, part)

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        fine, middle, deep, *inputs = tensors
        return self.after_trunk((fine, middle, deep), *inputs)


def _export(
    module: nn.Module,
    inputs: dict[str, Tensor],
    shapes: list[object],
    outputs: list[str] | None,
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
