"""What exports with waves and questions say, alone and pooled."""

import json

import numpy as np
import pandas as pd
import pytest

from tests.helpers import command
from tests.stats import answers
from tests.stats.test_splits import choices, two_groups


@pytest.fixture
def export(tmp_path):
    def write(votes, slug="study", methods="ab", format=3, **rules):
        folder = tmp_path / slug
        folder.mkdir()
        votes.to_csv(folder / "votes.csv", index=False)
        added = [name for wave in rules.get("waves", []) for name in wave["added"]]
        design = {
            "format": format,
            "opened": slug,
            "settings": {"slug": slug, "methods": list(methods)},
            "rules": {"titles": {name: name.upper() for name in [*methods, *added]}, **rules},
            "methods": {},
            "photos": [],
        }
        (folder / "design.json").write_text(json.dumps(design, sort_keys=True))
        return folder

    return write


def analysed(*arguments):
    return json.loads(command("analyse", *arguments, "--json").stdout)


def waves(follows_a_look, added=()):
    return [
        {"number": 1, "added": ["a", "b"], "level": 0.04},
        {"number": 2, "added": list(added), "follows_a_look": follows_a_look},
    ]


def first_wave():
    return choices(np.linspace(0.35, 0.7, 12), wave=1)


def both_waves(methods=("a", "b")):
    second = choices(np.linspace(0.6, 0.9, 20), prefix="q", methods=methods, seed=1, wave=2)
    return pd.concat([first_wave(), second])


def primary(result):
    return [pair["a"] + pair["b"] for pair in result["comparisons"] if pair["primary"]]


def test_waves_that_no_look_separates_are_tested_as_one(export):
    analysis = analysed(export(both_waves("abc"), waves=waves(False, "c")))
    assert analysis["overall"]["verdict"].startswith("A is preferred to every other method.")
    assert primary(analysis["overall"]) == ["ab", "ac", "bc"]
    assert [pair["participants"] for pair in analysis["overall"]["comparisons"]] == [32, 20, 20]
    assert not any(map(primary, analysis["splits"]["wave"]["results"].values()))


def test_after_a_look_the_first_verdict_stands_and_the_pooled_one_is_exploratory(export):
    before = analysed(export(first_wave(), "before", level=0.04))["overall"]
    analysis = analysed(export(both_waves(), waves=waves(True)))
    first, second = analysis["stages"]
    assert first["result"] == before == analysis["splits"]["wave"]["results"]["1"]
    assert primary(second["result"]) == primary(analysis["overall"]) == []
    verdict = analysis["overall"]["verdict"]
    assert verdict.startswith(f"Wave 1 (primary): {before['verdict']}")
    assert "All waves pooled (exploratory): A is preferred to B." in verdict


def test_an_added_methods_comparisons_are_a_family_of_their_own(export):
    analysis = analysed(export(both_waves("abc"), waves=waves(True, "c"), primary="a"))
    first, second = (stage["result"] for stage in analysis["stages"])
    assert (primary(first), primary(second), primary(analysis["overall"])) == (
        ["ab"],
        ["ac"],
        ["ac"],
    )
    added = second["comparisons"][1]
    assert added["p_adjusted"] == added["p"]
    assert added == analysis["overall"]["comparisons"][1]
    verdict = analysis["overall"]["verdict"]
    assert "Wave 1 (primary, of A and B): No method is shown to be ahead" in verdict
    assert "Wave 2 (primary for C, newly added): A is preferred to C." in verdict


def test_the_first_verdict_stays_while_the_new_waves_tests_are_held(export):
    votes = pd.concat([two_groups().assign(wave=1), choices([0.9] * 12, group="novice", wave=2)])
    analysis = analysed(export(votes, waves=waves(True), held=True))
    verdict = analysis["overall"]["verdict"]
    assert "Wave 1 (primary): No method is shown to be ahead" in verdict
    assert verdict.count("differs by group") == 1
    assert "No further verdict yet" in verdict
    first = analysis["stages"].pop(0)["result"]
    assert analysis["splits"]["wave"]["results"].pop("1") == first
    assert first["comparisons"][0]["p"] is not None
    held = [analysis["overall"], analysis["stages"][0]["result"]]
    for split in analysis["splits"].values():
        held += split["results"].values()
        assert [contrast["p"] for contrast in split["contrasts"]] == [None]
    assert {pair["p"] for result in held for pair in result["comparisons"]} == {None}


def test_a_wave_that_nobody_has_entered_leaves_the_first_verdict(export):
    folder = export(first_wave(), waves=waves(True, "c"), held=True)
    assert "No method is shown to be ahead" in command("analyse", folder).stdout


def test_a_plain_table_has_primary_tests_only_with_one_wave(export, tmp_path):
    one, two, renamed = (tmp_path / f"{name}.csv" for name in ("one", "two", "renamed"))
    first_wave().to_csv(one, index=False)
    both_waves().to_csv(two, index=False)
    both_waves().rename(columns={"wave": "round"}).to_csv(renamed, index=False)
    for arguments in ([two], [two, "--primary=a"], [two, export(first_wave())]):
        overall = analysed(*arguments)["overall"]
        assert overall["verdict"].startswith("Exploratory") and not primary(overall)
        assert "does not say whether tests were seen" in command("analyse", *arguments).stdout
    for arguments in ([one], [renamed, "--by=round"]):
        assert primary(analysed(*arguments)["overall"]) == ["ab"]


def test_pooled_studies_keep_their_waves_apart_and_a_look_makes_the_pool_exploratory(export):
    folders = [
        export(both_waves(), "rome", waves=waves(True)),
        export(both_waves(), "oslo", waves=waves(False)),
        export(first_wave().drop(columns="wave"), "old", format=2),
    ]
    analysis = analysed(*folders, "--by", "study")
    assert list(analysis["splits"]["wave"]["results"]) == [
        "old",
        "oslo, wave 1",
        "oslo, wave 2",
        "rome, wave 1",
        "rome, wave 2",
    ]
    assert list(analysis["overall"]["by"]) == ["old", "oslo", "rome"]
    assert analysis["overall"]["verdict"].startswith("Exploratory")
    assert any("because rome had a further wave" in caveat for caveat in analysis["caveats"])


def test_an_exports_questions_are_split_in_its_own_words_and_order(export):
    votes = two_groups().rename(columns={"group": "skill"})
    words = {"column_titles": {"skill": "How good are you?"}}
    order = {"column_values": {"skill": ["professional", "novice"]}}
    split = analysed(export(votes, by=["skill"], **words, **order))["splits"]["skill"]
    assert split["title"] == "How good are you?"
    assert list(split["results"]) == ["professional", "novice"]


def test_many_questions_are_split_only_as_far_as_the_limit_and_the_rest_on_request(export):
    votes = choices([0.5] * 10, photos=4, methods="abcdefg")
    answers = {f"q{number}": votes["participant"] for number in range(3)}
    folder = export(votes.assign(**answers), methods="abcdefg", by=list(answers))
    analysis = analysed(folder)
    assert list(analysis["splits"]) == ["q0", "q1"]
    assert "--by q2" in analysis["unsplit"]["q2"]
    assert len(analysed(folder, "--by", "q2")["overall"]["by"]) == 10


def test_an_old_export_is_split_by_a_column_of_its_participants(export):
    votes = two_groups()
    folder = export(votes.drop(columns="group"), format=2)
    people = votes[["participant", "group"]].drop_duplicates()
    people.rename(columns={"group": "experience"}).to_csv(folder / "participants.csv", index=False)
    assert analysed(folder, "--by", "experience")["overall"]["contrasts"][0]["significant"]
    assert "experience" in command("analyse", folder, "--by", "skill", fails=True).stderr


def test_exports_with_different_scales_are_not_pooled(export):
    rated = answers.ratings(np.random.default_rng(0), methods=2, merged=0)
    rated["rating"] = rated["rating"].clip(upper=3)
    scales = {"x": ["Bad", "Fair", "Good"], "y": ["bad", "fair", "good"], "z": list("12345")}
    x, y, z = (export(rated, slug, ["m0", "m1"], scale=scale) for slug, scale in scales.items())
    assert analysed(x, y)["overall"]["scale"][2] == {"value": 3, "label": "Good"}
    assert "different scales" in command("analyse", x, z, fails=True).stderr


@pytest.mark.parametrize(
    "make", [answers.choices, answers.rankings, answers.ratings, answers.drawings]
)
def test_people_agree_with_those_of_other_waves(analyse, make):
    table = make(np.random.default_rng(0), people=2)
    together = analyse(table)["overall"]
    apart = analyse(table.assign(wave=table["participant"]))["overall"]
    for key in ("agreement", "yardsticks"):
        assert apart[key] == together[key]
    assert (apart["agreement"] or {}).get("alpha") or apart["yardsticks"]["people"]["mean"]
