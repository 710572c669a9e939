"""VFN (Chen et al. 2017) and VEN (Wei et al. 2018): each window is judged alone, as a photo."""

from dataclasses import astuple, replace
from functools import cached_property, partial

import numpy as np

from cropping.common.errors import InputError
from cropping.common.parallel import CPU_BATCH, map_on_cores
from cropping.geometry.boxes import Floats, to_fractions
from cropping.images.photos import Photo
from cropping.methods.base import Batch, Crop, Scorer, best_crops
from cropping.methods.registry import register_trained
from cropping.methods.search import Search
from cropping.methods.trained import Trained
from cropping.networks.rival_engines import runner
from cropping.networks.rivals import Ranker, Runner
from cropping.weights.files import RANKING_NET, Weights

VIEWS_AT_ONCE = 16
SEARCH = Search()
CARD_TEXT = (
    f"To crop, it scores only {SEARCH.budget} of them, which Bayesian optimisation picks from the"
    " scores so far, and takes the best of those. In a fusion it scores every candidate."
)


class RankingScorer(Trained, Scorer):
    """Every score is the network's own. Only cropping leaves some candidates unscored."""

    kind = RANKING_NET
    batch_size = CPU_BATCH

    def __init__(self, weights: Weights, device: str | None = None) -> None:
        super().__init__(weights, device)
        if CARD_TEXT not in self.card.architecture:  # weights of an earlier release
            self.card = replace(self.card, architecture=f"{self.card.architecture} {CARD_TEXT}")

    @cached_property
    def net(self) -> Runner:
        return runner(Ranker(), self.weights, self.device)

    def compute_scores(self, batch: Batch) -> list[Floats]:
        def score(photo: Photo, boxes: Floats) -> Floats:
            return self._scores(photo, to_fractions(boxes, photo.size))

        return map_on_cores(score, batch.photos, batch.boxes(self.grid))

    def crop_batch(self, batch: Batch, k: int = 1) -> list[list[Crop]]:
        search = replace(SEARCH, budget=max(SEARCH.budget, k))

        def crop(photo: Photo, boxes: Floats) -> list[Crop]:
            fractions = to_fractions(boxes, photo.size)
            tried, scores = search.run(fractions, partial(self._scores, photo))
            return best_crops(boxes[tried], scores, k)

        return map_on_cores(crop, batch.photos, batch.boxes(self.grid))

    def identity(self) -> tuple[object, ...]:
        return (*super().identity(), astuple(SEARCH))

    def _scores(self, photo: Photo, fractions: Floats) -> Floats:
        side = int(self.weights.options["view_side"])
        parts: list[Floats] = []
        for start in range(0, len(fractions), VIEWS_AT_ONCE):
            views = [photo.view(box, side) for box in fractions[start : start + VIEWS_AT_ONCE]]
            parts += self.net([np.stack([np.asarray(view) for view in views])])
        scores = np.concatenate(parts, dtype=float)
        if not np.isfinite(scores).all():
            raise InputError(f"{self.name} did not give one finite score for each box")
        return scores


register_trained("vfn", "ven")
