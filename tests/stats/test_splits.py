"""Results by group, shape and any other column, and the tests of whether they differ."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.splits import Crowd, rate_of_findings
from tests.helpers import command
from tests.stats import answers


def choices(rates, photos=40, prefix="p", methods=("a", "b"), seed=0, **columns):
    """A person for each rate, who picks the first method that often and else one of the others."""
    rng = np.random.default_rng(seed)
    rows = [
        (f"{prefix}{person}", f"{photo}.jpg", methods[0 if turn < rate * photos else other])
        for person, rate in enumerate(rates)
        for photo, turn, other in zip(
            range(photos),
            rng.permutation(photos),
            rng.integers(1, len(methods), photos),
            strict=True,
        )
    ]
    frame = pd.DataFrame(rows, columns=["participant", "image", "chosen"])
    return frame.assign(shown="|".join(methods), **columns)


def two_groups():
    return pd.concat(
        [
            choices([0.6, 0.65, 0.7, 0.75, 0.8], prefix="e", group="professional"),
            choices([0.25, 0.3, 0.35, 0.4, 0.45, 0.47], prefix="n", seed=1, group="novice"),
        ]
    )


def test_five_professionals_and_six_novices_are_shown_to_differ(analyse):
    analysis = analyse(two_groups())
    split = analysis["splits"]["group"]
    (contrast,) = split["contrasts"]
    assert contrast["significant"]
    assert contrast["leads"] == pytest.approx({"professional": 0.4, "novice": -0.26}, abs=0.01)
    assert [result["participants"] for result in split["results"].values()] == [6, 5]
    assert split["verdict"].startswith("Exploratory")
    verdict = analysis["overall"]["verdict"]
    assert verdict.startswith("No method is shown to be ahead")
    assert "a does better against b for professional than for novice" in verdict
    assert "weighs the groups by their size (novice 6 and professional 5)" in verdict


def test_groups_that_agree_are_not_said_to_differ_though_only_one_has_a_finding(analyse):
    many = choices(np.linspace(0.5, 0.8, 30), prefix="n", group="novice")
    few = choices([0.55, 0.65, 0.75], prefix="e", seed=1, group="expert")
    analysis = analyse(pd.concat([many, few]))
    split = analysis["splits"]["group"]
    assert [each["comparisons"][0]["significant"] for each in split["results"].values()] == [
        False,
        True,
    ]
    assert "no comparison is shown to differ by group" in split["verdict"]
    assert "differs" not in analysis["overall"]["verdict"]


def test_a_contrast_within_people_is_not_drowned_by_their_own_tastes(analyse):
    tastes = np.linspace(0.15, 0.7, 12)
    wide, square = choices(tastes + 0.15, 100), choices(tastes, 100, seed=1)
    by_shape = analyse(pd.concat([wide.assign(aspect="16:9"), square.assign(aspect="1:1")]))
    assert by_shape["splits"]["aspect"]["contrasts"][0]["p"] < 0.001
    assert by_shape["overall"]["images"] == 100
    others = square.assign(participant="other " + square["participant"], group="square")
    by_group = analyse(pd.concat([wide.assign(group="wide"), others]))
    assert by_group["splits"]["group"]["contrasts"][0]["p"] > 0.05


def test_the_contrast_of_many_people_is_welchs_test_of_their_own_rates(analyse):
    first, second = np.arange(10, 90, 1) / 100, np.arange(30, 90, 1) / 100
    table = pd.concat(
        [choices(first, 100, "x", group="x"), choices(second, 100, "y", seed=1, group="y")]
    )
    (contrast,) = analyse(table)["splits"]["group"]["contrasts"]
    welch = stats.ttest_ind(first, second, equal_var=False).pvalue
    assert welch <= contrast["p"] < 2 * welch


def test_two_people_against_two_show_nothing_however_they_vote(analyse):
    table = pd.concat([choices([1, 1], group="x"), choices([0, 0], prefix="q", group="y")])
    assert analyse(table)["splits"]["group"]["contrasts"][0]["p"] == pytest.approx(1 / 3)


def test_any_column_splits_in_any_letter_case_and_people_without_a_value_are_counted(analyse):
    table = two_groups().rename(columns={"group": "Photo Skill"})
    table.loc[table["participant"] == "e0", "Photo Skill"] = "PROFESSIONAL"
    silent = [choices([0.5], prefix=cell).assign(**{"Photo Skill": cell}) for cell in ("", "NA")]
    alone = choices([0.5], prefix="z").assign(**{"Photo Skill": "none"})
    analysis = analyse(pd.concat([table, *silent, alone]), "--by", "photo skill")
    overall = analysis["overall"]
    assert {value: each["participants"] for value, each in overall["by"].items()} == {
        "none": 1,
        "novice": 6,
        "PROFESSIONAL": 5,
    }
    (contrast,) = overall["contrasts"]
    assert (contrast["a"], contrast["b"]) == ("a", "b")
    assert contrast["p"] == contrast["p_adjusted"] < 0.05
    assert overall["participants"] == 14
    assert analysis["datasets"]["all"]["contrasts"] == overall["contrasts"]
    verdict = analysis["splits"]["photo_skill"]["verdict"]
    assert "Not tested, for too few participants or photos: none." in verdict
    assert "Left out, with no answer: 2 participants." in verdict


def test_datasets_can_be_contrasted(analyse):
    flowers, streets = choices([0.8] * 12, dataset="flowers"), choices([0.3] * 12, seed=1)
    streets = streets.assign(dataset="streets", image="s" + streets["image"])
    analysis = analyse(pd.concat([flowers, streets]), "--by", "DATASET")
    assert analysis["overall"]["by"] == {
        name: {key: value for key, value in result.items() if key not in ("by", "contrasts")}
        for name, result in analysis["datasets"].items()
    }
    assert analysis["overall"]["contrasts"][0]["higher"] == "flowers"


def test_values_come_in_the_order_of_their_numbers(analyse):
    parts = [choices([0.5, 0.5], prefix=age, age=age) for age in ("9-17", "65+", "18-64")]
    assert list(analyse(pd.concat(parts), "--by", "age")["overall"]["by"]) == [
        "9-17",
        "18-64",
        "65+",
    ]


def test_a_column_that_is_missing_or_has_too_many_values_is_refused(analyse):
    message = analyse(two_groups(), "--by", "skill", fails=True)
    assert "no column skill" in message
    assert "participant, image, chosen, shown and group" in message
    table = choices([0.5, 0.5], photos=60)
    assert "60 values, and the limit is 50" in analyse(table, "--by", "image", fails=True)
    assert "60 values" in analyse(table.assign(group=table["image"]))["unsplit"]["group"]


def test_a_column_with_one_value_or_none_has_no_test(analyse):
    for cell in ("x", ""):
        analysis = analyse(choices([0.5, 0.6], skill=cell), "--by", "skill")
        assert analysis["overall"]["contrasts"][0]["p"] is None
        assert "No difference by “skill” can be tested" in analysis["splits"]["skill"]["verdict"]


@pytest.mark.parametrize("make", [answers.rankings, answers.ratings, answers.drawings])
def test_every_task_is_split_printed_and_pooled(make, tmp_path):
    for name, lead in (("keen", 3), ("cool", 0)):
        table = make(np.random.default_rng(lead), lead=lead)
        table.assign(participant=name + table["participant"], group=name).to_csv(
            tmp_path / f"{name}.csv", index=False
        )
    paths = sorted(tmp_path.iterdir())
    overall = json.loads(command("analyse", *paths, "--by", "group", "--json").stdout)["overall"]
    contrast = overall["contrasts"][0]
    assert (contrast["significant"], contrast["higher"]) == (True, "keen")
    assert contrast["leads"]["keen"] == pytest.approx(
        overall["by"]["keen"]["comparisons"][0]["difference"]
    )
    printed = command("analyse", *paths).stdout
    assert "m0 does better against m1 for keen than for cool" in printed
    assert f"{overall['by']['cool']['methods']['m2']['mean']:.2f}"[:-1] in printed
    assert "picked" not in printed


def test_tables_of_different_tasks_or_scales_are_not_pooled(tmp_path):
    rng = np.random.default_rng(0)
    rated = answers.ratings(rng)
    tables = {"five": rated, "ten": rated.assign(rating=2 * rated["rating"])}
    for name, table in (tables | {"ranks": answers.rankings(rng)}).items():
        table.to_csv(tmp_path / name, index=False)
    for other, reason in (("ten", "1 to 5 and from 2 to 10"), ("ranks", "tasks (rate and rank)")):
        assert reason in command("analyse", tmp_path / "five", tmp_path / other, fails=True).stderr
    assert (
        "answers themselves"
        in command("analyse", tmp_path / "five", "--by=rating", fails=True).stderr
    )


def test_a_rival_that_joins_does_not_make_the_waves_differ(analyse):
    first = choices(np.linspace(0.7, 0.9, 20), wave=1)
    second = choices(np.linspace(0.7, 0.9, 20), prefix="q", seed=1, wave=2).assign(shown="a|b|c")
    second.loc[np.random.default_rng(0).random(len(second)) < 0.6, "chosen"] = "c"
    split = analyse(pd.concat([first, second]))["splits"]["wave"]
    contrast = split["contrasts"][0]
    assert contrast["leads"]["1"] > 2 * contrast["leads"]["2"]
    assert contrast["p"] > 0.05
    assert "different methods" in split["verdict"]


@pytest.mark.parametrize("groups", [(5, 6), (3, 30)])
def test_groups_of_unequal_variance_are_seldom_said_to_differ(groups):
    crowd = Crowd(groups, by_person=(1.0, 0.3), by_dataset=1.5)
    assert rate_of_findings(crowd, "group", studies=500) <= 0.06
    assert rate_of_findings(replace(crowd, by_group=3), "group", studies=50) > 0.5
