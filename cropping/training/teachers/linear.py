"""A linear model of which box people choose from several, fitted by maximum likelihood."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from cropping.training.teachers.cues import area_cues

RIDGE = 4.0
AREA_SCALE = 30.0  # frees the area's weights from the ridge, so that they take up all its effect


class Choices(NamedTuple):
    """Sets of boxes that are equally long, and the share of each set's choice that each box got."""

    cues: list[Tensor]  # each (set, box, value)
    boxes: Tensor
    shares: Tensor
    weight: float


@dataclass
class LinearModel:
    cue_weights: Tensor
    area_weights: Tensor

    def merit(self, cues: list[Tensor]) -> Tensor:
        """Log-odds of each box's being chosen, without the term for its area."""
        return torch.cat(cues, dim=2) @ self.cue_weights

    def log_odds(self, cues: list[Tensor], boxes: Tensor) -> Tensor:
        return self.merit(cues) + area_cues(boxes) @ self.area_weights


def fit_linear_model(sources: Sequence[Choices]) -> LinearModel:
    """Fits one model to the choices of several sources.

    The cues' weights are common to all. Each source has its own term for area, and the model keeps
    the first's: voters like the larger of two crops, while a person's crop is no larger than those
    of other people.
    """
    scale = torch.cat([_spread(cue).expand(cue.shape[2]) for cue in sources[0].cues])
    designs = [torch.cat(source.cues, dim=2).div_(scale) for source in sources]
    areas = [area_cues(source.boxes) * AREA_SCALE for source in sources]
    weights = torch.zeros_like(scale, requires_grad=True)
    area_weights = scale.new_zeros((len(sources), 2), requires_grad=True)
    optimiser = torch.optim.LBFGS(
        [weights, area_weights], max_iter=100, line_search_fn="strong_wolfe"
    )

    def loss_with_gradient() -> Tensor:
        optimiser.zero_grad()
        loss = RIDGE * (weights.square().sum() + area_weights.square().sum()) / 2
        for source, design, area, own in zip(sources, designs, areas, area_weights, strict=True):
            log_odds = design @ weights + area @ own
            loss = loss + source.weight * cross_entropy(log_odds, source.shares, reduction="sum")
        loss.backward()
        return loss

    optimiser.step(loss_with_gradient)
    return LinearModel(weights.detach() / scale, area_weights[0].detach() * AREA_SCALE)


def _spread(cue: Tensor) -> Tensor:
    """How far a cue's values lie apart within a set. Scaled by it, each cue has the same say."""
    return cue.var(dim=1, correction=0).sum(dim=1).mean().sqrt().clamp(min=1e-6)
