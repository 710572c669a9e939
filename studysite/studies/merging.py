"""Crops that look the same are one option. Left apart, they would split their votes."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import numpy as np
import scipy

Item = TypeVar("Item")
Pair = tuple[int, int]


def merged(
    items: Sequence[Item], overlap: Callable[[Item, Item], float], threshold: float
) -> list[list[Item]]:
    """Groups in which every two items overlap by the threshold, found by complete linkage.

    The closest join first, and of equally close ones the earliest. Groups keep the items' order.
    """
    pairs = itertools.combinations(range(len(items)), 2)
    overlaps = {(a, b): overlap(items[a], items[b]) for a, b in pairs}
    close_pairs = sum(value >= threshold for value in overlaps.values())
    if not close_pairs:
        return [[item] for item in items]
    tree = scipy.cluster.hierarchy.linkage(
        np.array(_ranks(overlaps), dtype=float), method="complete"
    )
    groups = defaultdict(list)
    for item, label in zip(
        items,
        scipy.cluster.hierarchy.fcluster(tree, close_pairs, criterion="distance"),
        strict=True,
    ):
        groups[label].append(item)
    return list(groups.values())


def option_numbers(groups: Sequence[Sequence[Item]], items: Iterable[Item]) -> tuple[int, ...]:
    """For each item, the number of the group that it is in."""
    numbers = {item: number for number, group in enumerate(groups) for item in group}
    return tuple(numbers[item] for item in items)


def _ranks(overlaps: dict[Pair, float]) -> list[int]:
    """Each pair's rank by closeness, from 1. An identical twin ranks as the first of its kind.

    Complete linkage goes only by the order of distances. Ranks settle the ties that SciPy leaves
    open, and keep an overlap at the threshold from being rounded to the wrong side of it.
    """
    first_twin: dict[int, int] = {}
    for (a, b), value in overlaps.items():
        if value == 1:
            first_twin.setdefault(b, a)

    def precedence(pair: Pair) -> tuple[float, list[int]]:
        return -overlaps[pair], sorted(first_twin.get(index, index) for index in pair)

    ranks = {pair: rank for rank, pair in enumerate(sorted(overlaps, key=precedence), start=1)}
    return [ranks[pair] for pair in overlaps]
