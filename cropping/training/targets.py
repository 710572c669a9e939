"""The boxes that a network is shown for a photo, and the score that each should get."""

from collections.abc import Sequence

import numpy as np

from cropping.datasets import Sample
from cropping.geometry.boxes import Floats, iou, to_fractions

BOXES_A_PHOTO = 64
MAX_TRIM = 0.4
OVERLAP_MEAN, OVERLAP_SPREAD = 0.55, 0.15  # of a random box with a person's crop


class Targets:
    """Standardised ratings where boxes were rated, and elsewhere overlap with a person's crop."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        ratings = np.concatenate([sample.ratings for sample in samples])
        self._mean = float(ratings.mean()) if len(ratings) else 0
        self._spread = float(ratings.std() or 1) if len(ratings) else 1

    def draw(self, sample: Sample, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Random boxes of a photo, as fractions of it, and their targets."""
        if count := len(sample.rated):
            picked = rng.choice(count, BOXES_A_PHOTO, replace=count < BOXES_A_PHOTO)
            targets = (sample.ratings[picked] - self._mean) / self._spread
            return to_fractions(sample.rated[picked], sample.size), targets
        # Starting below zero leaves many boxes on an edge of the photo, as people's crops are.
        trims = rng.uniform(-0.08, MAX_TRIM, (BOXES_A_PHOTO, 4)).clip(min=0)
        boxes = trims * (1, 1, -1, -1) + (0, 0, 1, 1)
        return boxes, overlap_targets(boxes, to_fractions(sample.crops, sample.size))


def overlap_targets(boxes: Floats, crops: Floats) -> Floats:
    """IoU with the nearest crop, moved to about zero mean and unit spread."""
    overlaps = iou(boxes[:, None], crops[None]).max(axis=1)
    return np.asarray((overlaps - OVERLAP_MEAN) / OVERLAP_SPREAD)
