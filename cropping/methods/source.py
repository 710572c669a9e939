"""The uncropped photo, as one of the options."""

from cropping.methods.base import Batch, Crop, Method
from cropping.methods.registry import register
from cropping.weights.cards import Card


@register("source")
class Source(Method):
    card = Card(
        title="Source",
        architecture="The whole photo, uncropped, whatever aspect ratio the other methods keep to.",
    )

    def crop_batch(self, batch: Batch, k: int = 1) -> list[list[Crop]]:
        return [[Crop(0, 0, *photo.size)] for photo in batch.photos]
