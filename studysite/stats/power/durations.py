"""How long a visit takes. The planner, the consent page and the ethics packet all ask here."""

import numpy as np

from studysite.stats.arrays import Floats, Ints
from studysite.stats.power.simulation import Design, Tastes, simulate

# Assumed, and replaced by `seconds_a_trial` where a researcher knows better.
SECONDS_A_TRIAL, SECONDS_AN_OPTION = 2.0, 1.0
MINUTES_AROUND_TRIALS = 1.5
OPTIONS_A_CHECK = 4
_TRIALS_TO_AVERAGE = 10_000


def typical_option_counts(design: Design, tastes: Tastes) -> Ints:
    """How many options each of many trials has, once its crops have merged. A tie has one."""
    trials = design.strangers(_TRIALS_TO_AVERAGE)
    return simulate(trials, tastes, 0, 1, np.random.default_rng(0)).option_counts[:, 0]


def minutes(design: Design, tastes: Tastes, seconds_a_trial: float | None = None) -> float:
    """How long a whole visit takes, with its practice, checks and repeats. A tie takes no time."""

    def seconds(option_counts: Ints) -> Floats:
        assumed = design.measure.seconds(
            SECONDS_A_TRIAL + SECONDS_AN_OPTION * option_counts, option_counts
        )
        return np.where(option_counts > 1, seconds_a_trial or assumed, 0)

    of_trials = seconds(typical_option_counts(design, tastes))
    total = (design.visit + design.practice_trials) * of_trials.mean()
    total += design.checks * seconds(np.array([OPTIONS_A_CHECK]))[0]
    if len(of_choices := of_trials[of_trials > 0]):
        # Only choices of a visit's first half are repeated.
        repeats = min(design.repeats, design.visit / 2 * len(of_choices) / len(of_trials))
        total += repeats * of_choices.mean()
    return float(MINUTES_AROUND_TRIALS + total / 60)
