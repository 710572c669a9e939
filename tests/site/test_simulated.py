"""Simulated participants take every kind of study as attentive people would."""

import pytest

from studysite.participation.simulated import simulate_crowd
from studysite.studies.models import Study
from tests.helpers import command
from tests.site.actors import opened, results, statuses, table

pytestmark = [pytest.mark.usefixtures("photos"), pytest.mark.one_machine]

TASKS = [
    {"no_preference": True},
    {"task": "rank"},
    {"task": "rate"},
    {"task": "rate", "one_at_a_time": True},
    {"task": "draw"},
]


@pytest.mark.parametrize("task", TASKS, ids=str)
def test_they_fill_each_group_at_each_shape_and_pass_its_checks(admin, task):
    design = {"aspects": ["free", "1:1"], "groups": {"expert": 1, "novice": 2}}
    opened(methods=["center", "source"], checks=2, photos_per_visit=8, **design, **task)
    Study.objects.update(simulated=True)
    simulate_crowd(Study.objects.get())
    assert statuses(admin) == ["completed"] * 3
    assert set(table(admin)["simulated"]) == {True}
    splits = results(admin)["splits"]
    assert {column: list(split["results"]) for column, split in splits.items()} == {
        "aspect": ["free", "1:1"],
        "group": ["expert", "novice"],
    }


@pytest.mark.usefixtures("no_reports")
def test_a_study_file_is_rehearsed_in_a_twin_that_leaves_its_slug_free(admin, tmp_path):
    file = tmp_path / "mine.toml"
    file.write_text('methods = ["left", "right"]')
    assert "how many people" in command("create_study", file, "--simulate", fails=True).stderr
    file.write_text('methods = ["left", "right"]\nparticipants = 2')
    command("create_study", file, "--simulate")
    command("extend_study", "mine-simulated", "--participants=1", "--method=source")
    assert [study.slug for study in Study.objects.all()] == ["mine-simulated"]
    votes = table(admin, slug="mine-simulated")
    assert set(votes["simulated"]) == {True}
    assert votes.groupby("wave")["participant"].nunique().to_dict() == {1: 2, 2: 1}
