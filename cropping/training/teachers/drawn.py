"""Where people put their crops on photos of a given shape, whatever those show."""

from collections.abc import Sequence

import numpy as np

from cropping.datasets import Sample
from cropping.geometry.boxes import Floats, Size, mirrored, to_fractions

SHAPE_TOLERANCE = 0.2  # in the logarithm of width over height


class DrawnCrops:
    """The training photos' crops and their mirror images, as fractions of the photo."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        cropped = [sample for sample in samples if sample.best_crop is not None]
        crops = np.array(
            [to_fractions(np.asarray(sample.best_crop), sample.size) for sample in cropped]
        )
        self._crops = np.concatenate([crops, mirrored(crops)])
        self._shapes = np.tile([np.log(sample.size[0] / sample.size[1]) for sample in cropped], 2)

    def draw(self, size: Size, count: int, rng: np.random.Generator) -> Floats:
        """Crops at random, mostly of the photos whose shape is nearest to this size's."""
        distances = np.square((self._shapes - np.log(size[0] / size[1])) / SHAPE_TOLERANCE)
        # Heavy tails give a rare shape, such as a panorama, more than one photo to go by.
        chances = (1 + distances / 4) ** -2.5
        return rng.choice(self._crops, count, p=chances / chances.sum())
