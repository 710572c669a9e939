"""The human-centric network of Zhang et al. 2022: the cropping network with two more features."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from cropping.networks.model import CHANNELS, Branch, CropNet, Scales, box_masks, region_of_interest

HEAT_SIDE = 64
PERSON_FEATURES = CHANNELS // 2
CONTENT_FEATURES = 32


class PartitionAware(nn.Module):
    """Treats the nine regions around the person differently, given what the person looks like."""

    def __init__(self) -> None:
        super().__init__()
        self.person = nn.Sequential(nn.AvgPool2d(3), nn.Conv2d(CHANNELS, PERSON_FEATURES, 3))
        self.by_region = nn.Conv2d(CHANNELS + PERSON_FEATURES, 9 * CHANNELS, 3, padding=1)

    def forward(self, features: Tensor, person: Tensor) -> Tensor:
        """The features, changed region by region around each photo's person.

        `person` is (photo, 4). An empty box leaves that photo's features as they are.
        """
        height, width = features.shape[2:]
        looks = self.person(region_of_interest(features.contiguous(), person[:, None])[:, 0])
        changes = self.by_region(torch.cat([features, looks.expand(-1, -1, height, width)], dim=1))
        column, row = _band(person[:, 0::2], width), _band(person[:, 1::2], height)
        region = (3 * row[:, :, None] + column[:, None])[:, None, None].expand(
            -1, 1, CHANNELS, -1, -1
        )
        residual: Tensor = changes.unflatten(1, (9, CHANNELS)).gather(1, region)[:, 0].relu()
        has_person = (person[:, 2] > person[:, 0]).view(-1, 1, 1, 1)
        return torch.where(has_person, features + residual, features)


def _band(edges: Tensor, cells: int) -> Tensor:
    """0, 1 or 2 for each cell: before, between or after the two edges."""
    middles = (torch.arange(cells, device=edges.device) + 0.5) / cells
    return (middles > edges[:, :, None]).sum(dim=1)


class ContentPreserving(nn.Module):
    """Predicts where the content that matters is, and encodes how much of it each box keeps."""

    def __init__(self) -> None:
        super().__init__()
        self.ask, self.offer, self.update = (
            nn.Linear(CHANNELS, CHANNELS, bias=False) for _ in range(3)
        )
        self.paint = nn.Sequential(
            nn.Conv2d(CHANNELS, CHANNELS, 3, padding=1), nn.ReLU(), nn.Conv2d(CHANNELS, 1, 1)
        )
        self.encode = nn.Sequential(
            nn.Conv2d(2, 8, 4, stride=4),
            nn.ReLU(),
            nn.Conv2d(8, 8, 4, stride=4),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(8 * (HEAT_SIDE // 16) ** 2, CONTENT_FEATURES),
        )

    def heat_map(self, features: Tensor) -> Tensor:
        """Where the content that matters is, as (photo, 1, 64, 64).

        It comes from one graph convolution over all the cells, linked by their cosine similarity.
        """
        cells = features.flatten(2).transpose(1, 2)
        asked = functional.normalize(self.ask(cells), dim=2)
        offered = functional.normalize(self.offer(cells), dim=2)
        related = self.update((asked @ offered.transpose(1, 2)).softmax(dim=2) @ cells).relu()
        painted = self.paint(features + related.transpose(1, 2).reshape(features.shape))
        return functional.interpolate(painted, (HEAT_SIDE, HEAT_SIDE), mode="bilinear").sigmoid()

    def forward(self, heat: Tensor, boxes: Tensor) -> Tensor:
        masks = box_masks(boxes, HEAT_SIDE)
        encoded: Tensor = self.encode(
            torch.stack([heat.expand_as(masks), masks], dim=2).flatten(0, 1)
        )
        return encoded.unflatten(0, boxes.shape[:2])


class HumanBranch(Branch):
    def __init__(self, late: nn.Module, dropout: float, partition: bool, content: bool) -> None:
        super().__init__(late, dropout, CONTENT_FEATURES if content else 0)
        self.partition = PartitionAware() if partition else None
        self.content = ContentPreserving() if content else None

    def with_person(
        self, fine: Tensor, middle: Tensor, deep: Tensor, boxes: Tensor, person: Tensor
    ) -> tuple[Tensor, Tensor | None]:
        """The boxes' scores, and the heat map as (photo, 1, 64, 64)."""
        features = self.reduce(self.dropout(self.joined(fine, middle, deep)))
        if self.partition:
            features = self.partition(features, person)
        if not self.content:
            return self.judged(features, boxes), None
        heat = self.content.heat_map(features)
        return self.judged(features, boxes, self.content(heat, boxes)), heat


class HumanNet(CropNet):
    branch: HumanBranch

    def __init__(
        self, partition: bool, content: bool, pretrained: bool = False, dropout: float = 0.0
    ) -> None:
        super().__init__(pretrained)
        self.branch = HumanBranch(self.branch.late, dropout, partition, content)

    def after_trunk(self, scales: Scales, *inputs: Tensor) -> tuple[Tensor, ...]:
        """From boxes and the person's box to the scores, and the heat map if there is one."""
        boxes, person = inputs
        scores, heat = self.branch.with_person(*scales, boxes, person)
        return (scores,) if heat is None else (scores, heat)
