"""Rules that never look at the photo. A method has learned only as much as it beats them by."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from cropping.datasets import TRAIN, Dataset, Sample
from cropping.geometry.boxes import Floats, area, as_boxes, centres, iou, to_fractions

FCDB_FIXED_BOX = (0.05, 0.05, 1.0, 0.9)


class Floor(NamedTuple):
    name: str
    box: Floats | None = None  # in fractions of the photo
    score: Callable[[Sample, Floats], Floats] | None = None


def floors(dataset: Dataset) -> list[Floor]:
    """The floors for a dataset. Its fixed box is fitted to its training split."""
    training = [sample for sample in dataset.samples if sample.split == TRAIN]
    fixed = best_fixed_box(training)
    return [
        Floor("whole frame", box=as_boxes((0, 0, 1, 1))),
        Floor(f"fixed box ({', '.join(f'{edge:g}' for edge in fixed)})", box=fixed),
        Floor("larger crop", score=lambda sample, boxes: area(boxes)),
        Floor("nearer the centre", score=_nearness_to_centre),
    ]


def best_fixed_box(samples: Sequence[Sample]) -> Floats:
    """The box, in steps of 5% of a photo, that best overlaps these photos' crops.

    Without photos to fit it on, it is that of FCDB's training split.
    """
    crops = [
        to_fractions(sample.best_crop, sample.size)
        for sample in samples
        if sample.best_crop is not None and sample.path
    ]
    if not crops:
        return as_boxes(FCDB_FIXED_BOX)
    near, far = np.arange(8) / 20, np.arange(13, 21) / 20
    boxes = np.stack(np.meshgrid(near, near, far, far), axis=-1).reshape(-1, 4)
    return as_boxes(boxes[np.argmax(sum(iou(boxes, crop) for crop in crops))])


def _nearness_to_centre(sample: Sample, boxes: Floats) -> Floats:
    size = (
        sample.size if sample.path else tuple(boxes[:, 2:].max(axis=0) + boxes[:, :2].min(axis=0))
    )
    return -np.hypot(*(centres(to_fractions(boxes, size)) - 0.5).T)
