"""How often a method was picked."""

from dataclasses import dataclass
from typing import NamedTuple

from studysite.stats.arrays import Flags


@dataclass
class Picks:
    """How a method fared in the choices that offered it. Skipped ties are not among them."""

    offered: int = 0
    best: float | None = None  # the part in which it was picked, alone or in a merged option
    best_shared: float | None = None  # the part in which it was picked in a merged option
    worst: float | None = None  # these two only where the worst was asked for
    worst_shared: float | None = None
    net: float | None = None  # its mean score; comparisons test differences of this
    low: float | None = None  # of `net`
    high: float | None = None

    @property
    def is_ever_shared(self) -> bool:
        """Whether any of its picks was of a merged option."""
        return bool(self.best_shared or self.worst_shared)


class Bar(NamedTuple):
    """One bar of a method in a figure."""

    direction: int  # 1 for what counts for the method, -1 for what counts against it
    rate: float
    shared_rate: float  # the part of `rate` that came from merged options


def pick_rates(is_picked: Flags, is_merged: Flags, rows: Flags) -> tuple[float, float]:
    """The part of the rows with a pick, and the part with a pick of a merged option."""
    return float(is_picked[rows].mean()), float((is_picked & is_merged)[rows].mean())
