"""What a design can find, and what it costs, by simulating it with the test that results use."""

import bisect
import itertools
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import scipy

from cropping.common.errors import InputError
from studysite.stats.arrays import Flags, Floats
from studysite.stats.clusters import FEW, LEVEL, Clusters, Means, clusters_needed
from studysite.stats.design.looks import look_levels
from studysite.stats.estimation.comparisons import holm
from studysite.stats.power.durations import assumed_times, minutes, typical_option_counts
from studysite.stats.power.outcomes import Outcomes
from studysite.stats.power.plans import WANTED_POWER, Part, Plan
from studysite.stats.power.simulation import Design, Tastes, simulate
from studysite.stats.tables.table import MAX_METHODS

MAX_PARTICIPANTS = 2000
MAX_CELLS = 10_000_000  # trials x methods, of one study
HOURLY_RATE = 12.0
_CELLS_FOR_POWER, _CELLS_A_SEARCH_STEP = 8_000_000, 300_000  # of all studies simulated at once
_MOST_STUDIES = 2000
_ENOUGH_TO_COUNT = 400  # studies; with fewer, power comes from their standard errors
_ENOUGH_TO_SHIFT = 30  # studies
_CELLS_FOR_ADVANTAGE = 160_000
_MAX_ADVANTAGE = 20  # in log-odds


def plan(
    design: Design,
    gap: float | None = None,
    tastes: Tastes | None = None,
    hourly_rate: float = HOURLY_RATE,
    seconds_a_screen: float | None = None,
) -> Plan:
    """Simulates a design in which one method leads, and says what it finds and costs.

    `gap` is that method's lead over each other one, in the task's own units, skipped ties aside.
    """
    task, tastes = design.simulated_task, tastes or Tastes()
    gap = task.usual_gap if gap is None else gap
    tested = design
    if design.methods == task.fewest_methods == 1:
        tested = replace(design, methods=2, options_per_trial=None, merging=())
    _check(tested, gap)
    advantage, tested_gap = _advantage_for(tested, tastes, gap)
    studies = _studies(tested, _CELLS_FOR_POWER)
    outcomes = simulate(tested.trials, tastes, advantage, studies, np.random.default_rng(0))
    means = means_of(tested, outcomes, 0, 1, tested.participants)
    if studies >= _ENOUGH_TO_COUNT:
        power = float(findings(tested, outcomes)[0].mean())
        power_alone = float((means.p() < LEVEL).mean())
    else:
        power = _smoothed_power(tested, means, tested_gap)
        power_alone = _smoothed_power(replace(tested, methods=2, looks=()), means, tested_gap)

    def part(rows: Flags, participants: int) -> Part:
        of_part = _means_in(tested, outcomes, 0, 1, rows)
        # Rivals meet each other too, unless trials are pairs with the primary method.
        alone = replace(tested, has_primary=tested.has_primary and tested.options == 2)
        power_at = partial(_smoothed_power, alone, of_part)
        if of_part.fewest_clusters <= FEW and studies >= _ENOUGH_TO_SHIFT:
            power_at = partial(_shifted_power, alone, of_part)
        detectable = _detectable_gap(alone, power_at, gap, tested_gap)
        return Part(participants, power_at(tested_gap), detectable)

    duration, trials = minutes(design, tastes, seconds_a_screen), design.participants * design.visit
    level = look_levels(design.looks, design.participants)[-1]
    return Plan(
        power=power,
        power_uncorrected=power_alone,
        gap=gap,
        detectable_gap=_detectable_gap(
            tested, partial(_smoothed_power, tested, means), gap, tested_gap
        ),
        participants_needed=_participants_needed(tested, tastes, advantage, tested_gap),
        fewest_needed=clusters_needed(level, len(_primary_pairs(tested))),
        participants=design.participants,
        images=design.images,
        trials=trials,
        choices=round(trials * task.answer_counts(typical_option_counts(design, tastes)).mean()),
        minutes=round(duration, 1),
        cost=round(design.participants * duration / 60 * hourly_rate, 2),
        hourly_rate=hourly_rate,
        simulated_studies=studies,
        tastes=tastes,
        merging_known_from=len(tested.merging) // design.shapes,
        groups={
            name: part(np.asarray(tested.trials.group == number), places)
            for number, (name, places) in enumerate(design.groups)
        },
        one_shape=part(np.asarray(tested.trials.shape == 0), design.participants)
        if design.shapes > 1
        else None,
        assumed_times=assumed_times(design, seconds_a_screen),
        design=design,
    )


def findings(design: Design, outcomes: Outcomes) -> Flags:
    """Whether each primary comparison is a finding in each study, as (comparison, study).

    The first comparison is of the first two methods. A study stops at the first look at which the
    first method differs from all its rivals.
    """
    pairs = _primary_pairs(design)
    is_found = np.zeros((len(pairs), outcomes.appeal.shape[2]), dtype=bool)
    is_running = np.ones(is_found.shape[1], dtype=bool)
    levels = look_levels(design.looks, design.participants)
    for people, level in zip((*design.looks, design.participants), levels, strict=True):
        p = np.array([means_of(design, outcomes, a, b, people).p() for a, b in pairs])
        is_found[:, is_running] = holm(np.nan_to_num(p, nan=1))[:, is_running] < level
        is_running &= ~is_found[: design.methods - 1].all(axis=0)
    return is_found


def _primary_pairs(design: Design) -> list[tuple[int, int]]:
    """The pairs of methods that the design plans to compare."""
    pairs = itertools.combinations(range(design.methods), 2)
    return [(a, b) for a, b in pairs if a == 0 or not design.has_primary]


def means_of(design: Design, outcomes: Outcomes, a: int, b: int, people: int) -> Means:
    """The mean lead of method `a` over `b` in each study, among its first `people` participants."""
    return _means_in(design, outcomes, a, b, design.trials.participant < people)


def _means_in(design: Design, outcomes: Outcomes, a: int, b: int, is_counted: Flags) -> Means:
    """The mean lead of method `a` over `b` in each study, in the trials that are counted."""
    trials = design.trials
    rows = np.flatnonzero(trials.shown[a] & trials.shown[b] & is_counted)
    if not len(rows):
        nothing = np.full(outcomes.appeal.shape[2], np.nan)
        return Means(nothing, nothing, nothing, 0)
    measure, clusters = trials.task.measure, Clusters(trials.participant[rows], trials.image[rows])
    return measure.mean_lead(clusters, measure.lead(outcomes, a, b)[rows])


def _smoothed_power(design: Design, means: Means, gap: float) -> float:
    """The power to find a gap, by the normal approximation.

    It uses the test's own standard errors, which a few simulated studies give well enough.
    """
    if not _can_find(design, means):
        return 0.0
    margins = means.margin(_typical_level(design))
    spread = np.sqrt(np.nanmean(means.error**2))
    return float(np.nanmean(scipy.special.ndtr((gap - margins) / spread)))


def _shifted_power(design: Design, means: Means, gap: float) -> float:
    """The power to find a gap, by moving the simulated studies' intervals to it.

    Unlike the normal approximation, it knows of the test of signs that few people have to pass.
    """
    if not _can_find(design, means):
        return 0.0
    low, _ = means.interval(_typical_level(design))
    return float((low + gap - means.value.mean() > 0).mean())


def _can_find(design: Design, means: Means) -> bool:
    """Whether these means rest on enough people and photos for any finding."""
    level = look_levels(design.looks, design.participants)[-1]
    is_enough = means.fewest_clusters >= clusters_needed(level, len(_primary_pairs(design)))
    return is_enough and not np.isnan(means.error).all()


def _typical_level(design: Design) -> float:
    """The level that a comparison with the leader has to reach.

    At a useful power, Holm's rule has already passed about half of the leader's other gaps.
    """
    family = len(_primary_pairs(design)) - (design.methods - 2) / 2
    return look_levels(design.looks, design.participants)[-1] / family


def _detectable_gap(
    design: Design, power_at: Callable[[float], float], gap: float, tested_gap: float
) -> float | None:
    """The smallest gap that is found with the wanted power, where `gap` tests as `tested_gap`."""
    gaps = np.arange(1, 400) / 400 * design.simulated_task.largest_gap(design.options)
    index = bisect.bisect(
        gaps,
        WANTED_POWER,
        key=lambda tried: power_at(tried * tested_gap / gap),
    )
    return float(gaps[index]) if index < len(gaps) else None


def _participants_needed(
    design: Design, tastes: Tastes, advantage: float, gap: float
) -> int | None:
    """About the fewest participants that reach the wanted power, or None if no number does."""

    def power(people: int) -> float:
        tried = design.resized(people)
        studies = _studies(tried, _CELLS_A_SEARCH_STEP)
        outcomes = simulate(tried.trials, tastes, advantage, studies, np.random.default_rng(0))
        return _smoothed_power(tried, means_of(tried, outcomes, 0, 1, tried.participants), gap)

    most_people = min(MAX_PARTICIPANTS, MAX_CELLS // 4 // (design.visit * design.methods))
    sizes = np.unique(np.geomspace(3, max(3, most_people), 127).round()).astype(int).tolist()
    size_index = bisect.bisect(sizes, WANTED_POWER, key=power)
    return design.resized(sizes[size_index]).participants if size_index < len(sizes) else None


def _advantage_for(design: Design, tastes: Tastes, gap: float) -> tuple[float, float]:
    """The log-odds that give this gap, and the gap that the test then sees."""
    task = design.simulated_task
    strangers = design.strangers(_CELLS_FOR_ADVANTAGE // design.methods)
    of_equals = simulate(strangers, tastes, 0, 1, np.random.default_rng(0))
    part_shown = float((task.screens(of_equals.option_counts) > 0).mean())

    def gaps(advantage: float) -> Floats:
        """The leader's mean lead over its rivals: as a gap is stated, and as it is tested."""
        outcomes, rivals = of_equals.with_advantage(advantage), range(1, design.options)
        return np.array(
            [
                np.mean([measure.lead(outcomes, 0, rival) for rival in rivals], dtype=float)
                for measure in (task.gap_measure, task.measure)
            ]
        )

    # Taking away the gap that chance left between equals makes small gaps accurate.
    at_zero, wanted = gaps(0), gap * part_shown
    if gaps(_MAX_ADVANTAGE)[0] - at_zero[0] <= wanted:
        raise InputError(f"no method can lead by {task.write_gap(gap)} {task.gap_limit}")
    advantage = scipy.optimize.brentq(
        lambda tried: gaps(tried)[0] - at_zero[0] - wanted, 0, _MAX_ADVANTAGE, xtol=1e-3
    )
    stated, tested = gaps(advantage) - at_zero
    return float(advantage), float(wanted + tested - stated)


def _studies(design: Design, cells: int) -> int:
    """How many studies of this design can be simulated within so many cells."""
    cells_a_study = (
        design.participants * design.visit * max(design.methods, len(_primary_pairs(design)) // 3)
    )
    return int(
        np.clip(cells // (cells_a_study * design.simulated_task.cell_cost), 1, _MOST_STUDIES)
    )


def _check(design: Design, gap: float) -> None:
    """Refuses a design or a gap that makes no sense, or is too large to simulate."""
    if min(design.participants, design.images, design.visit, design.methods, design.options) < 2:
        raise InputError("a study needs at least two each of participants, photos and options")
    design.simulated_task.check_gap(gap, design.options)
    if design.groups and sum(places for _, places in design.groups) != design.participants:
        raise InputError("the groups' places must add up to the number of participants")
    if design.groups and design.looks:
        raise InputError("a study with groups has no looks, because they fill at different rates")
    if design.images * design.shapes > MAX_CELLS:
        raise InputError(f"the planner's limit is {MAX_CELLS:,} photos x shapes")
    if design.visit < design.images and design.shared_photos >= design.visit:
        raise InputError("a visit needs room for more than the photos that everyone sees")
    if list(design.looks) != sorted(
        {look for look in design.looks if 1 < look < design.participants}
    ):
        raise InputError("looks are rising numbers of participants, below the planned number")
    if (
        design.methods > MAX_METHODS
        or design.participants * design.visit * design.methods > MAX_CELLS
    ):
        raise InputError(
            f"the planner's limits are {MAX_METHODS} methods, and {MAX_CELLS:,} trials x methods"
        )
