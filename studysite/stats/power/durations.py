"""How long a visit takes. The planner, the consent page and the ethics packet all ask here."""

import numpy as np

from studysite.stats.arrays import Floats, Ints
from studysite.stats.power.simulation import Design, Tastes, simulate

MINUTES_AROUND_TRIALS, SECONDS_A_QUESTION, SECONDS_A_TEXT = 1.5, 12.0, 40.0  # assumed
OPTIONS_A_CHECK = 4
_TRIALS_TO_AVERAGE = 10_000


def typical_option_counts(design: Design, tastes: Tastes) -> Ints:
    """How many options each of many trials has, once its crops have merged. A tie has one."""
    trials = design.strangers(_TRIALS_TO_AVERAGE)
    return simulate(trials, tastes, 0, 1, np.random.default_rng(0)).option_counts[:, 0]


def minutes(design: Design, tastes: Tastes, seconds_a_screen: float | None = None) -> float:
    """How long a whole visit takes, with its practice, checks, repeats and questions.

    A tie that is skipped takes no time. `seconds_a_screen` replaces the task's assumed times.
    """
    task, option_counts = design.simulated_task, typical_option_counts(design, tastes)

    def seconds(counts: Ints) -> Floats:
        return np.full(len(counts), seconds_a_screen) if seconds_a_screen else task.seconds(counts)

    screens, of_screens = task.screens(option_counts), seconds(option_counts)
    is_shown = screens > 0
    total = design.visit * (screens * of_screens).mean()
    # A practice trial, a check and a repeat are one screen each.
    total += design.practice_trials * np.where(is_shown, of_screens, 0).mean()
    total += design.checks * seconds(np.array([OPTIONS_A_CHECK]))[0]
    if is_shown.any():
        # Only trials of a visit's first half are repeated.
        repeats = min(design.repeats, design.visit / 2 * is_shown.mean())
        total += repeats * of_screens[is_shown].mean()
    total += design.questions * SECONDS_A_QUESTION + design.text_questions * SECONDS_A_TEXT
    return float(MINUTES_AROUND_TRIALS + total / 60)


def assumed_times(design: Design, seconds_a_screen: float | None = None) -> str:
    """A sentence on the times that `minutes` goes by."""
    timing = design.simulated_task.timing
    if seconds_a_screen:
        timing = f"A screen takes {seconds_a_screen:g} s"
    questions = f"; a question, {SECONDS_A_QUESTION:g} s" if design.questions else ""
    if design.text_questions:
        questions += f"; a written answer, {SECONDS_A_TEXT:g} s"
    return f"{timing}{questions}; consent and instructions, {MINUTES_AROUND_TRIALS:g} minutes."
