"""The cropping network of Celona et al. 2021 (section 3.1). This is its only definition."""

from collections.abc import Sequence
from typing import cast

import numpy as np
import timm
import torch
from PIL.Image import Image
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import Tensor, nn
from torch.nn import functional

from cropping.weights.architectures import MOBILENET_V2

BACKBONE = f"{MOBILENET_V2.backbone}.ra_in1k"
CHANNELS = 8
GRID = 9
HIDDEN = (96, 64)
SHAPE_FEATURES = 6
FINE, MIDDLE, DEEP, COARSE = MOBILENET_V2.channels

Scales = tuple[Tensor, Tensor, Tensor]  # the trunk's output


def mobilenet(pretrained: bool) -> tuple["Trunk", nn.Module]:
    """MobileNetV2, split before its last block."""
    net = cast(timm.models.EfficientNet, timm.create_model(BACKBONE, pretrained=pretrained))
    early = nn.Sequential(net.conv_stem, net.bn1, *net.blocks[:3])
    return Trunk(early, nn.Sequential(*net.blocks[3:5]), net.blocks[5]), net.blocks[6]


class Trunk(nn.Module):
    """From 8-bit pixels (photo, y, x, RGB) to features: two at 1/16 size, and the deep at 1/32."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, early: nn.Module, middle: nn.Module, deep: nn.Module) -> None:
        super().__init__()
        self.early, self.middle, self.deep = early, middle, deep
        self.register_buffer("mean", torch.tensor(IMAGENET_DEFAULT_MEAN).view(3, 1, 1))
        self.register_buffer("deviation", torch.tensor(IMAGENET_DEFAULT_STD).view(3, 1, 1))

    def forward(self, pixels: Tensor) -> Scales:
        images = pixels.permute(0, 3, 1, 2).to(self.mean.dtype)
        fine = self.early((images / 255 - self.mean) / self.deviation)
        middle = self.middle(fine)
        # Halving bilinearly is averaging 2 x 2 cells.
        return functional.avg_pool2d(fine, 2), middle, self.deep(middle)

    def of_images(self, images: Sequence[Image]) -> Scales:
        return self.forward(self.pixels(images))

    def pixels(self, images: Sequence[Image]) -> Tensor:
        """Images of one size as this network's input."""
        pixels = np.stack([np.asarray(image) for image in images])
        return torch.from_numpy(pixels).to(self.mean.device)


class Branch(nn.Module):
    """From the trunk's features to a standardised score for each box."""

    score_mean: Tensor
    score_spread: Tensor
    size_bias: Tensor  # what a box's width and height, as fractions, add to its raw score

    def __init__(self, late: nn.Module, dropout: float = 0.0, extra_features: int = 0) -> None:
        super().__init__()
        self.late = late
        self.balance = nn.BatchNorm2d(FINE + MIDDLE + COARSE, affine=False, momentum=None)
        self.dropout = nn.Dropout2d(dropout)
        self.reduce = nn.Conv2d(FINE + MIDDLE + COARSE, CHANNELS, 1)
        # Features that centre on 1 let the zeroed cells of RoDAlign show where the box is.
        nn.init.ones_(cast(Tensor, self.reduce.bias))
        self.head = nn.Sequential(
            nn.Linear(2 * CHANNELS * GRID * GRID + SHAPE_FEATURES + extra_features, HIDDEN[0]),
            nn.ReLU(),
            nn.Linear(*HIDDEN),
            nn.ReLU(),
            nn.Linear(HIDDEN[1], 1),
        )
        self.register_buffer("score_mean", torch.zeros(1))
        self.register_buffer("score_spread", torch.ones(1))
        self.register_buffer("size_bias", torch.zeros(2))

    def forward(self, fine: Tensor, middle: Tensor, deep: Tensor, boxes: Tensor) -> Tensor:
        """The scores of `boxes`, which are (photo, box, 4), in fractions of the photo."""
        return self.scores(self.joined(fine, middle, deep), boxes)

    def scores(self, joined: Tensor, boxes: Tensor) -> Tensor:
        features = self.reduce(self.dropout(joined))
        # Half precision is too coarse for coordinates, and for telling near-equal boxes apart.
        with torch.autocast(features.device.type, enabled=False):
            return self.judged(features.float(), boxes)

    def judged(self, features: Tensor, boxes: Tensor, *extras: Tensor) -> Tensor:
        """Scores boxes by what they keep, what they discard, their shapes and any `extras`."""
        first = cast(nn.Linear, self.head[0])
        aligned = 2 * CHANNELS * GRID * GRID
        of_kept, of_discarded = (
            first.weight[:, :aligned].view(-1, 2, CHANNELS, GRID, GRID).unbind(1)
        )
        rest = torch.cat([shapes(features, boxes), *extras], dim=2)
        # The first layer takes each part as it lies in memory. Joining them would take longer.
        kept = region_of_interest(features, boxes).permute(0, 1, 4, 2, 3).flatten(2)
        hidden = (
            functional.linear(kept, of_kept.permute(0, 3, 1, 2).flatten(1), first.bias)
            + weighted_discard(features, boxes, of_discarded)
            + functional.linear(rest, first.weight[:, aligned:])
        )
        lengths = boxes[..., 2:] - boxes[..., :2]
        raw: Tensor = self.head[1:](hidden) + lengths @ self.size_bias[:, None]
        return (raw.squeeze(2) - self.score_mean) / self.score_spread

    def joined(self, fine: Tensor, middle: Tensor, deep: Tensor) -> Tensor:
        """The three scales as one map, each channel standardised."""
        coarse = functional.interpolate(self.late(deep), scale_factor=2, mode="bilinear")
        scales: Tensor = self.balance(torch.cat([fine, middle, coarse], dim=1))
        return scales


class CropNet(nn.Module):
    """Scores the boxes of a photo: a trunk that scorers can share, and a branch of its own."""

    def __init__(self, pretrained: bool = False, dropout: float = 0.0) -> None:
        super().__init__()
        self.trunk, late = mobilenet(pretrained)
        self.branch = Branch(late, dropout)

    def forward(self, pixels: Tensor, boxes: Tensor) -> Tensor:
        scores: Tensor = self.branch(*self.trunk(pixels), boxes)
        return scores


class ViewNet(nn.Module):
    """Judges a view as a whole. Pretraining uses it, and so do the ranking rivals."""

    def __init__(self, pretrained: bool = False, outputs: int = 1, dropout: float = 0.0) -> None:
        super().__init__()
        self.trunk, late = mobilenet(pretrained)
        self.branch = ViewBranch(late, outputs, dropout)

    def after_trunk(self, scales: Scales, *inputs: Tensor) -> tuple[Tensor, ...]:
        """Each view's score."""
        return (self.branch(scales[2])[:, 0],)


class ViewBranch(nn.Module):
    score_mean: Tensor
    score_spread: Tensor

    def __init__(self, late: nn.Module, outputs: int, dropout: float) -> None:
        super().__init__()
        self.late = late
        self.balance = nn.BatchNorm2d(COARSE, affine=False, momentum=None)
        self.head = nn.Sequential(nn.Dropout(dropout), nn.Linear(COARSE, outputs))
        self.register_buffer("score_mean", torch.zeros(1))
        self.register_buffer("score_spread", torch.ones(1))

    def forward(self, deep: Tensor) -> Tensor:
        raw: Tensor = self.head(self.pooled(deep, cells=1))
        return (raw - self.score_mean) / self.score_spread

    def pooled(self, deep: Tensor, cells: int) -> Tensor:
        """The features' means over a square grid with `cells` on a side, as one vector a view."""
        features: Tensor = self.balance(self.late(deep))
        if cells == 1:
            return features.mean(dim=(2, 3))
        # This is `adaptive_avg_pool2d`, which can't be exported for views of any size.
        down, across = (_bins(length, cells, deep.device) for length in features.shape[2:])
        counts = down.sum(dim=1)[:, None] * across.sum(dim=1)
        return (down @ features @ across.T / counts).flatten(1)


def _bins(length: int, count: int, device: torch.device) -> Tensor:
    """Which of a row's cells reach into each of its `count` equal parts, as (part, cell)."""
    cells = torch.arange(length, device=device) * count
    parts = torch.arange(count, device=device)[:, None] * length
    return ((cells + count > parts) & (cells < parts + length)).float()


def shapes(features: Tensor, boxes: Tensor) -> Tensor:
    """Features of each box's shape and its photo's, as (photo, box, 6).

    Alignment squeezes the photo and each box into a square, which hides their real shapes.
    """
    cells = torch.ones_like(features[0, 0])  # counting keeps the size dynamic in an exported graph
    photo = (cells[0].sum() / cells[:, 0].sum()).log()
    width, height = (boxes[..., 2:] - boxes[..., :2]).clamp(min=0.01).unbind(2)
    # Training has few shapes beyond these, and scores must not run away there.
    box, photo = (photo + (width / height).log()).clamp(-1.5, 1.5), photo.clamp(-0.8, 0.8)
    trims = 5 * photo * (width - 0.8), 5 * photo * (height - 0.8)
    # Scaled up, to be heard among the 1,296 aligned features.
    return 8 * torch.stack([photo.expand_as(box), *trims, box, box.abs(), box * box], dim=2)


def region_of_interest(features: Tensor, boxes: Tensor, samples: int = 1) -> Tensor:
    """RoIAlign: what is inside each box, as (photo, box, channel, 9, 9).

    As two matrix products it is faster on a CPU than torchvision's, above all in training.
    """
    photos, channels, height, width = features.shape
    x1, y1, x2, y2 = boxes.unbind(2)
    down, across = sampling(y1, y2, height, samples), sampling(x1, x2, width, samples)
    columns = features.permute(0, 3, 1, 2).flatten(2)  # (photo, x, channel and y)
    by_column = (across.flatten(1, 2) @ columns).view(photos, -1, GRID * channels, height)
    aligned = (by_column @ down.transpose(2, 3)).view(photos, -1, GRID, channels, GRID)
    return aligned.permute(0, 1, 3, 4, 2)


def sampling(start: Tensor, end: Tensor, cells: int, samples: int) -> Tensor:
    """Each cell's bilinear weight in each bin between two edges, as (photo, box, bin, cell)."""
    steps = (torch.arange(GRID * samples, device=start.device) + 0.5) / (GRID * samples)
    points = (start[..., None] + (end - start)[..., None] * steps) * cells - 0.5
    middles = torch.arange(cells, device=start.device, dtype=start.dtype)
    distances = (points.clamp(min=0).minimum(middles[-1])[..., None] - middles).abs()
    weights = (1 - distances).relu()
    return weights if samples == 1 else weights.unflatten(2, (GRID, samples)).mean(dim=3)


def weighted_discard(features: Tensor, boxes: Tensor, weights: Tensor) -> Tensor:
    """RoDAlign through a linear layer, whose `weights` are (unit, channel, 9, 9).

    RoDAlign is the whole photo at 9 x 9, with each cell zeroed as far as the box covers it. So
    the photo can be weighted once, for all its boxes.
    """
    whole_box = torch.cat(
        [torch.zeros_like(boxes[:, :1, :2]), torch.ones_like(boxes[:, :1, 2:])], 2
    )
    whole = region_of_interest(features, whole_box, samples=3)
    by_cell = whole.flatten(3).permute(0, 3, 1, 2) @ weights.flatten(2).permute(2, 1, 0)
    return (1 - box_masks(boxes, GRID)).flatten(2) @ by_cell[:, :, 0]


def box_masks(boxes: Tensor, side: int) -> Tensor:
    """How much of each cell of a square grid a box covers, as (photo, box, side, side)."""
    cell = torch.arange(side, device=boxes.device, dtype=boxes.dtype)
    x1, y1, x2, y2 = (boxes.unsqueeze(3) * side - cell).clamp(0, 1).unbind(2)
    return (y2 - y1).unsqueeze(3) * (x2 - x1).unsqueeze(2)
