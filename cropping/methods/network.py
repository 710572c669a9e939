"""A trained cropping network. `aesthetic`, `composition` and `semantic` differ only in weights."""

from functools import cached_property
from typing import Any

import numpy as np

from cropping.geometry.boxes import Floats, to_fractions
from cropping.methods.base import Batch, Scorer
from cropping.methods.trained import Trained
from cropping.networks.engines import Engine, choose_device
from cropping.weights.files import CROP_NET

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
        trunk = f"{type(self.engine).__name__} {self.device} {self.weights.trunk_digest}"
        if trunk not in batch.features:
            previews = [np.array(photo.preview) for photo in batch.photos]
            batch.features[trunk] = self.engine.features(previews)
        return self.engine_scores(batch.features[trunk], self.fractions(batch))

    def fractions(self, batch: Batch) -> list[Floats]:
        """Each photo's boxes, as fractions of it."""
        return [
            to_fractions(boxes, photo.size)
            for photo, boxes in zip(batch.photos, batch.boxes(self.grid), strict=True)
        ]

    def engine_scores(self, features: Any, boxes: list[Floats]) -> list[Floats]:
        """Scores any number of boxes a photo, a bounded number at a time."""
        rounds = []
        for start in range(0, max(map(len, boxes)), BOXES_AT_ONCE):
            # A photo whose boxes have run out repeats its last, and the repeats are dropped below.
            chunks = [
                of_photo[min(start, len(of_photo) - 1) : start + BOXES_AT_ONCE]
                for of_photo in boxes
            ]
            rounds.append(self.engine.scores(features, chunks))
        return [
            np.concatenate(scores)[: len(of_photo)]
            for of_photo, *scores in zip(boxes, *rounds, strict=True)
        ]
