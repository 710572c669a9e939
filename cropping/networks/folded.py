"""The branch as the CPU engine runs it: the scores of `Branch`, from fewer operations."""

from typing import cast

import torch
from timm.models._efficientnet_blocks import InvertedResidual
from torch import Tensor, nn
from torch.nn import functional

from cropping.networks.model import (
    CHANNELS,
    COARSE,
    FINE,
    GRID,
    MIDDLE,
    Branch,
    box_masks,
    sampling,
    shapes,
)


class FoldedBranch(Branch):
    """Scores one photo's boxes with a trained `Branch`'s weights.

    What depends only on weights is computed once, as the graph is compiled. What depends on no
    weights is computed once a photo, for all the networks that are compiled together.
    """

    def forward(self, fine: Tensor, middle: Tensor, deep: Tensor, boxes: Tensor) -> Tensor:
        features = self._reduced(fine, middle, deep)[0]
        height, width = fine.shape[2:]
        first = cast(nn.Linear, self.head[0])
        aligned = 2 * CHANNELS * GRID * GRID
        of_kept, of_discarded = (
            first.weight[:, :aligned].view(-1, 2, CHANNELS, GRID, GRID).unbind(1)
        )

        # RoIAlign, as in `region_of_interest`.
        x1, y1, x2, y2 = boxes.unbind(2)
        down, across = sampling(y1, y2, height, 1)[0], sampling(x1, x2, width, 1)[0]
        by_column = across.flatten(0, 1) @ features.flatten(0, 1).T
        kept = by_column.view(-1, GRID * CHANNELS, height) @ down.transpose(1, 2)

        # RoDAlign, as in `weighted_discard`.
        edges = torch.zeros(1, 1), torch.ones(1, 1)
        whole = sampling(*edges, height, 3)[0, 0] @ features @ sampling(*edges, width, 3)[0, 0].T
        by_cell = (whole.view(CHANNELS, -1, 1) * of_discarded.flatten(2).permute(1, 2, 0)).sum(0)
        rest = torch.cat([1 - box_masks(boxes, GRID).flatten(2), shapes(fine, boxes)], dim=2)[0]
        of_rest = torch.cat([by_cell, first.weight[:, aligned:].T])

        of_kept = of_kept.permute(0, 3, 1, 2).flatten(1)
        hidden = functional.linear(kept.flatten(1), of_kept, first.bias) + rest @ of_rest
        lengths = boxes[0, :, 2:] - boxes[0, :, :2]
        raw: Tensor = self.head[1:](hidden) + lengths @ self.size_bias[:, None]
        return ((raw - self.score_mean) / self.score_spread).view(1, -1)

    def _reduced(self, fine: Tensor, middle: Tensor, deep: Tensor) -> Tensor:
        """`reduce` of `joined`.

        All is linear after the last block's last activation. So its projection, two
        normalisations and `reduce` are one convolution, and only its few channels are enlarged.
        """
        (block,) = cast(list[InvertedResidual], self.late)
        wide = block.bn2(block.conv_dw(block.bn1(block.conv_pw(deep))))
        weight, bias = self.reduce.weight.flatten(1), cast(Tensor, self.reduce.bias)
        weight, bias = _with_normalisation(self.balance, weight, bias)
        of_finer, of_coarse = weight.split([FINE + MIDDLE, COARSE], dim=1)
        of_coarse, bias = _with_normalisation(block.bn3, of_coarse, bias)
        of_wide = of_coarse @ block.conv_pwl.weight.flatten(1)
        coarse = functional.conv2d(wide, of_wide[..., None, None])
        finer = functional.conv2d(torch.cat([fine, middle], dim=1), of_finer[..., None, None], bias)
        enlarged: Tensor = functional.interpolate(coarse, scale_factor=2, mode="bilinear")
        return finer + enlarged


def _with_normalisation(
    norm: nn.BatchNorm2d, weight: Tensor, bias: Tensor
) -> tuple[Tensor, Tensor]:
    """A linear layer's weight and bias, changed to also do the normalisation before it."""
    scale = (cast(Tensor, norm.running_var) + norm.eps).rsqrt()
    shift = -cast(Tensor, norm.running_mean) * scale
    if norm.affine:
        scale, shift = scale * norm.weight, shift * norm.weight + norm.bias
    return weight * scale, bias + weight @ shift
