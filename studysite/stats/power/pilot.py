"""The tastes behind a pilot's votes: those with which simulated votes hang together as much."""

from dataclasses import replace

import numpy as np

from cropping.common.errors import InputError
from studysite.stats.arrays import Flags, Floats, Ints, first_rows
from studysite.stats.clusters import Clusters
from studysite.stats.power.simulation import Tastes, Trials, simulate
from studysite.stats.tables.table import VoteTable
from studysite.stats.tables.votes import NONE

_MOST_VOTES = 20_000
_CELLS_A_ROUND = 400_000  # methods x trials x studies
_ROUNDS = 6
_MAX_SD = 3.0


def tastes_of(table: VoteTable) -> Tastes:
    """Estimates tastes from a pilot's votes, by simulating its trials until they are as alike."""
    votes = table.votes.where(~table.excluded)
    if obstacle := Clusters(votes.participant, votes.image).obstacle:
        raise InputError(f"the pilot can't be used, because {obstacle}")
    votes = votes.where(np.arange(min(len(votes), _MOST_VOTES)))
    trials = Trials(votes.clusters.participant, votes.clusters.image, votes.option_of != NONE)
    # A trial that shows only some of the methods reveals only some of the merges.
    size, methods = trials.shown.sum(axis=0).mean(), len(votes.methods)
    part_seen = size * (size - 1) / (methods * (methods - 1)) if methods > 1 else 0
    if not part_seen or len(first_rows(trials.image)) == len(votes):
        raise InputError("the pilot needs photos that two or more people judged")
    tastes = Tastes(merged=min(float(votes.shows_merged.mean() / part_seen), 0.95))
    observed = _likeness(trials, votes.won[:, :, None])
    studies = max(1, _CELLS_A_ROUND // trials.shown.size)
    for _ in range(_ROUNDS):
        won = simulate(trials, tastes, 0, studies, np.random.default_rng(0)).won
        ratio = (observed / _likeness(trials, won)).clip(0.25, 4)
        person, photo = (np.sqrt(ratio) * (tastes.by_person, tastes.by_photo)).clip(max=_MAX_SD)
        tastes = replace(tastes, by_person=round(float(person), 3), by_photo=round(float(photo), 3))
    return tastes


def _likeness(trials: Trials, won: Flags) -> Floats:
    """The correlation of two votes by one person, and of two votes on one photo."""
    shown = trials.shown[:, :, None]
    win_rates = won.sum(axis=1, keepdims=True) / shown.sum(axis=1, keepdims=True).clip(1)
    residuals = np.where(shown, won.astype(float) - win_rates, 0)
    squares = np.square(residuals).sum()

    def within(group: Ints) -> float:
        def summed(values: Floats) -> Floats:
            sums = np.zeros((group.max() + 1, len(values), values.shape[2]))
            np.add.at(sums, group, values.transpose(1, 0, 2))
            return sums

        sizes = summed(shown.astype(float))
        pairs = (sizes * (sizes - 1)).sum() / shown.sum()
        return float((np.square(summed(residuals)).sum() - squares) / (squares * pairs or 1))

    return np.array([within(trials.participant), within(trials.image)]).clip(min=1e-5)
