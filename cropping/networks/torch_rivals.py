"""Runs the rivals' networks in PyTorch: on a GPU, or as the plain reference."""

from collections.abc import Sequence

import torch

from cropping.networks.agent import AgentNet
from cropping.networks.human import HumanNet
from cropping.networks.model import ViewNet
from cropping.networks.rivals import Array, HumanScorer, Policy, Rival, Runner
from cropping.networks.torch_engine import running
from cropping.weights.files import Weights

RivalNet = ViewNet | HumanNet


def network_of(rival: Rival) -> RivalNet:
    """Its network, without trained weights."""
    if isinstance(rival, HumanScorer):
        return HumanNet(rival.partition, rival.content)
    if isinstance(rival, Policy):
        return AgentNet(rival.view_cells, max_area=1)  # `after_trunk` is told what is barred
    return ViewNet()


def torch_runner(rival: Rival, weights: Weights, device: str) -> Runner:
    net = running(network_of(rival), weights, device)

    @torch.inference_mode()
    def run(inputs: Sequence[Array]) -> Sequence[Array]:
        pixels, *rest = (torch.tensor(array, device=net.trunk.mean.device) for array in inputs)
        return [output.cpu().numpy() for output in net.after_trunk(net.trunk(pixels), *rest)]

    return run
