"""VFN (Chen et al. 2017) and VEN (Wei et al. 2018): each window is judged alone, as a photo."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from cropping.geometry.boxes import Floats, to_fractions
from cropping.images.photos import Photo
from cropping.methods.base import Batch, Scorer
from cropping.methods.registry import register_trained
from cropping.methods.trained import Trained
from cropping.weights.files import RANKING_NET

if TYPE_CHECKING:
    from cropping.networks.model import ViewNet

VIEWS_AT_ONCE = 16


class RankingScorer(Trained, Scorer):
    kind = RANKING_NET

    @cached_property
    def net(self) -> "ViewNet":
        from cropping.networks.model import ViewNet
        from cropping.networks.torch_engine import running

        return running(ViewNet(), self.weights, self.device)

    def compute_scores(self, batch: Batch) -> list[Floats]:
        return list(map(self._scores, batch.photos, batch.boxes(self.grid)))

    def _scores(self, photo: Photo, boxes: Floats) -> Floats:
        side = int(self.weights.options["view_side"])
        scores = []
        for start in range(0, len(boxes), VIEWS_AT_ONCE):
            fractions = to_fractions(boxes[start : start + VIEWS_AT_ONCE], photo.size)
            deep = self.net.trunk.of_images([photo.view(box, side) for box in fractions])[2]
            scores.append(self.net.branch(deep)[:, 0].cpu().numpy())
        return np.concatenate(scores, dtype=float)


register_trained("vfn", "ven")
