"""What the simulator assumes of people and photos."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tastes:
    """How simulated people and photos vary. Standard deviations are in log-odds."""

    by_person: float = 0.3
    by_photo: float = 0.8  # a photo favours the same methods at all its shapes
    merged: float = 0.35  # of the photos, those on which two methods give one crop
    near_twins: float = 0.0  # and those on which two crops look alike but stay apart
    same_pair: bool = False  # it is always the last two methods that merge
    by_dataset: float = 0.0  # the lead of a dataset's favourite; the methods take turns at that
    by_group: float = 0.0  # the lead of a group's favourites; the groups share out the methods
    by_shape: float = 0.0  # likewise
    undecided: float = 0.1  # the part of the choices that get no preference, where it is offered
    spread: float = 1.0  # how far apart ratings, or methods' boxes, lie; 1 is the assumed distance
