"""Losses. Scores and targets are (photo, box) unless said otherwise."""

import torch
from torch import Tensor
from torch.nn import functional

from cropping.training.settings import Settings

TARGET_TEMPERATURE = 1 / 3  # in standard deviations of the targets


def earth_movers(logits: Tensor, counts: Tensor) -> Tensor:
    """The earth mover's distance of predicted from counted ratings, each (photo, rating).

    It is the loss of Talebi and Milanfar 2018.
    """
    gap = logits.softmax(dim=1).cumsum(dim=1) - functional.normalize(counts, p=1).cumsum(dim=1)
    return (gap.square().mean(dim=1) + 1e-12).sqrt().mean()


def of_boxes(scores: Tensor, targets: Tensor, settings: Settings) -> Tensor:
    """The paper's smooth L1 loss and the listwise loss, as the settings weigh them."""
    regression = functional.smooth_l1_loss(scores, targets)
    return settings.regression * regression + settings.listwise * listwise(scores, targets)


def listwise(scores: Tensor, targets: Tensor) -> Tensor:
    """A loss on each photo's ranking of its boxes, and most of all on the top of it."""
    wanted = (targets / TARGET_TEMPERATURE).softmax(dim=1)
    expected_target = ((2 * scores).softmax(dim=1) * targets).sum(dim=1).mean()
    return functional.cross_entropy(scores, wanted) - expected_target


def vote_shares(scores: Tensor, votes: Tensor) -> Tensor:
    """The loss of Bradley and Terry's model of how the votes on (pair, side) split."""
    if not len(votes):
        return scores.sum()
    share = votes[:, 0] / votes.sum(dim=1)
    return functional.binary_cross_entropy_with_logits(scores[:, 0] - scores[:, 1], share)


def ranking_hinge(scores: Tensor, targets: Tensor, margin: float | None = None) -> Tensor:
    """How far each better box falls short of leading a worse one, on average.

    It should lead by `margin`, or else by as much as its target does.
    """
    lead, wanted = (x.unsqueeze(2) - x.unsqueeze(1) for x in (scores, targets))
    shortfall = ((wanted if margin is None else margin) - lead).relu()
    return torch.where(wanted > 0, shortfall, 0).sum() / (wanted > 0).sum().clamp(min=1)
