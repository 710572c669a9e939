"""Trains the human-centric network: the cropper's losses, a ranking loss, and the heat map's."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import l1_loss

from cropping.datasets import Sample
from cropping.geometry.boxes import Floats, to_fractions
from cropping.methods.people import main_subject
from cropping.networks.human import HEAT_SIDE, HumanNet
from cropping.networks.model import box_masks
from cropping.networks.rivals import NOBODY
from cropping.training import losses
from cropping.training.cropper import Cropper


class HumanCropper(Cropper):
    net: HumanNet

    def scores(self, batch: Sequence[Sample], flips: Sequence[bool], boxes: Floats) -> Tensor:
        subjects = [main_subject(to_fractions(sample.people, sample.size)) for sample in batch]
        people = np.array([[NOBODY if person is None else person] for person in subjects])
        scales = self.scales(batch, flips)
        self._boxes = self.flipped(boxes, flips)
        scores, self._heat = self.net.branch.with_person(
            *scales, self._boxes, self.flipped(people, flips)[:, 0]
        )
        return scores

    def box_loss(self, scores: Tensor, targets: Tensor) -> Tensor:
        loss = super().box_loss(scores, targets) + losses.ranking_hinge(scores, targets)
        if self._heat is None:
            return loss
        return loss + l1_loss(
            self._heat[:, 0], wanted_heat(self._boxes[:, : targets.shape[1]], targets)
        )


def wanted_heat(boxes: Tensor, targets: Tensor) -> Tensor:
    """The mean of the better boxes' masks, weighted by their targets."""
    is_better = targets >= targets.mean(dim=1, keepdim=True).minimum(targets.amax(1, keepdim=True))
    weights = torch.where(is_better, targets, -torch.inf).softmax(dim=1)
    return torch.einsum("pb,pbyx->pyx", weights, box_masks(boxes, HEAT_SIDE))
