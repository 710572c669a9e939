"""Runs the cropping network on a CPU, without importing torch."""

from collections.abc import Sequence
from functools import cached_property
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
        self._weights = weights

    @cached_property
    def _branches(self) -> "Branches":
        """Compiled on first use, since a fusion runs this network together with its others."""
        return Branches([self._weights])

    def features(self, previews: Sequence[NDArray[np.uint8]]) -> list[Arrays]:
        return [self._trunk.run([preview[None]]) for preview in previews]

    def scores(self, features: list[Arrays], boxes: Sequence[Floats]) -> list[Floats]:
        return [of_photo[:, 0] for of_photo in self._branches.scores(features, boxes)]


class Branches:
    """The branches of networks with one trunk. Each gives the scores that it would give alone."""

    def __init__(self, weights: Sequence[Weights]) -> None:
        self._graph = Graph("branch", 4, weights, "branch.")

    def scores(self, features: list[Arrays], boxes: Sequence[Floats]) -> list[Floats]:
        """The scores of each photo's boxes, as (box, network)."""
        outputs = (
            self._graph.run([*scales, of_photo[None].astype(np.float32)])
            for scales, of_photo in zip(features, boxes, strict=True)
        )
        return [np.concatenate(by_network, dtype=float).T for by_network in outputs]


_trunks: WeakValueDictionary[str, Graph] = WeakValueDictionary()
