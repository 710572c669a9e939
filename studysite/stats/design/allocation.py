"""Who sees which photos, and which methods on each. It all follows from the seed."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeVar

import numpy as np

from studysite.stats.arrays import Ints
from studysite.stats.design.meetings import LAST_BLOCKS, LONGEST_CYCLE, Block, Meetings, meetings
from studysite.stats.design.positions import rearrangement

Item = TypeVar("Item")


def interleaved(groups: Sequence[Sequence[Item]]) -> list[Item]:
    """The groups' items in one list, where any run holds each group in proportion to its size."""
    spaced = [
        ((index + 0.5) / len(group), number, item)
        for number, group in enumerate(groups)
        for index, item in enumerate(group)
    ]
    return [item for *_, item in sorted(spaced, key=lambda entry: entry[:2])]


def first_shapes(datasets: Sequence[int], shapes: int) -> list[int]:
    """The shape at which each photo is first seen. Each dataset goes through them by itself.

    Going through them along the whole pool could tie a person's shapes to the datasets.
    """
    turns = {dataset: itertools.count(dataset) for dataset in set(datasets)}
    return [next(turns[dataset]) % shapes for dataset in datasets]


class _Rota(NamedTuple):
    """Stimuli that the places take in turn, round and round."""

    stimuli: Ints  # by their places in the pool, rising
    turn: int  # how many a place takes


@lru_cache(maxsize=16)
def _rotas(photos: int, visit: int, shared: int, shapes: int) -> list[_Rota]:
    pool = np.arange(shapes * photos).reshape(shapes, photos)
    if visit >= photos:
        return [_Rota(pool.ravel(), min(visit, pool.size))]
    rotas = [
        _Rota(pool[:, :shared].ravel(), shared),
        _Rota(pool[:, shared:].ravel(), visit - shared),
    ]
    return [rota for rota in rotas if rota.turn]


def photos_of_place(
    place: int, photos: int, visit: int, shared: int, shapes: int = 1
) -> tuple[Ints, Ints]:
    """A place's stimuli, by their places in the pool, and for each how many earlier places see it.

    The pool has every photo at its first shape, then every photo at its next shape, and so on. So
    a stimulus's photo is its number modulo `photos`, and a place sees a photo again only if its
    `visit` is longer than that. Everyone sees the first `shared` photos.
    """
    stimuli, viewers = [], []
    for rota in _rotas(photos, visit, shared, shapes):
        earlier, taken = np.divmod(place * rota.turn + np.arange(rota.turn), len(rota.stimuli))
        stimuli.append(rota.stimuli[taken])
        viewers.append(earlier)
    return np.concatenate(stimuli), np.concatenate(viewers)


def pool_after(places: int, photos: int, visit: int, shared: int, shapes: int = 1) -> Ints:
    """The pool in the order that has place 0 go on where so many earlier places left off."""
    order = np.arange(shapes * photos)
    for rota in _rotas(photos, visit, shared, shapes):
        order[rota.stimuli] = np.roll(rota.stimuli, -places * rota.turn)
    return order


@dataclass(frozen=True)
class Blocks:
    """Deals out blocks of methods to the trials of a study that shows only some at a time.

    Each dataset goes through the sequence of meetings by itself, so methods meet equally often
    within it, however the datasets are arranged in the pool and whenever the study stops. With
    several shapes, each shape of a dataset counts as a dataset.
    """

    seed: int
    datasets: Ints  # of each stimulus in the pool, from 0 up
    visit: int  # how many photos a place sees
    shared: int  # how many of them all places see
    methods: int
    size: int  # of a block
    primary: int | None
    places: int | None = None  # as planned
    longest_cycle: int = LONGEST_CYCLE
    shapes: int = 1

    def of_place(self, place: int) -> list[Block]:
        """The block for each photo that `photos_of_place` gives."""
        photos, earlier = photos_of_place(place, *self._rotation)
        dealt: dict[int, Block] = {}
        for dataset in np.unique(self.datasets[photos]).tolist():
            trials = np.flatnonzero(self.datasets[photos] == dataset).tolist()
            first = self._trials_before(place, dataset)
            blocks = [self._block(dataset, first + index) for index in range(len(trials))]
            # Where the blocks' period divides the dataset's size, a photo would always get one
            # block. Turning the visit's blocks now and then takes it through all of them.
            if period := self._meetings.period(first + len(trials)):
                passes = period // math.gcd(period, len(self._photos[dataset]))
                turn = int(earlier[trials[-1]]) // passes % len(trials)
                blocks = blocks[turn:] + blocks[:turn]
            dealt.update(zip(trials, blocks, strict=True))
        return [dealt[trial] for trial in range(len(photos))]

    def _block(self, dataset: int, number: int) -> Block:
        """The methods of a dataset's trial of this number, in the order of their positions."""
        repetition, block = self._meetings[number]
        if 0 < self._planned_trials[dataset] - number <= LAST_BLOCKS:
            block = self._meetings.even_ending(self._planned_trials[dataset]).get(number, block)
        moves = rearrangement(self.seed + dataset, self.size, repetition)
        return tuple(self._names[dataset][block[move]] for move in moves)

    def _trials_before(self, place: int, dataset: int) -> int:
        """How many trials the earlier places have of this dataset."""
        trials = 0
        for rota, positions in zip(_rotas(*self._rotation), self._positions, strict=True):
            rounds, rest = divmod(place * rota.turn, len(rota.stimuli))
            trials += rounds * len(positions[dataset]) + int(positions[dataset].searchsorted(rest))
        return trials

    @property
    def _rotation(self) -> tuple[int, int, int, int]:
        return len(self.datasets) // self.shapes, self.visit, self.shared, self.shapes

    @cached_property
    def _positions(self) -> list[list[Ints]]:
        """For each rota and dataset, where in the rota its stimuli stand."""
        return [
            [
                np.flatnonzero(self.datasets[rota.stimuli] == dataset)
                for dataset in range(len(self._photos))
            ]
            for rota in _rotas(*self._rotation)
        ]

    @cached_property
    def _meetings(self) -> Meetings:
        return meetings(self.seed, self.methods, self.size, self.primary, self.longest_cycle)

    @cached_property
    def _planned_trials(self) -> list[int]:
        """How many trials each dataset has once all planned places are filled."""
        return [
            self._trials_before(self.places or 0, dataset) for dataset in range(len(self._photos))
        ]

    @cached_property
    def _photos(self) -> list[Ints]:
        """Each dataset's photos, by their places in the pool."""
        return [
            np.flatnonzero(self.datasets == dataset) for dataset in range(self.datasets.max() + 1)
        ]

    @cached_property
    def _names(self) -> list[list[int]]:
        """For each dataset, the method that each number in a block stands for.

        Each dataset shuffles the methods, so that no pair gets the odd meeting in all.
        """
        rng = np.random.default_rng([self.seed, self.methods])
        rivals = [method for method in range(self.methods) if method != self.primary]
        shuffles = [rng.permutation(rivals).tolist() for _ in self._photos]
        if self.primary is not None:
            for names in shuffles:
                names.insert(self.primary, self.primary)
        return shuffles
