"""How well numbers that are known of crops predict people's answers about those crops."""

import itertools
from typing import NamedTuple

import numpy as np
import pandas as pd

from cropping.evaluation.metrics import pair_credit
from studysite.stats.arrays import Floats, Ints
from studysite.stats.estimation.metrics.answers import Answers

_DIGITS = 9  # means that differ by less are equal, but for rounding


class Tally(NamedTuple):
    """By answer, the two sums whose ratio over all votes is an estimate."""

    totals: Floats
    weights: Floats


def pairs_agreed(answers: Answers, values: Floats) -> Tally:
    """How many of each answer's preferences between two crops the values agree with, of how many.

    `values` are (answer, position), and NaN where they are not known.
    """
    credits, pairs = np.zeros(len(values)), np.zeros(len(values))
    for sides in map(list, itertools.combinations(range(values.shape[1]), 2)):
        marks = answers.marks[:, sides]
        credit = pair_credit(values[:, sides], marks)
        counts = (marks[:, 0] != marks[:, 1]) & np.isfinite(credit)
        credits += np.where(counts, credit, 0)
        pairs += counts
    return Tally(credits, pairs)


def marks_of_others(answers: Answers) -> Floats:
    """Each crop's mean mark in all votes but one's own, as (answer, position), or NaN."""
    times, mean = map(answers.at_positions, (answers.times_marked, answers.mean_marks))
    others = np.where(times > 1, times - 1, np.nan)
    return np.round((times * mean - answers.marks) / others, _DIGITS)


def rank_correlation(answers: Answers, by_crop: Floats) -> Tally:
    """Spearman's correlation of the values with the crops' mean marks, in each scene.

    A scene counts if all its values are known, and its crops' marks have an order. Equal values
    predict nothing, and get 0.

    Ranks don't add up over votes, so how far each vote sways its scene is taken from Pearson's
    correlation with the marks themselves. Those sways cancel in a scene, and leave the estimate as
    it is. They add up in a person whose taste follows the values, and so widen its interval.
    """
    scene, scenes = answers.crop_scene, answers.scene.max() + 1
    marks = np.round(answers.mean_marks, _DIGITS)
    of_values, of_marks = _unit_ranks(by_crop, scene), _unit_ranks(marks, scene)
    counts = np.bincount(scene, of_marks != 0, scenes) > 0
    counts &= np.bincount(scene, np.isnan(by_crop), scenes) == 0
    is_counted = counts[answers.scene] & np.isfinite(answers.marks).any(axis=1)
    if not is_counted.any():
        return Tally(np.zeros(len(is_counted)), np.zeros(len(is_counted)))
    correlation = np.bincount(scene, of_values * of_marks, scenes)
    votes = np.bincount(answers.scene, answers.counts * is_counted).clip(min=1)
    weights = is_counted / votes[answers.scene]
    spread = np.sqrt(np.bincount(scene, _centred(marks, scene) ** 2, scenes)[counts].mean())
    slopes = answers.at_positions(of_values / answers.times_marked / spread)
    sways = np.nansum(slopes * (answers.marks - answers.at_positions(answers.mean_marks)), axis=1)
    return Tally(correlation[answers.scene] * weights + sways * is_counted, weights)


def _unit_ranks(values: Floats, scene: Ints) -> Floats:
    """The values' ranks within their scene, centred, and scaled so that their squares sum to 1."""
    ranks = _centred(np.asarray(pd.Series(np.nan_to_num(values)).groupby(scene).rank()), scene)
    lengths = np.sqrt(np.bincount(scene, ranks**2))[scene]
    return np.asarray(ranks / np.where(lengths > 0, lengths, 1))


def _centred(values: Floats, scene: Ints) -> Floats:
    return np.asarray(values - np.bincount(scene, values)[scene] / np.bincount(scene)[scene])
