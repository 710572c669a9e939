"""Random views of training photos: parts of any shape, mirrored or not, in changed colours."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torchvision.ops import roi_align

from cropping.datasets import Sample
from cropping.geometry.boxes import Size, to_fractions
from cropping.geometry.candidates import largest_of_aspect
from cropping.images.photos import preview_size
from cropping.training.encoder import opened_photo

SHAPE_SPREAD, MAX_SHAPE = 0.25, 1.0  # in the logarithm of width over height
STRETCH_SPREAD = 0.1
MIN_SCALE = 0.6


class Window(NamedTuple):
    """A part of a photo, as fractions of it."""

    sample: Sample
    fractions: tuple[float, ...]
    is_mirrored: bool

    def cut(self, planes: Tensor, size: Size) -> Tensor:
        """This part of the photo's pixels or maps, given as (1, channel, y, x), at a new size."""
        height, width = planes.shape[2:]
        corners = planes.new_tensor([np.multiply(self.fractions, (width, height) * 2).tolist()])
        part: Tensor = roi_align(planes, [corners], size[::-1], sampling_ratio=1, aligned=True)
        return part.flip(3) if self.is_mirrored else part


class Views(NamedTuple):
    windows: list[Window]
    pixels: Tensor  # (view, y, x, RGB), from 0 to 255

    @property
    def size(self) -> Size:
        return self.pixels.shape[2], self.pixels.shape[1]


def is_upright(sample: Sample) -> bool:
    """Whether a photo is higher than wide.

    Photos that agree in this make a good batch, because its views all have one shape.
    """
    return sample.size[0] < sample.size[1]


def random_views(batch: Sequence[Sample], rng: np.random.Generator, device: torch.device) -> Views:
    """One view of each photo, all at the size of one preview."""
    shape = rng.normal(np.log(batch[0].size[0] / batch[0].size[1]), SHAPE_SPREAD)
    size = preview_size((round(1000 * np.exp(np.clip(shape, -MAX_SHAPE, MAX_SHAPE))), 1000))
    windows = [_random_window(sample, size, rng) for sample in batch]
    images = torch.cat(
        [window.cut(preview_planes(window.sample, device), size) for window in windows]
    )
    return Views(windows, _recoloured(images, rng).permute(0, 2, 3, 1).contiguous())


def preview_planes(sample: Sample, device: torch.device) -> Tensor:
    """The photo's preview as (1, RGB, y, x), from 0 to 255."""
    pixels = torch.from_numpy(np.array(opened_photo(sample.path).preview)).to(device)
    return pixels.permute(2, 0, 1)[None].float()


def _random_window(sample: Sample, size: Size, rng: np.random.Generator) -> Window:
    aspect = size[0] / size[1] * np.exp(rng.normal(0, STRETCH_SPREAD))
    lengths = largest_of_aspect(sample.size, aspect) * min(1.0, rng.uniform(MIN_SCALE, 1.2))
    near = rng.random(2) * (sample.size - lengths)
    fractions = to_fractions([*near, *(near + lengths)], sample.size)
    return Window(sample, tuple(fractions), is_mirrored=rng.random() < 0.5)


def _recoloured(images: Tensor, rng: np.random.Generator) -> Tensor:
    def factors(spread: float, channels: int = 1) -> Tensor:
        return images.new_tensor(np.exp(rng.normal(0, spread, (len(images), channels, 1, 1))))

    grey = images.mean(dim=1, keepdim=True)
    saturated = torch.lerp(grey, images, factors(0.2))
    return (saturated * factors(0.15) * factors(0.04, channels=3)).clamp(0, 255)
