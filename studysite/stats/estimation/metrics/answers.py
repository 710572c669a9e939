"""Votes as marks that people gave to crops. Many votes are alike, and each kind is kept once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from studysite.stats.arrays import Floats, Ints, first_rows, joint_codes
from studysite.stats.estimation.metrics.measuring import Boxes
from studysite.stats.measures import Measure
from studysite.stats.tables.votes import NONE, Votes, box_keys


@dataclass(frozen=True)
class Answers:
    """The distinct answers, and the crops that they are about. A crop is one box on one scene."""

    of_vote: Ints  # each vote's answer
    scene: Ints  # by answer, from 0 up
    crop: Ints  # (answer, position); NONE for a finished image, and past the last option
    marks: Floats  # (answer, position), where higher is better; NaN where there is no crop
    # By crop:
    crop_scene: Ints
    stimulus: Ints
    method: Ints  # one whose own box it is

    @cached_property
    def counts(self) -> Ints:
        """How many votes gave each answer."""
        return np.bincount(self.of_vote)

    @cached_property
    def times_marked(self) -> Floats:
        """By crop."""
        return self._sums(np.ones_like(self.marks))

    @cached_property
    def mean_marks(self) -> Floats:
        """By crop."""
        return self._sums(self.marks) / self.times_marked

    def at_positions(self, by_crop: Floats) -> Floats:
        """A value of each crop, as (answer, position), with NaN where there is no crop."""
        return np.append(by_crop, np.nan)[self.crop]

    def _sums(self, values: Floats) -> Floats:
        is_crop, weighted = self.crop != NONE, values * self.counts[:, None]
        return np.bincount(self.crop[is_crop], weighted[is_crop]).astype(float)


def answers_of(votes: Votes, boxes: Boxes, measure: Measure) -> Answers:
    """The answers of these votes, whatever the order in which their options stood."""
    order = np.argsort(votes.shown, axis=1)
    options = np.take_along_axis(votes.shown, order, axis=1)
    marks = np.take_along_axis(_marks(votes, measure), order, axis=1)
    mark_codes = pd.factorize(marks.ravel())[0].reshape(marks.shape)
    of_vote = joint_codes(votes.stimulus, *options.T, *mark_codes.T)
    rows = first_rows(of_vote)
    stimulus, options, marks = votes.stimulus[rows], options[rows], marks[rows]
    scene = joint_codes(votes.scene[rows])
    if measure.depends_on_rivals:  # a pick or a place counts by how many options it was among
        marks -= np.nanmean(marks, axis=1, keepdims=True)
    method = _methods_shown(votes, boxes, stimulus, options)
    method[~votes.is_choice[rows]] = NONE  # nobody saw a tie
    answer, position = np.nonzero(method != NONE)
    crop = np.full(method.shape, NONE)
    crop[answer, position] = codes = joint_codes(scene[answer], method[answer, position])
    marks[crop == NONE] = np.nan
    firsts = first_rows(codes)
    answer, position = answer[firsts], position[firsts]
    return Answers(
        of_vote, scene, crop, marks, scene[answer], stimulus[answer], method[answer, position]
    )


def _marks(votes: Votes, measure: Measure) -> Floats:
    """How well each option did, as (vote, position), with NaN past the last."""
    if votes.marks is not None:
        return -votes.marks if measure.lower_is_better else votes.marks
    positions = np.arange(votes.shown.shape[1])
    picks = (positions == votes.chosen[:, None]).astype(float) - (positions == votes.worst[:, None])
    return np.where(votes.shown == NONE, np.nan, picks)


def _methods_shown(votes: Votes, boxes: Boxes, stimulus: Ints, options: Ints) -> Ints:
    """For each option, the first method whose own box is the one that people saw, or NONE.

    Where the votes don't give that box, it is the first of the option's methods that has one.
    """
    codes = pd.factorize(box_keys(stimulus, options, len(votes.members)).ravel())[0]
    firsts = first_rows(codes)
    stimulus, option = stimulus[firsts // options.shape[1]], options.ravel()[firsts]
    candidates = votes.members[option] & boxes.has_box[stimulus]
    if votes.boxes is not None:
        seen = votes.boxes_of(stimulus, option[:, None])
        is_seen = (boxes.corners[stimulus] == seen).all(axis=2)
        candidates = np.where(is_seen.any(axis=1, keepdims=True), is_seen, candidates)
    method = np.where(candidates.any(axis=1), candidates.argmax(axis=1), NONE)
    return np.asarray(method[codes].reshape(options.shape))
