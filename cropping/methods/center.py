"""The middle of the photo, whatever is in it."""

import numpy as np

from cropping.geometry.boxes import Floats
from cropping.geometry.candidates import largest_of_aspect
from cropping.images.photos import Photo
from cropping.methods.base import OneBox
from cropping.methods.registry import register
from cropping.weights.cards import Card

SCALE = 0.85


@register("center")
class Center(OneBox):
    card = Card(
        title="Center",
        architecture=f"The middle {SCALE:.0%} of the photo's width and height or, for a fixed"
        " aspect ratio, the largest centred box of that shape. It does not look at the photo.",
    )

    def propose(self, photo: Photo, aspect: float | None) -> Floats:
        size = np.array(photo.size)
        lengths = largest_of_aspect(photo.size, aspect) if aspect else size * SCALE
        return np.concatenate([size - lengths, size + lengths]) / 2
