"""The planner for each task, with shapes and groups."""

import json
from dataclasses import replace

import numpy as np
import pytest

from studysite.stats.estimation.result import result_of
from studysite.stats.estimation.rules import Rules
from studysite.stats.power.pilot import tastes_of
from studysite.stats.power.planner import findings, means_of
from studysite.stats.power.simulation import Design, Tastes, simulate, simulated_table
from studysite.stats.tables.table import vote_table
from tests.helpers import command

TASKS = {
    "no preference": {"no_preference": True},
    "no preference or worst": {"no_preference": True, "best_and_worst": True},
    "rank": {"task": "rank"},
    "rate": {"task": "rate"},
    "rate one at a time": {"task": "rate", "one_at_a_time": True, "scale_points": 3},
    "draw": {"task": "draw"},
}
GROUPS = (("expert", 5), ("novice", 9))


def planned(options):
    return json.loads(command("plan", *options.split(), "--json").stdout)


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(
    "design",
    [
        Design(7, 20, 3),
        Design(14, 20, 4, 24, 0, 2, has_primary=True, shapes=3, groups=GROUPS, datasets=(8, 12)),
    ],
)
def test_the_planner_tests_simulated_answers_just_as_the_results_do(task, design):
    design, tastes = replace(design, **TASKS[task]), Tastes(merged=0.6)
    outcomes = simulate(design.trials, tastes, 1, 1, np.random.default_rng(0))
    table = simulated_table(design, tastes, 1, np.random.default_rng(0))
    result = result_of(vote_table(table).votes, Rules("m0" if design.has_primary else ""))
    primary = [pair for pair in result.comparisons if pair.primary]
    assert [pair.significant for pair in primary] == findings(design, outcomes)[:, 0].tolist()
    for pair in primary:
        means = means_of(design, outcomes, int(pair.a[1]), int(pair.b[1]), design.participants)
        tested = pair.net_difference if design.best_and_worst else pair.difference
        assert (tested, pair.p) == pytest.approx((means.value[0], means.p()[0]), abs=1e-6)


@pytest.mark.parametrize(
    ("task", "gap", "unit"),
    [("rank", 0.4, "0.4 places"), ("rate", 0.3, "0.3 points"), ("draw", 0.05, "0.05 IoU")],
)
def test_a_gap_is_in_the_tasks_units_and_enough_people_find_it(task, gap, unit):
    options = f"--task={task} --gap={gap} --images=300 --methods=3 --photos-per-visit=10"
    said = command("plan", *options.split(), "--participants=20").stdout
    assert f"to find a gap of {unit}" in said
    people = int(said.partition("it needs about ")[2].split()[0])
    design, rng = Design(people, 300, 3, 10, task=task), np.random.default_rng(1)
    equals = simulate(design.trials, Tastes(), 0, 600, rng)
    # The advantage that gives this gap is found here by interpolation, apart from the planner.
    advantages = (0, 0.4, 0.8, 1.2)
    gaps = [
        means_of(design, equals.with_advantage(tried), 0, 1, people).value.mean()
        for tried in advantages
    ]
    ahead = equals.with_advantage(np.interp(gap, gaps, advantages))
    assert findings(design, ahead)[0].mean() == pytest.approx(0.8, abs=0.07)


def test_shapes_of_one_photo_count_as_one_photo_and_each_group_finds_less_than_all():
    common = "--task=rate --methods=3 --gap=0.3 --photos-per-visit=30 --groups=expert=4,novice=16"
    shapes, photos = planned(f"{common} --images=30 --shapes=3"), planned(f"{common} --images=90")
    assert shapes["participants"] == 20
    assert shapes["one_shape"]["power"] < shapes["power"] < photos["power"] - 0.1
    assert photos["groups"]["expert"] == {"participants": 4, "power": 0, "detectable_gap": None}
    assert 0 < photos["groups"]["novice"]["power"] < photos["power"]


@pytest.mark.parametrize(
    ("options", "seconds", "answers"),
    [
        ("--task=rank --methods=3", 22 * 8 + 10, 40),
        ("--task=rate --methods=3", 22 * 9.5 + 12, 120),
        ("--task=rate --methods=3 --one-at-a-time", 63 * 4.5, 120),
        ("--task=draw --methods=1 --questions=5", 23 * 15 + 60, 40),
        ("--task=draw --methods=2 --seconds=30", 23 * 30, 40),
    ],
)
def test_a_visits_minutes_follow_its_task(monkeypatch, options, seconds, answers):
    monkeypatch.setattr("studysite.stats.power.planner.MAX_PARTICIPANTS", 3)  # for speed
    visit = "--participants=2 --images=20 --merged=0 --practice-trials=1 --checks=1 --repeats=1"
    plan = planned(f"{visit} {options}")
    assert plan["minutes"] == pytest.approx(1.5 + seconds / 60, abs=0.051)
    assert plan["choices"] == answers


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--participants=9 --task=rank --one-at-a-time", "is for --task rate"),
        ("--participants=9 --task=rate --gap=10", "between 0 and 4"),
        ("--participants=9 --task=draw --gap=0.39", "no method can lead by 0.39 IoU"),
        ("--participants=9 --groups=a=4,b=4", "must add up"),
        ("--groups=a=4,a=4", "each group once"),
        ("--groups=a=4,b=4 --look=4", "no looks"),
        ("--task=rank", "--participants or --groups"),
    ],
)
def test_a_plan_that_contradicts_itself_names_the_cause(options, cause):
    assert (
        cause in command("plan", "--images=50", "--methods=3", *options.split(), fails=True).stderr
    )


@pytest.mark.parametrize("task", ["no preference", "rank", "rate one at a time", "draw"])
def test_a_pilot_of_the_same_task_gives_back_its_tastes(task):
    design = Design(50, 80, 4, **TASKS[task])
    spread = 0.7 if design.simulated_task.has_spread else 1
    true = Tastes(0.6, 1.2, 0.2, undecided=0.25 if design.no_preference else 0.1, spread=spread)
    table = vote_table(simulated_table(design, true, 0.3, np.random.default_rng(0)))
    found = tastes_of(table, design.simulated_task)
    assert vars(found) == pytest.approx(vars(true), abs=0.2)
    assert (found.spread, found.undecided) == pytest.approx((spread, true.undecided), abs=0.08)


def test_a_pilot_of_another_task_is_refused(tmp_path):
    table = simulated_table(Design(5, 9, 3, task="rank"), Tastes(), 0, np.random.default_rng(0))
    table.to_csv(tmp_path / "votes.csv", index=False)
    options = "--participants=9", "--images=50", "--methods=3", f"--pilot={tmp_path / 'votes.csv'}"
    assert (
        "its task is rank, and this design's is choose"
        in command("plan", *options, fails=True).stderr
    )
