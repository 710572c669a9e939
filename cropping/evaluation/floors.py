"""Rules that never look at the photo. A method has learned only as much as it beats them by."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cropping.datasets import TRAIN, Dataset, Sample
from cropping.geometry.boxes import Floats, area, as_boxes, centres, iou, to_fractions

FCDB_FIXED_BOX = (0.05, 0.05, 1.0, 0.9)
_FOLDS, _MOST_CROPS_TO_FIT = 10, 500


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
        if sample.best_crop is not None and sample.has_size
    ]
    if not crops:
        return as_boxes(FCDB_FIXED_BOX)
    near, far = np.arange(8) / 20, np.arange(13, 21) / 20
    boxes = np.stack(np.meshgrid(near, near, far, far), axis=-1).reshape(-1, 4)
    return as_boxes(boxes[np.argmax(sum(iou(boxes, crop) for crop in crops))])


def _nearness_to_centre(sample: Sample, boxes: Floats) -> Floats:
    size = (
        sample.size
        if sample.has_size
        else tuple(boxes[:, 2:].max(axis=0) + boxes[:, :2].min(axis=0))
    )
    return -np.hypot(*(centres(to_fractions(boxes, size)) - 0.5).T)


class BlindBox(NamedTuple):
    """A floor for drawn crops. Of the boxes that it may be, it is the one that fits best."""

    name: str
    name_at_a_shape: str
    free: Floats  # (box, 4), in fractions of the photo
    shaped: Floats  # (box, 3): its scale beside the largest box, and its place across and down


def _grid(*axes: Sequence[float] | Floats) -> Floats:
    """Every combination of the axes' values, as (combination, axis)."""
    return as_boxes(np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, len(axes)))


_MARGINS, _SCALES = np.arange(16) / 40, np.arange(20, 4, -1) / 20
_NEAR, _PLACES = np.array([0, 0.05, 0.1, 0.2, 0.3]), np.arange(5) / 4
BLIND_BOXES = (
    BlindBox(
        "whole photo", "largest centred box", _grid([0], [0], [1], [1]), _grid([1], [0.5], [0.5])
    ),
    BlindBox(
        "best centred box",
        "best centred box",
        np.hstack([_grid(_MARGINS, _MARGINS), 1 - _grid(_MARGINS, _MARGINS)]),
        _grid(_SCALES, [0.5], [0.5]),
    ),
    BlindBox(
        "best fixed box",
        "best fixed box",
        _grid(_NEAR, _NEAR, 1 - _NEAR, 1 - _NEAR),
        _grid(_SCALES, _PLACES, _PLACES),
    ),
)


def blind_overlaps(
    crops: Floats, sizes: Floats, photo: NDArray[np.int_], aspect: float | None
) -> Floats:
    """The IoU of each of `BLIND_BOXES` with each crop, as (floor, crop).

    `sizes` and `photo` are each crop's photo's size and number. A floor is fitted on other photos
    than the one that it is scored on, and is NaN where there are none.
    """
    photos, number = np.unique(photo, return_inverse=True)
    rng = np.random.default_rng(0)
    fold = (rng.permutation(len(photos)) % _FOLDS)[number]
    sample = rng.permutation(len(crops))[:_MOST_CROPS_TO_FIT]
    is_in_other_fold = fold[sample] != np.arange(_FOLDS)[:, None]
    overlaps = np.full((len(BLIND_BOXES), len(crops)), np.nan)
    for row, floor in enumerate(BLIND_BOXES):
        boxes = floor.shaped if aspect else floor.free
        if len(boxes) == 1 or is_in_other_fold.any(axis=1).all():
            fits = iou(_placed(boxes, sizes[sample, None], aspect), crops[sample, None])
            best = (is_in_other_fold @ fits).argmax(axis=1)
            overlaps[row] = iou(_placed(boxes[best[fold]], sizes, aspect), crops)
    return overlaps


def _placed(boxes: Floats, sizes: Floats, aspect: float | None) -> Floats:
    """Some of a `BlindBox`'s boxes, in the pixels of photos of these sizes."""
    if aspect is None:
        return boxes * np.tile(sizes, 2)
    largest = np.minimum(sizes, sizes[..., ::-1] * (aspect, 1 / aspect))
    lengths = largest * boxes[..., :1]
    near = (sizes - lengths) * boxes[..., 1:]
    return np.concatenate([near, near + lengths], axis=-1)
