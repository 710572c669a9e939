"""VFN (Chen et al. 2017) and VEN (Wei et al. 2018): each window is judged alone, as a photo."""

from functools import cached_property

import numpy as np

from cropping.geometry.boxes import Floats, to_fractions
from cropping.images.photos import Photo
from cropping.methods.base import Batch, Scorer
from cropping.methods.registry import register_trained
from cropping.methods.trained import Trained
from cropping.networks.rival_engines import runner
from cropping.networks.rivals import Ranker, Runner
from cropping.weights.files import RANKING_NET

VIEWS_AT_ONCE = 16


class RankingScorer(Trained, Scorer):
    kind = RANKING_NET

    @cached_property
    def net(self) -> Runner:
        return runner(Ranker(), self.weights, self.device)

    def compute_scores(self, batch: Batch) -> list[Floats]:
        return list(map(self._scores, batch.photos, batch.boxes(self.grid)))

    def _scores(self, photo: Photo, boxes: Floats) -> Floats:
        side = int(self.weights.options["view_side"])
        scores: list[Floats] = []
        for start in range(0, len(boxes), VIEWS_AT_ONCE):
            fractions = to_fractions(boxes[start : start + VIEWS_AT_ONCE], photo.size)
            scores += self.net([np.stack([np.asarray(photo.view(box, side)) for box in fractions])])
        return np.concatenate(scores, dtype=float)


register_trained("vfn", "ven")
