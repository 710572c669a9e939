"""Simulated answers, which all follow from how much each method appealed in each trial."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from cropping.geometry.boxes import iou
from studysite.stats.arrays import Flags, Floats, Ints

PHOTO_SIDE = 1000  # in pixels, of every simulated photo


@dataclass(frozen=True)
class Outcomes:
    """How much each method appealed in simulated trials. Each array is (method, trial, study)."""

    appeal: Floats  # equal for merged methods
    shown: Flags
    leaders_part: Floats  # of the option that each method is in

    def with_advantage(self, advantage: float) -> Self:
        """The outcomes with the first method further ahead by this much.

        A merged option has its methods' mean advantage.
        """
        return replace(self, appeal=self.appeal + advantage * self.leaders_part)

    @cached_property
    def won(self) -> Flags:
        """Where each method was in the option that appealed most."""
        offered = np.where(self.shown, self.appeal, -np.inf)
        return np.asarray(offered == offered.max(axis=0))

    @cached_property
    def lost(self) -> Flags:
        """Where each method was in the option that appealed least."""
        offered = np.where(self.shown, self.appeal, np.inf)
        return np.asarray(offered == offered.min(axis=0))

    @cached_property
    def option_counts(self) -> Ints:
        """How many options are left once crops have merged, as (trial, study)."""
        ordered = np.sort(np.where(self.shown, self.appeal, np.nan), axis=0)
        return np.asarray((np.diff(ordered, axis=0) > 0).sum(axis=0) + 1)

    def marks_of(self, method: int) -> Floats:
        """A method's rank, rating or IoU, as (trial, study). It is NaN where it was not shown."""
        return np.where(self.shown[method], self._marks[method], np.nan)

    @cached_property
    def _marks(self) -> Floats:
        """Each method's place by its appeal. Merged methods have the mean of their places."""
        offered = np.where(self.shown, self.appeal, -np.inf)
        places = [
            (offered > own).sum(axis=0, dtype=np.float32)
            + ((offered == own).sum(axis=0, dtype=np.float32) + 1) / 2
            for own in offered
        ]
        return np.array(places)


@dataclass(frozen=True)
class HesitantChoices(Outcomes):
    """Choices in which people have no preference where the two best options are closest."""

    undecided: float  # the part of the choices in which that is so

    @cached_property
    def won(self) -> Flags:
        return super().won & self._has_pick

    @cached_property
    def lost(self) -> Flags:
        return super().lost & self._has_pick

    @cached_property
    def _has_pick(self) -> Flags:
        offered = np.where(self.shown, self.appeal, -np.inf)
        best = offered.max(axis=0)
        margins = best - np.where(offered == best, -np.inf, offered).max(axis=0)
        of_choices = margins[np.isfinite(margins)]  # a tie has no second option
        return np.asarray(
            margins >= (np.quantile(of_choices, self.undecided) if len(of_choices) else 0)
        )


@dataclass(frozen=True)
class Ratings(Outcomes):
    """Ratings, which cut appeal into the points of a scale."""

    mood: Floats  # what moves a rating beside the crop's own appeal; equal for merged methods
    points: int
    steepness: float  # the part of the scale that one unit of appeal spans

    @cached_property
    def _marks(self) -> Floats:
        # Appeal has Gumbel noise in it, whose mean is Euler's constant.
        height = 0.5 + self.steepness * (self.appeal - np.euler_gamma + self.mood)
        return np.asarray(np.ceil(self.points * height).clip(1, self.points))


@dataclass(frozen=True)
class Drawings(Outcomes):
    """Crops that people draw around the box that appeals most to them, with an unsteady hand.

    A frame is a box as its middle and the logarithms of its sides, in parts of the photo's side.
    """

    frames: Floats  # the methods', as (method, stimulus, study, 4)
    stimulus: Ints  # of each trial
    slips: Floats  # by which the drawn frame is off, as (trial, study, 4)

    @cached_property
    def boxes(self) -> Floats:
        """The methods' corners in pixels, as (method, stimulus, study, 4)."""
        return _corners(self.frames)

    @cached_property
    def drawn(self) -> Floats:
        """The corners that people drew, as (trial, study, 4)."""
        studies = np.arange(self.appeal.shape[2])
        favourites = self.frames[self.appeal.argmax(axis=0), self.stimulus[:, None], studies]
        return _corners(favourites + self.slips)

    @cached_property
    def _marks(self) -> Floats:
        return np.array([iou(boxes[self.stimulus], self.drawn) for boxes in self.boxes])


def _corners(frames: Floats) -> Floats:
    """The boxes of these frames in whole pixels, moved into the photo."""
    sides = np.exp(frames[..., 2:]).clip(0.1, 1)
    near = (frames[..., :2] - sides / 2).clip(0, 1 - sides)
    return np.asarray(np.rint(np.concatenate([near, near + sides], axis=-1) * PHOTO_SIDE))
