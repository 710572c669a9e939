"""Crops that look the same are one option. Left apart, they would split their votes."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def merged(
    items: Sequence[Item], overlap: Callable[[Item, Item], float], threshold: float
) -> list[list[Item]]:
    """Groups in which every two items overlap by the threshold. The closest join first."""
    indices = range(len(items))
    overlaps = {(a, b): overlap(items[a], items[b]) for a, b in itertools.combinations(indices, 2)}
    groups = [[index] for index in indices]

    def closeness(pair: tuple[list[int], list[int]]) -> float:
        return min(overlaps[min(a, b), max(a, b)] for a, b in itertools.product(*pair))

    while len(groups) > 1:
        first, second = max(itertools.combinations(groups, 2), key=closeness)
        if closeness((first, second)) < threshold:
            break
        groups.remove(second)
        first += second
    return [[items[index] for index in sorted(group)] for group in groups]


def option_numbers(groups: Sequence[Sequence[Item]], items: Iterable[Item]) -> tuple[int, ...]:
    """For each item, the number of the group that it is in."""
    numbers = {item: number for number, group in enumerate(groups) for item in group}
    return tuple(numbers[item] for item in items)
