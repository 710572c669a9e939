"""Where each option stands in a trial, so that no method is favoured by its position."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
import scipy

from studysite.stats.arrays import Ints

Option = Sequence[int]  # the methods that it stands for


class Balancer:
    """Orders trial after trial, so that any run of them has each method at each position alike."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._counts: Mapping[int, dict[int, Ints]] = defaultdict(dict)  # by option count, method

    def order(self, options: Sequence[Option]) -> list[int]:
        """Which option goes at each position."""
        size = len(options)
        counts = self._counts[size]
        times_there = [
            sum(counts.setdefault(method, np.zeros(size, int)) for method in option)
            for option in options
        ]
        tie_breaks = self._rng.random((size, size)) / (2 * size)
        _, positions = scipy.optimize.linear_sum_assignment(np.array(times_there) + tie_breaks)
        for option, position in zip(options, positions, strict=True):
            for method in option:
                counts[method][position] += 1
        return [int(index) for index in np.argsort(positions)]


@lru_cache(maxsize=1024)
def rearrangement(seed: int, size: int, earlier: int) -> tuple[int, ...]:
    """How a photo's balanced order is rearranged for its next viewer.

    Every `size` viewers form a Latin square, drawn anew each time so that neighbours vary. All
    of a viewer's photos are rearranged alike, which keeps the balance among them.
    """
    square, row = divmod(earlier, size)
    columns = np.random.default_rng([seed, size, square]).permutation(size)
    return tuple(int(index) for index in (columns + row) % size)
