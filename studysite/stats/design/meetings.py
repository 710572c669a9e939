"""Which methods meet in each trial, where a trial shows only some of them."""

import threading
from functools import lru_cache

import numpy as np

from studysite.stats.arrays import Floats, Ints
from studysite.stats.design.positions import Balancer

LONGEST_CYCLE = 20_000  # blocks
_STARTS = 16  # how many blocks are grown, to take the best
_STEEPNESS = 10.0  # how much dearer each further meeting of a pair is
MAX_SPREAD = 2  # between the pairs that meet most and least often
LAST_BLOCKS = 80  # how many of a study's last blocks may change, so that it ends evenly
_MOST_SWAPS = 20_000

Block = tuple[int, ...]  # methods, in the order of their positions


class Meetings:
    """Blocks of `size` methods without end. Up to any of them, all pairs have met about equally.

    With a `primary` method, it is in every block, and its rivals take turns. The blocks are found
    as they are asked for, and repeat from the point where all pairs have met equally often.
    """

    def __init__(
        self, seed: int, methods: int, size: int, primary: int | None, longest: int
    ) -> None:
        self._rng = np.random.default_rng([seed, methods, size])
        self._size, self._primary, self._longest = size, primary, longest
        self._met = np.zeros((methods, methods), dtype=int)
        self._is_pair = ~np.eye(methods, dtype=bool)
        self._balancer = Balancer(self._rng)
        self._blocks: list[Block] = []
        self._is_whole = False
        self._growing = threading.Lock()
        self.even_ending = lru_cache(maxsize=256)(self._even_ending)

    def period(self, count: int) -> int | None:
        """After how many blocks they repeat, if they do so within the first `count`."""
        with self._growing:
            while len(self._blocks) < count and not self._is_whole:
                self._add_block()
        return len(self._blocks) if self._is_whole and len(self._blocks) <= count else None

    def __getitem__(self, number: int) -> tuple[int, Block]:
        """How often the blocks have repeated before this one, and the block."""
        repetition, index = divmod(number, self.period(number + 1) or number + 1)
        return repetition, self._blocks[index]

    def _even_ending(self, count: int) -> dict[int, Block]:
        """By number, the blocks that replace the last of `count`, if those end unevenly.

        Large blocks can't be within `MAX_SPREAD` after every trial, but can after a given one.
        """
        if self._primary is not None:
            return {}
        numbers = range(count - count % (self.period(count) or count + 1), count)
        blocks = np.array([self[number][1] for number in numbers], int).reshape(-1, self._size)
        is_in = (blocks[:, :, None] == np.arange(len(self._met))).sum(axis=1)
        met, rng = is_in.T @ is_in, np.random.default_rng(count)
        changed = {}
        for _ in range(_MOST_SWAPS):
            if np.ptp(met[self._is_pair]) <= MAX_SPREAD:
                break
            index = int(rng.integers(max(0, len(blocks) - LAST_BLOCKS), len(blocks)))
            block = blocks[index]
            met[np.ix_(block, block)] -= 1
            costs = _cost_of_meeting(met - met[self._is_pair].mean())[block]
            costs[np.arange(self._size), block] = 0
            with_the_rest = costs.sum(axis=0) - costs  # (position, method)
            gains = with_the_rest[np.arange(self._size), block, None] - with_the_rest
            gains[:, block] = -np.inf
            gains[0, block[0]] = 0
            position, method = np.unravel_index(
                (gains + rng.gumbel(size=gains.shape)).argmax(), gains.shape
            )
            block[position] = method
            met[np.ix_(block, block)] += 1
            changed[numbers[index]] = tuple(block.tolist())
        return changed

    def _add_block(self) -> None:
        """Appends the next block, and notes whether the cycle is then whole."""
        picked = self._cheapest_block()
        self._met[np.ix_(picked, picked)] += 1
        order = self._balancer.order([[method] for method in picked.tolist()])
        self._blocks.append(tuple(picked[order].tolist()))
        if self._primary is None:
            is_even = np.ptp(self._met[self._is_pair]) == 0
        else:
            is_even = np.ptp(np.delete(self._met[self._primary], self._primary)) == 0
        self._is_whole = bool(is_even) or len(self._blocks) == self._longest

    def _cheapest_block(self) -> Ints:
        """Grows several blocks, improves each by swapping methods, and takes the best."""
        costs, starts = self._pair_costs(), np.arange(_STARTS)
        shown = self._met.diagonal()
        # Among equals, take the methods that were shown least, and among those any.
        own_costs = (shown - shown.min() + self._rng.random((_STARTS, len(costs)))) / 100
        picked = self._rng.integers(len(costs), size=(_STARTS, self._size))
        is_in = np.zeros(own_costs.shape, dtype=bool)
        if self._primary is not None:
            picked[:, 0] = self._primary
        is_in[starts, picked[:, 0]] = True
        first_free = 0 if self._primary is None else 1
        swaps = range(first_free, self._size)
        slots = [*range(1, self._size), *swaps, *swaps]  # fill each slot, then swap each twice
        for turn, slot in enumerate(slots, start=1):
            if turn >= self._size:
                is_in[starts, picked[:, slot]] = False
            picked[:, slot] = np.where(is_in, np.inf, is_in @ costs + own_costs).argmin(axis=1)
            is_in[starts, picked[:, slot]] = True
        return picked[np.where(is_in, is_in @ costs / 2 + own_costs, 0).sum(axis=1).argmin()]

    def _pair_costs(self) -> Floats:
        """What it costs for each pair to meet in the next block, as (method, method)."""
        excess = self._met - self._met[self._is_pair].mean()
        if self._primary is None:
            return np.where(self._is_pair, _cost_of_meeting(excess), 0)
        # The rivals' turns are the planned meetings, so they outweigh all meetings among rivals.
        costs = np.tanh(excess / 4)
        costs[self._primary] = costs[:, self._primary] = self._met[self._primary] * 4 * self._size
        return np.where(self._is_pair, costs, 0)


def _cost_of_meeting(excess: Floats) -> Floats:
    """What one more meeting costs, for pairs that have met this much more than the mean pair."""
    return np.sinh(np.log(_STEEPNESS) * (excess + 0.35).clip(-6, 6))


@lru_cache(maxsize=64)
def meetings(
    seed: int, methods: int, size: int, primary: int | None, longest: int = LONGEST_CYCLE
) -> Meetings:
    """The one sequence of these settings, so that its blocks are found only once."""
    return Meetings(seed, methods, size, primary, longest)
