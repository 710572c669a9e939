"""Runs the cropping network on a CPU, without importing torch."""

from collections.abc import Sequence
from functools import cached_property
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from cropping.common.parallel import CPU_BATCH, map_on_cores
from cropping.geometry.boxes import Floats
from cropping.networks.graphs import Arrays, Graph, Model, filled, in_series, side_by_side, trunk
from cropping.weights.files import Weights

Previews = Sequence[NDArray[np.uint8]]


class CpuEngine:
    batch_size = CPU_BATCH

    def __init__(self, weights: Weights) -> None:
        self._weights = weights

    # Each is made on first use, since a fusion runs this network together with its others.
    @cached_property
    def _trunk(self) -> Graph:
        digest = self._weights.trunk_digest
        graph = _trunks[digest] = _trunks.get(digest) or Graph(trunk(self._weights))
        return graph

    @cached_property
    def _branch(self) -> Graph:
        return Graph(_branch(self._weights))

    def features(self, previews: Previews) -> list[Arrays]:
        return map_on_cores(self._trunk.run, [[preview[None]] for preview in previews])

    def scores(self, features: list[Arrays], boxes: Sequence[Floats]) -> list[Floats]:
        return [of_photo[:, 0] for of_photo in _scores(self._branch, features, boxes)]


class JointEngine:
    """Networks with one trunk, as one graph. Each gives the scores that it would give alone."""

    def __init__(self, weights: Sequence[Weights]) -> None:
        branches = side_by_side([_branch(file) for file in weights])
        self._graph = Graph(in_series(trunk(weights[0]), branches))

    def scores(self, previews: Previews, boxes: Sequence[Floats]) -> list[Floats]:
        return _scores(self._graph, [[preview[None]] for preview in previews], boxes)


def _branch(weights: Weights) -> Model:
    return filled("branch", 4, weights, "branch.")


def _scores(graph: Graph, photos: Sequence[Arrays], boxes: Sequence[Floats]) -> list[Floats]:
    """The scores of each photo's boxes, as (box, network). A photo is the graph's first inputs."""

    def score(photo: Arrays, boxes: Floats) -> Floats:
        return np.concatenate(graph.run([*photo, boxes[None].astype(np.float32)]), dtype=float).T

    return map_on_cores(score, photos, boxes)


_trunks: WeakValueDictionary[str, Graph] = WeakValueDictionary()
