"""A new task needs only its own class."""

import pytest

from studysite import trials
from studysite.trials.best import Best
from tests.helpers import command, rows_of
from tests.site.actors import Participant, opened, results

pytestmark = [pytest.mark.usefixtures("photos"), pytest.mark.one_machine]


class Favourite(Best):
    question = "Which is your favourite?"
    detail_columns = ("position", "favourite")

    def cells(self, shown, answer):
        options, chosen, worst, position = super().cells(shown, answer)
        return options, chosen, worst, position, chosen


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
