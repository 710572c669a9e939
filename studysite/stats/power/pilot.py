"""The tastes behind a pilot's votes: those with which simulated votes hang together as much."""

from dataclasses import replace

import numpy as np

from cropping.common.errors import InputError
from studysite.stats.arrays import Floats, Ints, first_rows
from studysite.stats.clusters import Clusters
from studysite.stats.measures import Answers
from studysite.stats.power.simulation import Tastes, Trials, simulate
from studysite.stats.power.tasks import Choose, SimulatedTask
from studysite.stats.tables.table import VoteTable
from studysite.stats.tables.votes import NONE, Votes

_MOST_VOTES = 20_000
_CELLS_A_ROUND = 400_000  # methods x trials x studies
_ROUNDS = 6
_MAX_SD = 3.0
_SPREAD_LIMITS = (0.1, 5.0)


def tastes_of(table: VoteTable, planned: SimulatedTask | None = None) -> Tastes:
    """Estimates tastes from a pilot's answers, by simulating its trials until they are as alike.

    The pilot has to be of the `planned` task, which is choosing unless one is given.
    """
    votes = _usable_votes(table, planned := planned or Choose())
    task, methods = planned.as_in_pilot(votes), len(votes.methods)
    shown = np.array([task.measure.is_scored(votes, method) for method in range(methods)])
    trials = Trials(votes.clusters.participant, votes.clusters.image, votes.stimulus, shown, task)
    # A trial that shows only some of the methods reveals only some of the merges.
    size = shown.sum(axis=0).mean()
    if size <= 1:
        raise InputError("the pilot needs trials that compare two or more methods")
    part_seen = size * (size - 1) / (methods * (methods - 1))
    if len(first_rows(trials.image)) == len(votes):
        raise InputError("the pilot needs photos that two or more people judged")
    tastes = Tastes(merged=min(float(votes.shows_merged.mean() / part_seen), 0.95))
    if isinstance(task, Choose) and task.no_preference:
        undecided = (votes.chosen[votes.is_choice] == NONE).mean()
        tastes = replace(tastes, undecided=round(min(float(undecided), 0.95), 3))
    observed = _residuals(trials, votes)
    if not observed.any():
        raise InputError("the pilot can't be used, because its answers never vary")
    likeness = _likeness(trials, observed)
    studies = max(1, _CELLS_A_ROUND // (shown.size * task.cell_cost))
    for _ in range(_ROUNDS):
        outcomes = simulate(trials, tastes, 0, studies, np.random.default_rng(0))
        simulated = _residuals(trials, outcomes)
        ratio = (likeness / _likeness(trials, simulated)).clip(0.25, 4)
        person, photo = (np.sqrt(ratio) * (tastes.by_person, tastes.by_photo)).clip(max=_MAX_SD)
        tastes = replace(tastes, by_person=round(float(person), 3), by_photo=round(float(photo), 3))
        if task.has_spread and simulated.any():
            spread = np.clip(tastes.spread * observed.std() / simulated.std(), *_SPREAD_LIMITS)
            tastes = replace(tastes, spread=round(float(spread), 3))
    return tastes


def _usable_votes(table: VoteTable, planned: SimulatedTask) -> Votes:
    """The pilot's first votes that count. Refuses a pilot that says nothing of the planned task."""
    votes = table.votes.where(~table.excluded)
    if obstacle := Clusters(votes.participant, votes.image).obstacle:
        raise InputError(f"the pilot can't be used, because {obstacle}")
    if votes.task != planned.measure.task:
        raise InputError(
            f"the pilot can't be used, because its task is {votes.task}, and this design's is"
            f" {planned.measure.task}"
        )
    return votes.where(np.arange(min(len(votes), _MOST_VOTES)))


def _residuals(trials: Trials, answers: Answers) -> Floats:
    """Each score less its method's mean, as (method, trial, study), and 0 where there is none."""
    shown, measure = trials.shown[:, :, None], trials.task.gap_measure
    scores = np.array([measure.scores(answers, method) for method in range(len(shown))], float)
    scores = np.where(shown, scores.reshape(*trials.shown.shape, -1), 0)

    def centred(values: Floats, axis: int) -> Floats:
        counts = shown.sum(axis=axis, keepdims=True).clip(1)
        return np.where(shown, values - values.sum(axis=axis, keepdims=True) / counts, 0)

    if not measure.depends_on_rivals:
        scores = centred(scores, axis=0)  # what lifts all of a trial's scores is in no comparison
    return centred(scores, axis=1)


def _likeness(trials: Trials, residuals: Floats) -> Floats:
    """The correlation of two votes by one person, and of two votes on one photo."""
    shown, squares = trials.shown[:, :, None], np.square(residuals).sum()

    def within(group: Ints) -> float:
        def summed(values: Floats) -> Floats:
            sums = np.zeros((group.max() + 1, len(values), values.shape[2]))
            np.add.at(sums, group, values.transpose(1, 0, 2))
            return sums

        sizes = summed(shown.astype(float))
        pairs = (sizes * (sizes - 1)).sum() / shown.sum()
        return float((np.square(summed(residuals)).sum() - squares) / (squares * pairs or 1))

    return np.array([within(trials.participant), within(trials.image)]).clip(min=1e-5)
