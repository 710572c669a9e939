"""What a frozen DINOv2 (Oquab et al. 2024) sees in a photo, patch by patch."""

from functools import lru_cache
from typing import NamedTuple, cast

import timm
import torch
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import Tensor
from torch.nn import functional
from torchvision.transforms.v2.functional import normalize

from cropping.datasets import Sample
from cropping.training.loop import low_precision
from cropping.training.views import Views, preview_planes

DINO = "vit_small_patch14_dinov2.lvd142m"
EMBEDDING, SUBJECT_MAPS = 384, 4  # channels
PATCH = 14  # DINOv2's pixels
CELL = 16  # a preview's pixels to one patch
LIKENESS_TEMPERATURE = 0.1
MAX_KEPT_PHOTOS = 8192  # at 300 kB each
OBJECTS = slice(1, 2)  # among the subject's maps


class Maps(NamedTuple):
    """What the teachers know of some photos.

    Each map is (photo, kind, y, x). Those of subject, lines and light each sum to 1.
    """

    subject: Tensor  # attention, the objects that it falls on, rare patches, and rare objects
    lines: Tensor  # fine detail, upright edges, level edges, and the horizon
    light: Tensor  # brightness, saturation and fine detail
    patches: Tensor  # their embeddings
    gist: Tensor  # the whole photo's embedding, as (photo, channel)


class Viewer:
    """Makes the maps of training photos, and keeps them."""

    def __init__(self, device: torch.device) -> None:
        net = timm.create_model(DINO, pretrained=True, dynamic_img_size=True)
        self._device = device
        self._net = cast(timm.models.VisionTransformer, net.eval().to(device))
        self._last_attention = self._net.get_submodule(f"blocks.{len(self._net.blocks) - 1}.attn")
        self._last_attention.get_submodule("qkv").register_forward_hook(self._keep_projections)
        self._kept = lru_cache(MAX_KEPT_PHOTOS)(self._with_mirror_image)

    def of_photo(self, sample: Sample) -> Maps:
        return Maps(*(part.float() for part in self._kept(sample)))

    def of_views(self, views: Views) -> Maps:
        """Each view's part of its photo's maps. Looking at each view anew would take far longer."""
        columns, rows = (side // CELL for side in views.size)
        parts = []
        for window in views.windows:
            *planes, gist = self.of_photo(window.sample)
            parts.append((*(window.cut(plane, (columns, rows)) for plane in planes), gist))
        subject, lines, light, patches, gists = map(torch.cat, zip(*parts, strict=True))
        return Maps(_as_shares(subject), _as_shares(lines), _as_shares(light), patches, gists)

    def _with_mirror_image(self, sample: Sample) -> Maps:
        """The mean of a photo's maps and its mirror image's, which has half their noise."""
        image = preview_planes(sample, self._device) / 255
        *planes, gist = self._maps(torch.cat([image, image.flip(3)]))
        subject, lines, light, patches = ((both[:1] + both[1:].flip(3)) / 2 for both in planes)
        return Maps(subject, lines, light, patches.half(), gist.mean(dim=0, keepdim=True))

    @torch.no_grad()
    def _maps(self, images: Tensor) -> Maps:
        """The maps of `images`, which are (photo, RGB, y, x), from 0 to 1."""
        rows, columns = (side // CELL for side in images.shape[2:])
        scaled = functional.interpolate(
            normalize(images, list(IMAGENET_DEFAULT_MEAN), list(IMAGENET_DEFAULT_STD)),
            (rows * PATCH, columns * PATCH),
            mode="bilinear",
            antialias=True,
        )
        with low_precision(self._device):
            tokens = self._net.forward_features(scaled).float()
        directions = functional.normalize(tokens[:, 1:], dim=2)
        subject = _subject(self._attention(), directions).unflatten(2, (rows, columns))
        lines = _lines(images, directions.transpose(1, 2).unflatten(2, (rows, columns)))
        light = torch.stack([images.mean(dim=1), images.amax(dim=1) - images.amin(dim=1)], dim=1)
        return Maps(
            _as_shares(subject),
            _as_shares(lines),
            _as_shares(torch.cat([functional.avg_pool2d(light, CELL) + 0.02, lines[:, :1]], dim=1)),
            tokens[:, 1:].transpose(1, 2).unflatten(2, (rows, columns)),
            tokens[:, 0],
        )

    def _keep_projections(self, module: object, inputs: object, output: Tensor) -> None:
        self._projections = output

    def _attention(self) -> Tensor:
        """Where the class token looks in the last block, as (photo, patch)."""
        heads = cast(int, self._last_attention.num_heads)
        queries, keys, _ = self._projections.float().unflatten(2, (3, heads, -1)).unbind(2)
        logits = torch.einsum("phc,pkhc->phk", queries[:, 0], keys[:, 1:]) / keys.shape[3] ** 0.5
        return logits.softmax(dim=2).mean(dim=1)


def _subject(attention: Tensor, directions: Tensor) -> Tensor:
    likeness = directions @ directions.transpose(1, 2)
    # Attention falls on a few patches of an object, so it is spread to the patches like them.
    objects = ((likeness / LIKENESS_TEMPERATURE).softmax(dim=2) @ attention[..., None])[..., 0]
    commonness = likeness.mean(dim=2)
    rarity = (-functional.layer_norm(commonness, commonness.shape[1:])).clamp(-3, 3).exp()
    return torch.stack([attention.sqrt(), objects, rarity, objects * rarity], dim=1)


def _lines(images: Tensor, directions: Tensor) -> Tensor:
    grey = functional.avg_pool2d(images.mean(dim=1, keepdim=True), 2)
    detail = functional.avg_pool2d(torch.hypot(*torch.gradient(grey, dim=(2, 3))), CELL // 2)
    level, upright = (
        change.square().sum(dim=1, keepdim=True)
        for change in torch.gradient(directions, dim=(2, 3))
    )
    horizon = (level - upright).mean(dim=3, keepdim=True).relu().square().expand_as(level)
    return torch.cat([detail + 1e-3, upright + 1e-3, level + 1e-3, horizon + 1e-5], dim=1)


def _as_shares(maps: Tensor) -> Tensor:
    return maps / maps.sum(dim=(2, 3), keepdim=True)
