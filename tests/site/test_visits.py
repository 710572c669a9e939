import pytest
from django.test import Client

from studysite.participation.models import Visit, Vote
from tests.site.actors import (
    Participant,
    form_data,
    opened,
    pass_minutes,
    results,
    statuses,
    table,
    work,
)

pytestmark = pytest.mark.usefixtures("photos")


def test_what_is_stored_is_what_was_picked(admin):
    opened(ask_background=True, ask_comments=True, completion_code="DONE1")
    person = Participant().send().send(age="25-34")
    seen = []
    while person.options:
        seen.append("|".join("+".join(methods) for methods in person.methods))
        person.pick("right")
    assert "DONE1" in person.send(comment="=1+1").text
    assert "DONE1" in Participant(client=person.client).text
    votes, (row,) = table(admin), table(admin, "participants.csv").to_dict("records")
    assert (list(votes["shown"]), set(votes["chosen"])) == (seen, {"right"})
    assert list(votes["position"]) == [shown.split("|").index("right") + 1 for shown in seen]
    assert (row["age"], row["comment"], len(row["consent_version"])) == ("25-34", "'=1+1", 12)


def test_looking_and_declining_store_nothing():
    opened(participants=1)
    person = Participant()
    assert "nothing about you was stored" in Participant("/s/test/declined/").text
    assert (Visit.objects.count(), dict(person.client.cookies)) == (0, {})


def test_repeats_of_a_request_change_nothing():
    opened()
    person = Participant()
    consent = form_data(person.response)
    person.begin()
    assert Client().post("/s/test/", consent).url == person.url
    for option in (2, 2, 1):
        Client().post(person.url, {"step": 0, "option": option})
    Client().post(person.url, {"step": 5, "option": 1})
    assert list(Vote.objects.values_list("step", "answer__best")) == [(0, 2)]
    assert (
        Participant(person.url).options
        == Participant(client=person.client).options
        == person.reload().options
    )
    assert Visit.objects.count() == 1


@pytest.mark.parametrize("option", ["0", "4", "x", "", "9" * 30])
def test_a_choice_that_was_not_offered_is_refused(option):
    opened()
    assert Participant().begin().send(option=option).response.status_code == 400
    assert not Vote.objects.exists()


def test_a_vote_takes_a_fixed_number_of_queries(django_assert_num_queries):
    opened()
    person = Participant().begin()
    with django_assert_num_queries(5):  # two of them stand in for BEGIN and COMMIT
        assert (
            Client()
            .post(person.url, {"step": 0, "option": 1}, headers={"Accept": "application/json"})
            .json()["step"]
            == 1
        )


def test_best_and_worst_without_javascript(admin):
    opened(best_and_worst=True)
    person = Participant().begin()
    while person.options:
        assert "worst" in person.pick("right").page.h1.text
        person.pick("source")
    assert set(table(admin)[["chosen", "worst"]].itertuples(index=False, name=None)) == {
        ("right", "source")
    }


def test_an_abandoned_place_is_offered_again_and_the_late_return_is_surplus(admin):
    opened(participants=1, completion_code="PAID")
    slow = Participant().begin().pick("left")
    assert "try again later" in Participant().text
    pass_minutes(60)
    Participant().begin().finish("right")
    assert "all the participants that it needs" in Participant().text
    assert "PAID" in slow.finish("left").text
    votes = table(admin)
    assert statuses(admin) == ["surplus", "completed"]
    assert list(votes["shown"][:8]) == list(votes["shown"][8:])
    assert results(admin)["overall"]["methods"]["right"]["share"] == 1

    admin.post("/studies/test/participants/2/", {"reason": "no"})
    assert statuses(admin) == ["completed", "excluded"]
    assert results(admin)["overall"]["methods"]["left"]["share"] == 1
    admin.post("/studies/test/participants/2/", {"include": ""})
    assert statuses(admin) == ["surplus", "completed"]
    assert Vote.objects.count() == 16


def test_careless_visits_are_flagged_and_those_that_fail_checks_are_replaced(admin):
    opened(participants=1, checks=2, repeats=3, completion_code="PAID")
    careless = Participant().begin()
    while careless.options:
        careless.send(option=1, milliseconds=200)
    assert "PAID" in careless.text
    careful = Participant().begin()
    pass_minutes(1)
    careful.finish("left")
    people = table(admin, "participants.csv")
    assert list(people["flags"]) == ["checks speed position repeats", ""]
    assert list(people["excluded"]) == ["failed attention checks", ""]
    assert (
        results(admin)["overall"]["votes"],
        results(admin)["with_excluded"]["overall"]["votes"],
    ) == (8, 16)


def test_withdrawing_erases_and_frees_the_place(admin):
    opened(participants=1, ask_background=True)
    person = Participant().send().send(age="65+").finish()
    assert "have been erased" in Participant(person.url + "withdraw/").send().text
    Client().post(person.url, {"step": 0, "option": 1})
    assert (Vote.objects.count(), Visit.objects.get().answers, statuses(admin)) == (
        0,
        {},
        ["erased"],
    )
    Participant().begin().finish()
    admin.post("/studies/test/participants/2/", {"erase": ""})
    assert b"p002 was erased by a researcher" in admin.get("/studies/test/").content
    assert not Vote.objects.exists()


def test_a_small_window_can_be_enlarged_and_only_giving_up_screens_out():
    opened(min_window_width=800, screened_out_code="SMALL")
    person = Participant().send(width=400, height=800)
    assert ("enlarge" in person.text, "SMALL" in person.text) == (True, False)
    assert "SMALL" in Participant().follow("I can't make it larger").text
    assert not Visit.objects.exists()
    assert person.send(width=900, height=500).send().options


def test_markdown_and_the_contact_stay_text():
    opened(
        instructions="**Hi** <script>x</script> ![a](https://example.org/a.png) [b](javascript:x)",
        contact="Ada <ada@example.org>",
    )
    person = Participant()
    assert "Ada <ada@example.org>" in person.text
    page = person.send().page.main
    assert (page.strong.text, page.select("script, img, [href^=javascript]")) == ("Hi", [])
    assert "Ada <ada@example.org>" in person.send().finish().text


def test_new_visits_from_one_address_are_limited(settings):
    opened()
    settings.NEW_VISITS_AN_HOUR = 2
    assert [Participant().send().response.status_code for _ in range(3)] == [200, 200, 429]


def test_a_planned_look_stops_a_clear_study(admin):
    opened(methods=["left", "right"], participants=10, looks=[4, 8], primary="left")
    late = Participant().begin()
    for number in range(8):
        person = Participant().begin()
        for _ in range(number % 2):
            person.pick("right")
        assert results(admin)["rules"]["held"]
        person.finish("left")
        work()
    late.finish("right")
    found = results(admin)
    assert (
        found["overall"]["participants"],
        found["overall"]["comparisons"][0]["significant"],
    ) == (8, True)
    assert found["rules"]["level"] == pytest.approx(0.0265, abs=1e-4)
    assert statuses(admin)[0] == "surplus"
    assert "all the participants" in Participant().text
