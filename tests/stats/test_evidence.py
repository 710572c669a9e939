"""What few people can show, and that more evidence never shows less."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from studysite.stats.clusters import Clusters
from studysite.stats.estimation import choice
from studysite.stats.estimation.diagnostics import position_bias
from studysite.stats.power.planner import findings
from studysite.stats.power.simulation import Design, Tastes, simulate
from studysite.stats.tables.table import vote_table
from tests.helpers import command
from tests.stats.test_analyse import study


def pair_votes(people, photos, chosen):
    person, photo = np.divmod(np.arange(people * photos), photos)
    columns = {"participant": person, "image": photo, "shown": "a|b", "chosen": chosen}
    return pd.DataFrame(columns).astype(str)


@pytest.mark.parametrize(("people", "photos", "p"), [(5, 100, 1 / 16), (4, 4, 1 / 8)])
@pytest.mark.parametrize("dissent", [0, 1])
def test_a_few_who_agree_are_as_likely_as_their_number_says(analyse, people, photos, p, dissent):
    chosen = ["b"] * dissent + ["a"] * (people * photos - dissent)
    result = analyse(pair_votes(people, photos, chosen))["overall"]
    (found,) = result["comparisons"]
    assert found["p"] == p
    assert found["low"] is None or found["low"] < 0
    assert f"{people} participants" in result["verdict"]
    assert "too few for any finding" in result["verdict"]


@given(st.integers(3, 10), st.sampled_from([4, 20, 100]), st.sampled_from("CF"))
def test_p_never_falls_as_votes_turn_against_the_leader(people, photos, order):
    count = people * photos
    turned = np.arange(count).reshape((people, photos), order=order).ravel()
    leads = np.where(turned[:, None] < np.arange(count // 2), -1, 1)
    p = Clusters(*np.divmod(np.arange(count), photos)).means(leads).p()
    assert (np.diff(p) >= -1e-12).all()


@pytest.mark.parametrize(("people", "majority"), [(6, 58), (8, 56), (10, 55)])
def test_one_keen_person_does_not_undo_a_finding(people, majority):
    rng = np.random.default_rng(0)
    leads = np.array([rng.permutation(100) < majority for _ in range(people)]) * 2 - 1
    keener = np.where(np.arange(people)[:, None] == 0, 1, leads)
    clusters = Clusters(*np.divmod(np.arange(people * 100), 100))
    before, after = (clusters.means(one.ravel()).p()[0] for one in (leads, keener))
    assert after <= before < 0.05


def test_worst_picks_that_only_some_trials_have_are_not_used(analyse):
    asked = study(best_and_worst=True)
    mixed = analyse(pd.concat([asked.assign(study="a"), study().assign(study="b")]))
    assert not mixed["overall"]["uses_worst"]
    assert "only the best picks" in mixed["caveats"][0]


@given(st.integers(0, 10**6), st.integers(2, 14), st.integers(2, 14))
def test_an_interval_excludes_zero_just_when_p_is_below_its_level(seed, people, photos):
    rng = np.random.default_rng(seed)
    leads = np.sign(rng.normal(size=(people * photos, 50)) + rng.uniform(-1, 1, 50))
    means = Clusters(*np.divmod(np.arange(people * photos), photos)).means(leads)
    varies = np.isfinite(means.error)
    low, high = means.interval()
    excludes = (low > 1e-12) | (high < -1e-12)
    assert (excludes == (means.p() < 0.05))[varies].all()


@pytest.mark.parametrize("people", range(3, 11))
@pytest.mark.parametrize("methods", [2, 4])
def test_a_few_opinionated_people_rarely_give_a_false_finding(people, methods):
    design = Design(people, 50, methods)
    outcomes = simulate(design.trials, Tastes(by_person=2), 0, 3000, np.random.default_rng(0))
    assert findings(design, outcomes).any(axis=0).mean() <= 0.06


def test_the_planner_says_when_people_are_too_few_for_any_finding():
    options = "plan", "--images=100", "--methods=4", "--gap=0.5"
    assert "7 participants are too few" in command(*options, "--participants=7").stdout
    assert json.loads(command(*options, "--participants=7", "--json").stdout)["power"] == 0
    assert json.loads(command(*options, "--participants=8", "--json").stdout)["power"] > 0.5


def test_peoples_own_habits_of_position_are_not_a_bias_of_all():
    rng, table = np.random.default_rng(0), pair_votes(12, 40, "a").assign(shown="a|b|c")

    def p(shared_habit):
        habits = rng.normal((shared_habit, 0, 0), size=(12, 3)).repeat(40, axis=0)
        chosen = np.array(list("abc"))[(habits + rng.gumbel(size=habits.shape)).argmax(axis=1)]
        return position_bias(vote_table(table.assign(chosen=chosen)).votes).p

    assert np.mean([p(0) < 0.05 for _ in range(300)]) <= 0.06
    assert p(3) < 0.01


def test_a_fit_that_does_not_converge_says_so(analyse, monkeypatch):
    monkeypatch.setattr(choice, "MAX_STEPS", 1)
    methods = analyse(study(advantage=3))["overall"]["methods"].values()
    assert {(one["strength"], one["why_no_strength"]) for one in methods} == {
        (None, "the fit did not converge")
    }


def test_no_method_is_named_highest_when_they_are_level(analyse):
    result = analyse(pair_votes(8, 8, ["a", "b", "b", "a"] * 16))["overall"]
    assert result["verdict"] == (
        "No method is shown to be ahead: every gap that was tested could be chance."
    )


def test_votes_that_met_unevenly_across_datasets_say_so(analyse):
    table = study(participants=20, images=40, datasets=(20, 20), options_per_trial=2)
    assert not analyse(table)["caveats"]
    lopsided = table[(table["dataset"] == "d0") | ~table["shown"].str.contains("m3")]
    assert "The design is unbalanced" in analyse(lopsided)["overall"]["verdict"]
