"""The box that best overlaps what people would draw. It is a blend, not one of the candidates."""

import numpy as np

from cropping.geometry.boxes import Floats, Size, iou, mirrored, reshaped, whole_pixels
from cropping.methods.base import Batch, Crop, best_crops
from cropping.methods.network import NetworkScorer
from cropping.methods.registry import register_trained
from cropping.weights.files import CONSENSUS_NET

CONSENSUS = "consensus"
TEMPERATURE = 0.2  # in standard deviations of the scores
# A blend of two distant boxes would hold neither's subject.
MIN_BLENDED_OVERLAP = 0.6


class Consensus(NetworkScorer):
    """Scores a box by its expected overlap with a person's crop."""

    kind = CONSENSUS_NET

    def compute_scores(self, batch: Batch) -> list[Floats]:
        """The mean of each box's scores in the photo and in its mirror image."""
        previews = [np.array(photo.preview)[:, ::-1].copy() for photo in batch.photos]
        boxes = [mirrored(fractions) for fractions in self.fractions(batch)]
        in_mirror = self.engine_scores(self.engine.features(previews), boxes)
        as_taken = super().compute_scores(batch)
        return [(first + second) / 2 for first, second in zip(as_taken, in_mirror, strict=True)]

    def crop_batch(self, batch: Batch, k: int = 1) -> list[list[Crop]]:
        return [
            _crops(boxes, scores, photo.size, batch.aspect, k)
            for photo, boxes, scores in zip(
                batch.photos, batch.boxes(self.grid), self.score_batch(batch), strict=True
            )
        ]


def _crops(boxes: Floats, scores: Floats, size: Size, aspect: float | None, k: int) -> list[Crop]:
    """Up to `k` crops, of which the first is a blend of the best candidates.

    The blend takes the best candidate's place and score. Any further crops are candidates.
    """
    best = scores.argmax()
    is_near = iou(boxes, boxes[best]) >= MIN_BLENDED_OVERLAP
    weights = np.exp((scores[is_near] - scores[best]) / TEMPERATURE)
    blend = whole_pixels(np.average(boxes[is_near], axis=0, weights=weights), size)
    boxes = boxes.copy()
    boxes[best] = reshaped(blend, aspect, size) if aspect else blend
    return best_crops(boxes, scores, k)


register_trained(CONSENSUS)
