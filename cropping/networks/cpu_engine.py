"""Runs the cropping network on a CPU, without importing torch."""

from collections.abc import Sequence
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from cropping.geometry.boxes import Floats
from cropping.networks.graphs import Arrays, Graph
from cropping.weights.files import Weights


class CpuEngine:
    batch_size = 1

    def __init__(self, weights: Weights) -> None:
        trunk = _trunks.get(weights.trunk_digest) or Graph("trunk", 1, weights, "trunk.")
        self._trunk = _trunks[weights.trunk_digest] = trunk
        self._branch = Graph("branch", 4, weights, "branch.")

    def features(self, previews: Sequence[NDArray[np.uint8]]) -> list[Arrays]:
        return [self._trunk.run([preview[None]]) for preview in previews]

    def scores(self, features: list[Arrays], boxes: Sequence[Floats]) -> list[Floats]:
        return [
            self._branch.run([*scales, of_photo[None].astype(np.float32)])[0][0].astype(float)
            for scales, of_photo in zip(features, boxes, strict=True)
        ]


_trunks: WeakValueDictionary[str, Graph] = WeakValueDictionary()
