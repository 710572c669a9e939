"""A trained cropping network. `aesthetic`, `composition` and `semantic` differ only in weights."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from cropping.geometry.boxes import Floats, to_fractions
from cropping.methods.base import Batch, Scorer
from cropping.methods.trained import Trained
from cropping.networks.engines import Engine, choose_device
from cropping.weights.files import CROP_NET

if TYPE_CHECKING:
    from cropping.networks.cpu_engine import JointEngine

BOXES_AT_ONCE = 2048  # bounds the memory that scoring given boxes takes


class NetworkScorer(Trained, Scorer):
    kind = CROP_NET

    @cached_property
    def engine(self) -> Engine:
        """The engine for this device. Only the library that it needs is imported."""
        device = choose_device(self.device)
        if device == "cpu":
            from cropping.networks.cpu_engine import CpuEngine

            return CpuEngine(self.weights)
        from cropping.networks.torch_engine import TorchEngine

        return TorchEngine(self.weights, device)

    @property
    def batch_size(self) -> int:
        return self.engine.batch_size

    def compute_scores(self, batch: Batch) -> list[Floats]:
        return self.engine_scores(self.features(batch), self.fractions(batch))

    def features(self, batch: Batch) -> Any:
        """The trunk's output, which the batch keeps for other networks with this trunk."""
        trunk = f"{type(self.engine).__name__} {self.device} {self.weights.trunk_digest}"
        if trunk not in batch.features:
            batch.features[trunk] = self.engine.features(_previews(batch))
        return batch.features[trunk]

    def fractions(self, batch: Batch) -> list[Floats]:
        """Each photo's boxes, as fractions of it."""
        return [
            to_fractions(boxes, photo.size)
            for photo, boxes in zip(batch.photos, batch.boxes(self.grid), strict=True)
        ]

    def engine_scores(self, features: Any, boxes: list[Floats]) -> list[Floats]:
        return _in_rounds(self.engine.scores, features, boxes)


class JointNetworks:
    """Those of a fusion's scorers that a CPU can run as one graph, which is faster."""

    def __init__(self, scorers: Sequence[Scorer], grid: str) -> None:
        networks = [
            scorer
            for scorer in scorers
            # A subclass scores in a way of its own.
            if type(scorer) is NetworkScorer
            and scorer.grid == grid
            and choose_device(scorer.device) == "cpu"
        ]
        self._networks = [
            network
            for network in networks
            if network.weights.trunk_digest == networks[0].weights.trunk_digest
        ]

    def score_ahead(self, batch: Batch) -> None:
        """Leaves each network's scores in the batch, unless some are there already."""
        if len(self._networks) < 2 or any(map(batch.kept_scores, self._networks)):
            return
        fractions = self._networks[0].fractions(batch)
        scores = _in_rounds(self._engine.scores, _previews(batch), fractions)
        for index, network in enumerate(self._networks):
            network.check_and_keep(batch, [of_photo[:, index] for of_photo in scores])

    @cached_property
    def _engine(self) -> "JointEngine":
        from cropping.networks.cpu_engine import JointEngine

        return JointEngine([network.weights for network in self._networks])


def _previews(batch: Batch) -> list[NDArray[np.uint8]]:
    return [np.array(photo.preview) for photo in batch.photos]


def _in_rounds(
    score: Callable[[Any, Sequence[Floats]], list[Floats]], features: Any, boxes: list[Floats]
) -> list[Floats]:
    """Scores any number of boxes a photo, a bounded number at a time."""
    rounds = []
    for start in range(0, max(map(len, boxes)), BOXES_AT_ONCE):
        # A photo whose boxes have run out repeats its last, and the repeats are dropped below.
        chunks = [
            of_photo[min(start, len(of_photo) - 1) : start + BOXES_AT_ONCE] for of_photo in boxes
        ]
        rounds.append(score(features, chunks))
    return [
        np.concatenate(scores)[: len(of_photo)]
        for of_photo, *scores in zip(boxes, *rounds, strict=True)
    ]
