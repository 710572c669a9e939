"""The quick version of benchmarks/statistics.py."""

import json
from dataclasses import replace

import numpy as np
import pytest

from studysite.stats.design.looks import look_levels
from studysite.stats.estimation.result import result_of
from studysite.stats.estimation.rules import Rules
from studysite.stats.estimation.tastes import ScoredChoices, fit_tastes
from studysite.stats.power.pilot import tastes_of
from studysite.stats.power.planner import findings
from studysite.stats.power.simulation import Design, Tastes, simulate, simulated_table
from studysite.stats.tables.table import vote_table
from tests.helpers import command

DESIGNS = {
    "small": Design(5, 20, 4),
    "few people": Design(3, 300, 4),
    "paper": Design(10, 100, 4),
    "rotating": Design(20, 600, 4, 16, best_and_worst=True),
    "pairs": Design(30, 200, 6, 20, options_per_trial=2, has_primary=True),
    "looks": Design(30, 300, 4, 20, looks=(10, 20), has_primary=True),
}
TASKS = {
    "no preference": {"no_preference": True},
    "rank": {"task": "rank"},
    "rate": {"task": "rate"},
    "rate one at a time": {"task": "rate", "one_at_a_time": True},
    "draw": {"task": "draw"},
}


@pytest.mark.parametrize("name", DESIGNS)
@pytest.mark.parametrize("tastes", [Tastes(), Tastes(0.6, 1.2, merged=0.7, near_twins=0.2)])
def test_equal_methods_are_rarely_called_different(name, tastes):
    design = DESIGNS[name]
    outcomes = simulate(design.trials, tastes, 0, 2000, np.random.default_rng(0))
    rate = findings(design, outcomes).any(axis=0).mean()
    assert rate <= 0.06
    assert (rate > 0) == (design.participants > 5)


@pytest.mark.parametrize("size", [None, 2, 3])
@pytest.mark.parametrize("has_primary", [False, True])
def test_tastes_that_differ_by_dataset_give_no_false_findings(size, has_primary):
    design = Design(40, 1000, 4, 25, 2, size, has_primary=has_primary, datasets=(250,) * 4)
    found = []
    for seed in range(8):
        seeded, rng = replace(design, seed=seed), np.random.default_rng(seed)
        outcomes = simulate(seeded.trials, Tastes(by_dataset=1.5), 0, 250, rng)
        found.append(findings(seeded, outcomes).any(axis=0))
    assert 0 < np.mean(found) <= 0.06


@pytest.mark.parametrize("task", TASKS)
def test_no_task_calls_equal_methods_different_more_often(task):
    groups = (("expert", 6), ("novice", 6))
    mixed = Design(12, 24, 4, 16, 2, 2, datasets=(6,) * 4, shapes=2, groups=groups)
    by_everything = Tastes(0.6, 1.2, by_dataset=1.5, by_shape=1, by_group=1)
    for design, tastes in (
        (mixed, by_everything),
        (Design(12, 12, 3, 24, shapes=3), Tastes(0.6, 1.2, merged=0.7, same_pair=True)),
        (Design(6, 30, 2), Tastes(2)),
        (Design(20, 6, 2), Tastes(0.6, 1.2)),
    ):
        trials = (planned := replace(design, **TASKS[task])).trials
        outcomes = simulate(trials, tastes, 0, 1000, np.random.default_rng(0))
        assert 0 < findings(planned, outcomes).any(axis=0).mean() <= 0.06


def test_rankings_by_just_too_many_people_for_the_test_of_signs_give_few_false_findings():
    design = Design(11, 20, 6, task="rank")
    outcomes = simulate(design.trials, Tastes(2, 0.3), 0, 4000, np.random.default_rng(0))
    assert 0 < findings(design, outcomes).any(axis=0).mean() <= 0.055


def test_intervals_cover_the_true_share():
    rng = np.random.default_rng(0)
    studies = [
        result_of(vote_table(simulated_table(DESIGNS["small"], Tastes(), 0, rng)).votes, Rules())
        for _ in range(200)
    ]
    covered = [one.low <= 0.25 <= one.high for study in studies for one in study.methods.values()]
    assert 0.93 <= np.mean(covered) < 0.995


def test_planned_power_is_that_of_whole_simulated_studies():
    options = [
        "--participants=20",
        "--images=600",
        "--methods=4",
        "--photos-per-visit=16",
        "--best-and-worst",
    ]
    plan = json.loads(command("plan", *options, "--gap=0.097", "--hourly-rate=60", "--json").stdout)
    rng = np.random.default_rng(0)
    studies = [
        result_of(
            vote_table(simulated_table(DESIGNS["rotating"], Tastes(), 0.45, rng)).votes, Rules()
        )
        for _ in range(250)
    ]
    leads = [one for study in studies for one in study.comparisons if one.a == "m0"]
    assert np.mean([one.difference for one in leads]) == pytest.approx(0.097, abs=0.01)
    assert plan["power"] == pytest.approx(np.mean([one.significant for one in leads]), abs=0.05)
    assert plan["cost"] == pytest.approx(20 * plan["minutes"], rel=0.02)
    enough = json.loads(
        command(
            "plan",
            *options,
            f"--participants={plan['participants_needed']}",
            "--gap=0.097",
            "--json",
        ).stdout
    )
    assert enough["power"] == pytest.approx(0.8, abs=0.06)


@pytest.mark.parametrize(
    "option", ["--gap=10", "--participants=1", "--look=50", "--images=99999999"]
)
def test_a_plan_that_makes_no_sense_is_refused(option):
    assert (
        "Error"
        in command(
            "plan", "--participants=10", "--images=100", "--methods=4", option, fails=True
        ).stderr
    )


def test_a_pilot_gives_back_its_tastes():
    table = simulated_table(
        Design(60, 200, 4), Tastes(0.5, 1.1, 0.2), 0.3, np.random.default_rng(0)
    )
    found = tastes_of(vote_table(table))
    assert (found.by_person, found.by_photo, found.merged) == pytest.approx(
        (0.5, 1.1, 0.2), abs=0.1
    )


def test_looks_spend_five_percent_in_all():
    assert look_levels([50], 100) == pytest.approx([0.00557, 0.04443], abs=1e-5)
    assert look_levels([], 7) == [0.05]


def choices_by(weights, photos=150):
    rng = np.random.default_rng(0)
    person, image = np.divmod(np.arange(len(weights) * photos), photos)
    scores = rng.normal(size=(photos, 4, 3))[image]
    liking = np.einsum("noc,nc->no", scores, weights[person]) + rng.gumbel(size=(len(image), 4))
    return ScoredChoices(person, image, scores, liking.argmax(axis=1))


def test_known_weights_are_recovered_for_the_group_and_each_person():
    weights = np.random.default_rng(1).normal((1.5, 0.2, -0.4), 0.5, (20, 3))
    fit = fit_tastes(choices_by(weights))
    assert fit.group == pytest.approx(weights.mean(axis=0), abs=0.25)
    assert np.abs(fit.personal - weights).mean() < 0.15
    assert fit.personalised.value > fit.fitted.value
    assert fit.fitted.low > 0


def test_equal_weights_are_not_improved_on():
    fit = fit_tastes(choices_by(np.ones((20, 3))))
    assert fit.fitted.low < 0
    assert fit.spread < 0.1
