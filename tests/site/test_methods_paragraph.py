"""An export's methods paragraph, codebook and numbers, for each kind of study."""

import json

import pytest

from studysite.participation.simulated import simulate_crowd
from studysite.results.exports import export_files
from studysite.studies.models import Study
from tests.helpers import command
from tests.site.actors import Participant, opened, results, table
from tests.site.test_waves import extend

pytestmark = [pytest.mark.one_machine, pytest.mark.usefixtures("photos", "no_reports")]


def simulated(**settings):
    study = opened(**{"participants": 3} | settings)
    Study.objects.update(simulated=True)
    study.refresh_from_db()
    simulate_crowd(study)


def exported_methods(admin, folder):
    """The paragraph, once `analyse` agrees with the site and the codebook has every column."""
    for name, parts in export_files(Study.objects.get()):
        (folder / name).write_bytes(b"".join(parts))
        if name == "codebook.md":
            break  # the figures that follow would take most of the time
    analysis = results(admin)
    assert json.loads(command("analyse", folder, "--json").stdout) == analysis
    for column in set(table(admin).columns) - set(analysis["rules"]["by"]):
        assert f"`{column}`" in (folder / "codebook.md").read_text()
    return (folder / "methods.md").read_text()


@pytest.mark.parametrize(
    ("design", "said", "unsaid"),
    [
        (
            {"no_preference": True, "show_original": False, "question": "Which keeps more?"},
            ["without the original", "or for no preference", "heading was “Which keeps more?”"],
            ["the original and", "shape", "wave", "group"],
        ),
        (
            {"task": "rank", "groups": {"novice": 2, "expert": 2}, "participants": 4},
            ["(novice 2 and expert 2)", "32 rankings", "Plackett-Luce", "split by group"],
            ["choices", "win rate"],
        ),
        (
            {"task": "rate", "scale": ["Bad", "Good"], "one_at_a_time": True},
            ["one option at a time", "(“Bad”, “Good”)", "72 ratings", "mean rating"],
            ["tie"],
        ),
        (
            {"task": "draw", "aspects": ["free", "1:1"], "methods": ["center"]},
            ["on 8 photos", "photo alone", "more than once", "48 drawn crops", "never look at"],
            ["compared by", "tie", "Holm", "equal area"],
        ),
    ],
)
def test_the_paragraph_says_what_was_done_and_no_more(admin, tmp_path, design, said, unsaid):
    simulated(**design)
    methods = exported_methods(admin, tmp_path).split("## Instructions")[0]
    assert [fact for fact in said if fact not in methods] == []
    assert [word for word in unsaid if f" {word}" in methods] == []


def test_the_paragraph_tells_of_questions_and_of_who_was_screened_out(admin, tmp_path):
    asked = {"name": "sight", "text": "Do you see colour?", "choices": ["Yes", "Partly", "No"]}
    opened(participants=2, questions=[asked | {"screen_out": ["No"]}])
    for answer in ("No", "Yes", "Partly"):
        person = Participant().send().send(**{"answer-sight": answer})
        if answer != "No":
            person.send().finish()
    methods = exported_methods(admin, tmp_path)
    assert "Whoever answered “No” to “Do you see colour?” was screened out." in methods
    assert "1 screened out by an answer" in methods
    assert list(results(admin)["splits"]["sight"]["results"]) == ["Yes", "Partly"]


@pytest.mark.parametrize("has_looked", [False, True])
def test_the_paragraph_tells_of_each_wave(admin, tmp_path, has_looked):
    simulated()
    if has_looked:
        verdict = results(admin)["overall"]["verdict"]
    extend("--participants", 2, "--method", "twin")
    study = Study.objects.get()
    simulate_crowd(study)
    methods = exported_methods(admin, tmp_path)
    assert "on 8 photos from nature (4) and street (4)" in methods
    assert methods.count("Wave 2 opened") == 1
    when = "after a" if has_looked else "before any"
    assert f"Wave 2 opened on {study.waves.last().opened:%Y-%m-%d}, {when} test" in methods
    assert "we analysed 2 of its participants" in methods
    assert ("the primary tests pool them all" in methods) != has_looked
    if has_looked:
        assert verdict.removeprefix("Simulated votes.") in methods
        assert "The planned comparisons of twin were a new primary family" in methods
