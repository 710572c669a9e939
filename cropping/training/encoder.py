"""From training photos to the trunk's features. A frozen trunk sees each view only once."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torchvision.transforms import v2

from cropping.common.parallel import map_ahead
from cropping.images.photos import Photo
from cropping.networks.model import Scales, Trunk

MAX_KEPT_BYTES = 4 * 10**9
MAX_KEPT_PREVIEWS = 2048
VIEWS_AT_ONCE = 8
_JITTER = v2.ColorJitter(brightness=0.3, contrast=0.3, saturation=0.3, hue=0.05)


class View(NamedTuple):
    """A photo's preview, or with `side` a part of it as a square."""

    path: Path | None
    flipped: bool = False
    side: int | None = None
    fractions: tuple[float, ...] = (0, 0, 1, 1)

    def pixels(self) -> NDArray[np.uint8]:
        photo = opened_photo(self.path)
        pixels = np.asarray(photo.view(self.fractions, self.side) if self.side else photo.preview)
        return pixels[:, ::-1] if self.flipped else pixels


@lru_cache(maxsize=MAX_KEPT_PREVIEWS)
def opened_photo(path: Path) -> Photo:
    """The photo, whose preview is then decoded only once."""
    return Photo(path)


Encoder = Callable[[Sequence[View]], Scales]


class FrozenEncoder:
    """Encodes views with a trunk that does not learn, and keeps the features.

    One of these can serve every network that starts from the same trunk.
    """

    def __init__(self, trunk: Trunk) -> None:
        self._trunk = trunk.requires_grad_(False)
        self._kept: dict[View, tuple[torch.Tensor, ...]] = {}
        self._kept_bytes = 0

    def __call__(self, views: Sequence[View]) -> Scales:
        features_of = {view: self._kept[view] for view in views if view in self._kept}
        if missing := list(dict.fromkeys(view for view in views if view not in features_of)):
            # A few at a time stay in the processor's cache, and run faster than all at once.
            parts = map(self._trunk.eval(), _stacked(missing, self._trunk).split(VIEWS_AT_ONCE))
            scales = [torch.cat(scale) for scale in zip(*parts, strict=True)]
            for view, *features in zip(missing, *scales, strict=True):
                if view.side:  # only the deep scale of such a view is used
                    features[:2] = [unused[:0] for unused in features[:2]]
                features_of[view] = tuple(feature.half() for feature in features)
                if self._kept_bytes < MAX_KEPT_BYTES:
                    self._kept[view] = features_of[view]
                    self._kept_bytes += sum(feature.nbytes for feature in features_of[view])
        by_scale = zip(*(features_of[view] for view in views), strict=True)
        fine, middle, deep = (
            torch.stack(scale).float().contiguous(memory_format=torch.channels_last)
            for scale in by_scale
        )
        return fine, middle, deep


def learning_encoder(trunk: Trunk) -> Encoder:
    """Encodes views with a trunk that learns too. In training, their colours are jittered."""

    def encode(views: Sequence[View]) -> Scales:
        pixels = _stacked(views, trunk)
        if trunk.training:
            pixels = torch.stack(
                [_JITTER(view.permute(2, 0, 1)).permute(1, 2, 0) for view in pixels]
            )
        scales: Scales = trunk(pixels)
        return scales

    return encode


def _stacked(views: Sequence[View], trunk: Trunk) -> torch.Tensor:
    paths = dict.fromkeys(view.path for view in views)
    list(map_ahead(lambda path: opened_photo(path).preview, paths))
    return torch.from_numpy(np.stack([view.pixels() for view in views])).to(trunk.mean.device)
