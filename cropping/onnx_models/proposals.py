"""The boxes that a model proposes for a photo."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cropping.common.errors import PhotoError
from cropping.geometry.boxes import Floats, Size, sides, to_pixels
from cropping.onnx_models.conventions import ModelConvention
from cropping.onnx_models.signatures import MAX_BOXES, Result


class Proposals(NamedTuple):
    """Boxes with their scores, best first. A lone box that has no score has 0."""

    boxes: Floats
    scores: Floats

    @classmethod
    def read(cls, results: Sequence[Result]) -> "Proposals":
        """The model's own numbers, from its output of boxes and any output of scores."""
        boxes, *others = results
        if boxes.values is None or not boxes.has_rows_of(4, 5):
            raise PhotoError(
                f"the model gave the shape {list(boxes.shape)}, and not up to {MAX_BOXES:,} boxes"
            )
        rows = boxes.values.reshape(-1, boxes.shape[-1])
        if not len(rows):
            raise PhotoError("the model gave no box")
        scores = others[0].values if others else rows[:, 4] if rows.shape[1] == 5 else np.zeros(1)
        if scores is None or len(scores) != len(rows):
            raise PhotoError("the model did not give one score for each of its boxes")
        usable = np.flatnonzero(np.isfinite(rows[:, :4]).all(axis=1) & np.isfinite(scores))
        if not len(usable):
            raise PhotoError("the model gave numbers that are not finite")
        order = usable[np.argsort(-scores[usable], kind="stable")]
        return cls(rows[order, :4], scores[order])

    def on_photo(self, convention: ModelConvention, size: Size) -> "Proposals":
        """The model's numbers as corners in the photo's pixels, clipped. Empty boxes go."""
        fractions = convention.placing(size).on_photo(convention.in_input(self.boxes, size))
        boxes = to_pixels(fractions.clip(0, 1), size)
        is_usable = (sides(boxes) >= 1).all(axis=1)
        if not is_usable.any():
            raise PhotoError(f"the model's box ({self.best_in_words}) holds none of the photo")
        return Proposals(boxes[is_usable], self.scores[is_usable])

    @property
    def best_in_words(self) -> str:
        return ", ".join(f"{number:.4g}" for number in self.boxes[0])
