"""A new task needs only its own class."""

import pytest
from django.core.exceptions import ImproperlyConfigured

from studysite import trials
from studysite.stats import measures
from studysite.trials.best import Best
from tests.helpers import command, rows_of
from tests.site.actors import Participant, opened, results

pytestmark = [pytest.mark.usefixtures("photos"), pytest.mark.one_machine]


class Favourite(Best):
    question = "Which is your favourite?"
    columns = ("shown", "favourite")

    def cells(self, shown, answer):
        options, chosen, _, position = super().cells(shown, answer)
        return options, chosen, position

    def table(self, answers):
        return super().table(answers.rename(columns={"favourite": "chosen"}))


def test_a_task_with_columns_of_its_own_is_asked_analysed_and_exported(
    admin, monkeypatch, tmp_path
):
    monkeypatch.setattr(trials, "TASKS", (Favourite,))
    opened()
    person = Participant().begin()
    assert "Which is your favourite?" in person.text
    person.finish("right")
    assert results(admin)["overall"]["methods"]["right"]["picks"]["best"] == 1
    command("export", "test", "--out", tmp_path)
    votes = rows_of((tmp_path / "votes.csv").read_text())
    assert [vote["favourite"] for vote in votes] == ["right"] * 8


def test_answers_are_never_scored_by_another_measure_than_their_tasks(admin, monkeypatch):
    monkeypatch.setattr(Best, "measure", measures.BEST_AND_WORST)
    opened()
    Participant().begin().finish()
    with pytest.raises(ImproperlyConfigured, match="must fit its measure"):
        results(admin)
