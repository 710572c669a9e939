"""Only a participant's own undo changes an answer, and nothing after the close changes a result."""

import random

import pytest
from django.test import Client

from studysite.participation import ballots
from studysite.participation.closing import close_study
from studysite.participation.models import UncountedAnswer, Vote
from tests.helpers import command
from tests.site.actors import (
    Participant,
    add_boxes,
    content,
    opened,
    results,
    statuses,
    table,
    text,
)

pytestmark = pytest.mark.usefixtures("photos")


def send(person, **fields):
    return Client().post(person.url, fields, headers={"Accept": "application/json"}).json()


def test_the_last_answer_can_be_taken_back_once_and_stays_on_record(admin):
    opened()
    person = Participant().begin()
    assert person.page.select_one("#undo").has_attr("disabled")
    second = person.pick("left").options
    person.pick("left")
    assert results(admin)["overall"]["methods"]["left"]["wins"] == 2
    assert person.undo().options == second
    assert person.page.select_one("#undo").has_attr("disabled")
    assert send(person, step=0, undos=1, undo="")["step"] == 1
    person.pick("right")
    assert results(admin)["overall"]["methods"]["left"]["wins"] == 1
    person.finish("right")
    assert send(person, step=7, undos=1, undo="")["step"] == 8
    assert list(table(admin)["chosen"]) == ["left"] + ["right"] * 7
    (record,) = table(admin, "uncounted.csv").to_dict("records")
    assert (record["step"], record["chosen"], record["after_close"]) == (1, "left", False)
    assert record["undone"] >= record["time"]
    assert list(table(admin, "participants.csv")["undos"]) == [1]


@pytest.mark.parametrize("seed", range(3))
def test_replaying_any_earlier_vote_or_undo_changes_nothing(photos, seed):
    """Two of the photos are ties, which are stored with the vote before them."""
    add_boxes(
        "same", {f"{n}.jpg": "0,0,360,360" if n < 2 else "9,9,99,99" for n in range(8)}, photos
    )
    opened(methods=["left", "same"], seed=seed)
    person, rng = Participant().begin(), random.Random(seed)
    at = send(person, step=99, option=1)
    sent, meant, taken_back = [], {}, []
    while at["step"] < 8:
        if at["can_undo"] and rng.random() < 0.5:
            taken_back.append(meant.popitem())
            sent.append({"step": taken_back[-1][0], "undos": at["undos"], "undo": ""})
        else:
            meant[at["step"]] = rng.randint(1, 2)
            sent.append({"step": at["step"], "undos": at["undos"], "option": meant[at["step"]]})
        at = send(person, **sent[-1])
        assert all(send(person, **replay) == at for replay in rng.sample(sent, len(sent)))
    assert dict(Vote.objects.filter(kind="vote").values_list("step", "answer__best")) == meant
    assert sorted(Vote.objects.values_list("step", flat=True)) == list(range(8))
    assert (
        list(UncountedAnswer.objects.order_by("pk").values_list("step", "answer__best"))
        == taken_back
    )
    assert (len(meant), bool(taken_back)) == (6, True)


def test_a_trial_whose_options_merged_to_two_still_asks_for_the_worst(admin):
    opened(methods=["left", "twin", "right"], best_and_worst=True)
    person = Participant().begin()
    assert len(person.options) == 2
    assert "worst" in person.pick("right").page.h1.text
    assert "best" in person.follow("Undo").page.h1.text
    person.pick("left").pick("right")
    assert table(admin)[["chosen", "worst"]].to_numpy().tolist() == [["left+twin", "right"]]


def published(admin):
    names = ("results.json", "votes.csv", "shares.csv", "comparisons.csv")
    gallery = text(admin.get("/studies/test/photos/"))
    return [gallery, *(content(admin.get(f"/api/studies/test/{name}")) for name in names)]


def test_closing_lets_those_under_way_finish_and_be_paid_without_changing_a_result(admin):
    opened(participants=5, checks=1, completion_code="PAID")
    first, second, third = (Participant().begin().pick() for _ in range(3))
    admin.post("/studies/test/act/", {"action": "pause"})
    assert "paused" in Participant().text
    first.finish("left")
    assert "2 participants are under way" in admin.get("/studies/test/").text
    closed = admin.post("/studies/test/act/", {"action": "close"}, follow=True)
    assert "2 participants under way can finish and be paid" in text(closed)
    at_the_close = published(admin)

    second.undo().pick("left").undo()
    while second.options:
        second.pick("ruined-1", "right")
    assert "PAID" in second.text
    assert "has ended" in Participant().text
    assert published(admin) == at_the_close
    late = table(admin, "uncounted.csv")
    assert (list(late["step"]), set(late["after_close"])) == ([1, *range(1, 9)], {True})

    assert "stopped 1 participant under way" in command("close_study", "test", "--stop").stderr
    assert "has stopped this study" in third.pick().text
    assert "PAID" in second.reload().text
    assert published(admin) == at_the_close
    admin.post("/studies/test/participants/2/", {"reason": "late"})
    admin.post("/studies/test/participants/2/", {"include": ""})
    assert statuses(admin) == ["completed", "finished after the close", "did not finish"]
    assert results(admin)["overall"]["participants"] == 1


@pytest.mark.parametrize("stop", [False, True])
def test_a_last_vote_that_is_in_flight_at_the_close_changes_no_result(admin, monkeypatch, stop):
    study = opened(participants=2)
    Participant().begin().finish()
    person = Participant().begin()
    for _ in range(7):
        person.pick()
    at_the_close, read = [], ballots._row

    def closing_meanwhile(*arguments):
        if not at_the_close:
            close_study(study, stop=stop)
            at_the_close.extend(published(admin))
        return read(*arguments)

    monkeypatch.setattr(ballots, "_row", closing_meanwhile)
    assert send(person, step=7, option=1)["ended"] == stop
    assert published(admin) == at_the_close
    assert UncountedAnswer.objects.count() == (0 if stop else 1)
