"""Starts a rival's network on the engine that its device needs."""

from collections.abc import Sequence

import numpy as np

from cropping.common.errors import InputError
from cropping.networks.engines import choose_device
from cropping.networks.rivals import EXPORTED, Array, Rival, Runner
from cropping.weights.files import Weights


def runner(rival: Rival, weights: Weights, device: str | None) -> Runner:
    """The network with these weights. Only the library that the device needs is imported."""
    device = choose_device(device)
    if device == "cpu":
        return _on_cpu(rival, weights)
    from cropping.networks.torch_rivals import torch_runner

    return torch_runner(rival, weights, device)


def _on_cpu(rival: Rival, weights: Weights) -> Runner:
    from cropping.networks.graphs import Graph, filled, in_series, trunk

    if rival not in EXPORTED:
        raise InputError(f"{weights.path} needs the graph {rival.graph!r} of a newer release")
    after_trunk = filled(rival.graph, 3 + len(rival.blank_inputs()), weights)
    graph = Graph(in_series(trunk(weights), after_trunk))

    def run(inputs: Sequence[Array]) -> Sequence[Array]:
        rows = [graph.run([one[None] for one in row]) for row in zip(*inputs, strict=True)]
        return [np.concatenate(output) for output in zip(*rows, strict=True)]

    return run
