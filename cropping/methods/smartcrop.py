"""The `smartcrop` package, a port of smartcrop.js: edges, skin tones and saturation."""

from importlib.metadata import version

import numpy as np

from cropping.geometry.boxes import Floats, as_boxes
from cropping.geometry.candidates import largest_of_aspect
from cropping.images.photos import Photo
from cropping.methods.base import OneBox
from cropping.methods.registry import register
from cropping.weights.cards import Card

WORKING_PIXELS = 256 * 384
FREE_SCALES = (0.7, 0.9)


@register("smartcrop")
class SmartCrop(OneBox):
    card = Card(
        title="smartcrop",
        architecture="The smartcrop package: windows scored by edges, skin tones and saturation.",
        differences="The package needs a shape to crop to. Without a fixed aspect ratio it is"
        f" given the photo's own, at {FREE_SCALES[0]:.0%} to {FREE_SCALES[1]:.0%} of its size.",
    )

    def propose(self, photo: Photo, aspect: float | None) -> Floats:
        import smartcrop

        scale = min(1.0, (WORKING_PIXELS / (photo.size[0] * photo.size[1])) ** 0.5)
        width, height = (max(32, round(side * scale)) for side in photo.size)
        small = photo.preview.resize((width, height))
        wanted = largest_of_aspect(small.size, aspect or width / height).clip(min=8).astype(int)
        low, high = (0.9, 1) if aspect else FREE_SCALES
        analysis = smartcrop.SmartCrop().analyse(
            small, *map(int, wanted), max_scale=high, min_scale=low, num_scale_steps=3
        )
        x, y, across, down = (analysis["top_crop"][key] for key in ("x", "y", "width", "height"))
        return as_boxes((x, y, x + across, y + down)) * np.tile(
            np.divide(photo.size, small.size), 2
        )

    def identity(self) -> tuple[object, ...]:
        return (*super().identity(), version("smartcrop"))
