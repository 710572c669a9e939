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
    assert "weighs the groups by their choices (novice 240 and professional 200)" in verdict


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
    assert "60 values" in analyse(table.assign(aspect=table["image"]))["unsplit"]["aspect"]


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
    before, after = (each["comparisons"][0] for each in split["results"].values())
    assert before["difference"] > 2 * after["difference"]
    assert contrast["p"] > 0.05


def test_ranks_among_other_rivals_differ_only_if_their_wins_differ_the_same_way(analyse):
    first = choices([0.8] * 20, wave=1)
    first["ranking"] = first.pop("chosen").map({"a": "a|b", "b": "b|a"})
    for rate, differs in ((0.8, False), (0.7, False), (0.4, True)):
        second = choices([rate] * 20, prefix="q", seed=1, wave=2).assign(shown="a|b|c")
        second["ranking"] = second.pop("chosen").map({"a": "a|c|b", "b": "b|c|a"})
        split = analyse(pd.concat([first, second]))["splits"]["wave"]
        contrast = split["contrasts"][0]
        shown = {
            wave: each["comparisons"][0]["difference"] for wave, each in split["results"].items()
        }
        assert contrast["leads"] == pytest.approx(shown)
        assert contrast["significant"] == differs
        assert "different methods" in split["verdict"]


@pytest.mark.parametrize("cells", [("a|b", "(none)"), ("a+b", "a+b")])
def test_trials_without_a_win_do_not_move_a_contrast(analyse, cells):
    free, square = choices([0.7] * 20, aspect="free"), choices([0.8] * 20, seed=1, aspect="1:1")
    idle = choices([0.5] * 20, aspect="1:1").assign(shown=cells[0], chosen=cells[1])
    idle["image"] = "other " + idle["image"]
    plain, diluted = (
        analyse(pd.concat([free, square, *more]))["splits"]["aspect"]["contrasts"][0]
        for more in ([], [idle])
    )
    assert diluted["leads"] == pytest.approx({"free": 0.4, "1:1": 0.6})
    assert diluted["higher"] == "1:1"
    assert diluted["p"] == pytest.approx(plain["p"])


def test_a_contrast_of_best_and_worst_counts_both_wins_of_a_trial(analyse):
    table = pd.concat(
        choices([0.6] * 8, prefix=name, methods="abc", group=name).assign(worst=worst)
        for name, worst in (("x", "b"), ("y", "c"))
    )
    table.loc[table["chosen"] == table["worst"], "worst"] = "a"
    split = analyse(table)["splits"]["group"]
    for group, result in split["results"].items():
        for pair, contrast in zip(result["comparisons"], split["contrasts"], strict=True):
            assert contrast["leads"][group] == pytest.approx(2 * pair["preference"] - 1)


def test_a_value_whose_ratings_are_unpaired_has_no_contrast(analyse):
    table = answers.ratings(np.random.default_rng(0), people=24, methods=2, merged=0)
    person, photo = (table[name].str[1:].astype(int) for name in ("participant", "image"))
    table["group"] = np.where(person < 16, "both", "one")
    is_rated = (person < 16) | (photo < 2) | ((person % 2 == 0) == (table["method"] == "m0"))
    (contrast,) = analyse(table[is_rated])["splits"]["group"]["contrasts"]
    assert (list(contrast["leads"]), contrast["p"]) == (["both"], None)


def test_numbers_that_start_again_are_refused_in_groups_and_remarked_on_in_waves(analyse):
    table = pd.concat([choices([0.5] * 3, 4, group="x"), choices([0.5] * 2, 4, group="y")])
    message = analyse(table, fails=True)
    assert "row 14: participant is 'p0'" in message
    assert "numbers start again in each group" in message
    overall = analyse(table.rename(columns={"group": "wave"}))["overall"]
    assert "taken to be one person (2 of 3 participants)" in overall["verdict"]


def test_groups_that_differ_only_in_how_often_they_have_no_preference_are_seldom_said_to():
    crowd = Crowd((30, 30), lead=1.4, undecided=(0, 0.5))
    assert rate_of_findings(crowd, "group", studies=200) <= 0.08


@pytest.mark.parametrize("groups", [(5, 6), (3, 30)])
def test_groups_of_unequal_variance_are_seldom_said_to_differ(groups):
    crowd = Crowd(groups, by_person=(1.0, 0.3), by_dataset=1.5)
    assert rate_of_findings(crowd, "group", studies=500) <= 0.06
    assert rate_of_findings(replace(crowd, by_group=3), "group", studies=50) > 0.5
