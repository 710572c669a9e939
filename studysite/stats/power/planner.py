"""What a design can find, and what it costs, by simulating it with the test that results use."""

import bisect
import itertools
from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize, special

from cropping.common.errors import InputError
from studysite.stats.arrays import Flags, Floats
from studysite.stats.clusters import LEVEL, Clusters, Means, clusters_needed
from studysite.stats.design.looks import look_levels
from studysite.stats.estimation.comparisons import holm
from studysite.stats.power.durations import minutes, typical_option_counts
from studysite.stats.power.simulation import Design, Outcomes, Tastes, simulate
from studysite.stats.tables.table import MAX_METHODS
from studysite.stats.wording import choices_and_ties, counted

WANTED_POWER = 0.8
MAX_PARTICIPANTS = 2000
MAX_CELLS = 10_000_000  # trials x methods, of one study
HOURLY_RATE = 12.0
_CELLS_FOR_POWER, _CELLS_A_SEARCH_STEP = 8_000_000, 300_000  # of all studies simulated at once
_MOST_STUDIES = 2000
_ENOUGH_TO_COUNT = 400  # studies; with fewer, power comes from their standard errors
_CELLS_FOR_ADVANTAGE = 160_000
_MAX_ADVANTAGE = 20  # in log-odds


@dataclass
class Plan:
    """What a design can find at a given gap, what it would take to find it, and its cost."""

    power: float  # of one comparison with the leader, after Holm's correction
    power_uncorrected: float  # if it were the only comparison
    gap: float
    detectable_gap: float | None  # at the wanted power
    participants_needed: int | None  # None where more people are not enough
    fewest_needed: int  # participants, and photos, for any finding at all
    participants: int
    images: int
    trials: int
    choices: int  # the trials that are not ties
    minutes: float  # for each participant
    cost: float
    hourly_rate: float
    simulated_studies: int
    tastes: Tastes
    merging_known_from: int  # photos; 0 where it is assumed

    def sentences(self) -> list[str]:
        """The plan in plain words."""
        tastes, wanted = self.tastes, f"{WANTED_POWER:.0%} power"
        merging = (
            f"Crops merge as they really do on {counted(self.merging_known_from, 'photo')}."
            if self.merging_known_from
            else f"Two crops merge on {tastes.merged:.0%} of photos."
        )
        return [
            *self._too_few(),
            f"Power: {self.power:.0%} to find a gap of {100 * self.gap:g} points in how often"
            f" methods are picked ({self.power_uncorrected:.0%} if it were the only comparison).",
            f"With {wanted}, this design finds a gap of {100 * self.detectable_gap:.0f} points."
            if self.detectable_gap
            else f"This design finds no gap with {wanted}.",
            f"For {wanted} at your gap, it needs about {self.participants_needed:,} participants."
            if self.participants_needed
            else f"More participants would hardly reach {wanted} at your gap. Add photos.",
            f"Each takes about {self.minutes:g} minutes. On {counted(self.images, 'photo')}, they"
            f" give about {choices_and_ties(self.choices, self.trials - self.choices)}, and cost"
            f" {self.cost:,.2f} at {self.hourly_rate:g} an hour, before any service's fee.",
            f"Assumed: tastes vary with SD {tastes.by_person:g} by person and {tastes.by_photo:g}"
            f" by photo, in log-odds. {merging}",
        ]

    def _too_few(self) -> list[str]:
        counts = {"participant": self.participants, "photo": self.images}
        return [
            f"{counted(count, noun)} are too few for any finding, however the votes fall: this"
            f" design takes at least {self.fewest_needed}."
            for noun, count in counts.items()
            if count < self.fewest_needed
        ]


def plan(
    design: Design,
    gap: float,
    tastes: Tastes | None = None,
    hourly_rate: float = HOURLY_RATE,
    seconds_a_trial: float | None = None,
) -> Plan:
    """Simulates a design in which one method leads, and says what it finds and costs.

    `gap` is by how much more often that method is picked than each other, ties aside.
    """
    _check(design, gap)
    tastes = tastes or Tastes()
    advantage, tested_gap = _advantage_for(design, tastes, gap)
    studies = _studies(design, _CELLS_FOR_POWER)
    outcomes = simulate(design.trials, tastes, advantage, studies, np.random.default_rng(0))
    means = means_of(design, outcomes, 0, 1, design.participants)
    if studies >= _ENOUGH_TO_COUNT:
        power = float(findings(design, outcomes)[0].mean())
        power_alone = float((means.p() < LEVEL).mean())
    else:
        power = _smoothed_power(design, means, tested_gap)
        power_alone = _smoothed_power(replace(design, methods=2, looks=()), means, tested_gap)
    gaps = np.arange(1, 400) / 400
    gap_index = bisect.bisect(
        gaps,
        WANTED_POWER,
        key=lambda tried: _smoothed_power(design, means, tried * tested_gap / gap),
    )
    duration, trials = minutes(design, tastes, seconds_a_trial), design.participants * design.visit
    level = look_levels(design.looks, design.participants)[-1]
    return Plan(
        power=power,
        power_uncorrected=power_alone,
        gap=gap,
        detectable_gap=float(gaps[gap_index]) if gap_index < len(gaps) else None,
        participants_needed=_participants_needed(design, tastes, advantage, tested_gap),
        fewest_needed=clusters_needed(level, len(_primary_pairs(design))),
        participants=design.participants,
        images=design.images,
        trials=trials,
        choices=round(trials * (typical_option_counts(design, tastes) > 1).mean()),
        minutes=round(duration, 1),
        cost=round(design.participants * duration / 60 * hourly_rate, 2),
        hourly_rate=hourly_rate,
        simulated_studies=studies,
        tastes=tastes,
        merging_known_from=len(design.merging),
    )


def findings(design: Design, outcomes: Outcomes) -> Flags:
    """Whether each primary comparison is a finding in each study, as (comparison, study).

    The first comparison is of the first two methods. A study stops at the first look at which the
    first method differs from all its rivals.
    """
    pairs = _primary_pairs(design)
    is_found = np.zeros((len(pairs), outcomes.won.shape[2]), dtype=bool)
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
    trials = design.trials
    rows = np.flatnonzero(trials.shown[a] & trials.shown[b] & (trials.participant < people))
    if not len(rows):
        nothing = np.full(outcomes.won.shape[2], np.nan)
        return Means(nothing, nothing, nothing, 0)
    leads = design.measure.lead(outcomes, a, b)
    return Clusters(trials.participant[rows], trials.image[rows]).means(leads[rows])


def _smoothed_power(design: Design, means: Means, gap: float) -> float:
    """The power to find a gap, by the normal approximation.

    It uses the test's own standard errors, which a few simulated studies give well enough.
    """
    if np.isnan(means.error).all():
        return 0.0
    # At a useful power, Holm's rule has already passed about half of the leader's other gaps.
    family = len(_primary_pairs(design)) - (design.methods - 2) / 2
    level = look_levels(design.looks, design.participants)[-1]
    if means.fewest_clusters < clusters_needed(level, len(_primary_pairs(design))):
        return 0.0
    margins = means.margin(level / family)
    spread = np.sqrt(np.nanmean(means.error**2))
    return float(np.nanmean(special.ndtr((gap - margins) / spread)))


def _participants_needed(
    design: Design, tastes: Tastes, advantage: float, gap: float
) -> int | None:
    """About the fewest participants that reach the wanted power, or None if no number does."""

    def power(people: int) -> float:
        looks = tuple(max(1, look * people // design.participants) for look in design.looks)
        tried = replace(design, participants=people, looks=looks)
        studies = _studies(tried, _CELLS_A_SEARCH_STEP)
        outcomes = simulate(tried.trials, tastes, advantage, studies, np.random.default_rng(0))
        return _smoothed_power(tried, means_of(tried, outcomes, 0, 1, people), gap)

    most_people = min(MAX_PARTICIPANTS, MAX_CELLS // 4 // (design.visit * design.methods))
    sizes = np.unique(np.geomspace(3, max(3, most_people), 127).round()).astype(int).tolist()
    size_index = bisect.bisect(sizes, WANTED_POWER, key=power)
    return int(sizes[size_index]) if size_index < len(sizes) else None


def _advantage_for(design: Design, tastes: Tastes, gap: float) -> tuple[float, float]:
    """The log-odds that give this gap in win rate, and the gap that the test then sees."""
    strangers = design.strangers(_CELLS_FOR_ADVANTAGE // design.methods)
    of_equals = simulate(strangers, tastes, 0, 1, np.random.default_rng(0))
    part_of_choices = float((of_equals.option_counts > 1).mean())

    def gaps(advantage: float) -> Floats:
        """How much more often the leader is picked than a rival: as best, and as worst."""
        outcomes = of_equals.with_advantage(advantage)
        return np.array(
            [
                picks[0].mean() - picks[1 : design.options].mean()
                for picks in (outcomes.won, outcomes.lost)
            ]
        )

    # Taking away the gap that chance left between equals makes small gaps accurate.
    at_zero, wanted = gaps(0), gap * part_of_choices
    if gaps(_MAX_ADVANTAGE)[0] - at_zero[0] <= wanted:
        raise InputError(f"no method can lead by {100 * gap:g} points when this many crops merge")
    advantage = optimize.brentq(
        lambda tried: gaps(tried)[0] - at_zero[0] - wanted, 0, _MAX_ADVANTAGE, xtol=1e-3
    )
    in_worst_picks = float((gaps(advantage) - at_zero)[1])
    return float(advantage), design.measure.expected_lead(wanted, in_worst_picks)


def _studies(design: Design, cells: int) -> int:
    """How many studies of this design can be simulated within so many cells."""
    cells_a_study = (
        design.participants * design.visit * max(design.methods, len(_primary_pairs(design)) // 3)
    )
    return int(np.clip(cells // cells_a_study, 1, _MOST_STUDIES))


def _check(design: Design, gap: float) -> None:
    """Refuses a design or a gap that makes no sense, or is too large to simulate."""
    if min(design.participants, design.images, design.visit, design.methods, design.options) < 2:
        raise InputError("a study needs at least two each of participants, photos and options")
    if not 0 < gap < 1:
        raise InputError("the gap is a fraction between 0 and 1: write 0.1 for 10 points")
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
