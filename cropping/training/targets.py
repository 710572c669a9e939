"""The boxes that a network is shown for a photo, and the score that each should get."""

from collections.abc import Sequence

import numpy as np

from cropping.datasets import Sample
from cropping.geometry.boxes import Floats, Size, iou, to_fractions
from cropping.geometry.candidates import largest_of_aspect, parse_aspect

BOXES_A_PHOTO = 64
MAX_TRIM = 0.4
MIN_SCALE = 0.5  # of the sides of the largest box of a fixed shape
OVERLAP_MEAN, OVERLAP_SPREAD = 0.55, 0.15  # of a random box with a person's crop


class Targets:
    """Standardised ratings where boxes were rated, and elsewhere overlap with people's crops."""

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
        drawn = [(aspect, at.crops) for aspect, at in sample.by_shape().items() if len(at.crops)]
        aspect, crops = drawn[rng.integers(len(drawn))]
        ratio = parse_aspect(aspect or None)
        boxes = _shaped_boxes(sample.size, ratio, rng) if ratio else _free_boxes(rng)
        return boxes, overlap_targets(boxes, to_fractions(crops, sample.size))


def _free_boxes(rng: np.random.Generator) -> Floats:
    # Starting below zero leaves many boxes on an edge of the photo, as people's crops are.
    trims = rng.uniform(-0.08, MAX_TRIM, (BOXES_A_PHOTO, 4)).clip(min=0)
    return np.asarray(trims * (1, 1, -1, -1) + (0, 0, 1, 1))


def _shaped_boxes(size: Size, aspect: float, rng: np.random.Generator) -> Floats:
    scales = rng.uniform(MIN_SCALE, 1.1, (BOXES_A_PHOTO, 1)).clip(max=1)
    lengths = scales * largest_of_aspect(size, aspect) / size
    near = rng.uniform(-0.1, 1.1, lengths.shape).clip(0, 1) * (1 - lengths)
    return np.hstack([near, near + lengths])


def overlap_targets(boxes: Floats, crops: Floats) -> Floats:
    """Mean IoU with the crops, moved to about zero mean and unit spread.

    Among many people's crops, almost any box has one that is near it.
    """
    overlaps = iou(boxes[:, None], crops[None]).mean(axis=1)
    return np.asarray((overlaps - OVERLAP_MEAN) / OVERLAP_SPREAD)
