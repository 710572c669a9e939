"""People take turns at one browser, and none of them reaches another's visit."""

import pytest
from django.test import Client

from studysite.participation.models import Visit, Vote
from tests.site.actors import Participant, form_data, opened, statuses

pytestmark = [pytest.mark.usefixtures("photos"), pytest.mark.one_machine]


def seated(client=None):
    """Someone who has agreed and started, with the code that they were shown."""
    person = Participant(client=client).send()
    person.code = person.page.select_one("#resume-code").text
    return person.send()


def is_locked_out(person):
    """Whether every request that the browser could still send for this visit is refused."""
    before = list(Vote.objects.values()), list(Visit.objects.values())
    visit = Visit.objects.get(token=person.url.split("/")[3])
    pages = [
        person.client.get(person.url),
        person.client.post(person.url, {"step": visit.step, "option": 1}),
        person.client.post(person.url, {"step": visit.step - 1, "undos": 0, "undo": ""}),
        person.client.post(person.url, {"comment": "mine"}),
        person.client.get(person.url + "withdraw/"),
        person.client.post(person.url + "withdraw/"),
    ]
    script = person.client.post(
        person.url, {"step": visit.step, "option": 1}, headers={"Accept": "application/json"}
    )
    return (
        {page.status_code for page in pages} == {403}
        and script.json()["ended"]
        and before == (list(Vote.objects.values()), list(Visit.objects.values()))
    )


def test_the_next_person_is_not_offered_an_unfinished_visit(admin):
    opened(recruitment="lab")
    first = seated().pick().pick()
    door = Participant(client=first.client)
    assert first.url not in str(door.page)
    assert is_locked_out(first)
    second = door.begin().pick()
    assert is_locked_out(first)
    assert second.url != first.url
    assert [visit.votes.count() for visit in Visit.objects.order_by("number")] == [2, 1]


@pytest.mark.parametrize("door", ["/s/test/", "/s/test/declined/", "/s/other/"])
def test_going_back_after_a_handover_cannot_withdraw_the_last_person(door):
    opened(recruitment="lab")
    opened(slug="other", recruitment="lab")
    first = seated().finish()
    assert first.page.form["action"] == "/s/test/"
    Participant(door, first.client)
    assert is_locked_out(first)


def test_a_stale_consent_page_never_leads_into_a_visit_that_has_begun():
    opened(recruitment="lab")
    older_tab = Participant()
    first = Participant(client=older_tab.client)
    their_consent = form_data(first.response)
    first.begin().pick()
    assert older_tab.begin().url != first.url
    assert is_locked_out(first)
    again = first.client.post("/s/test/", their_consent, follow=True)
    assert (again.redirect_chain, Visit.objects.count()) == ([("/s/test/", 303)], 2)


def test_going_back_from_the_instructions_takes_no_second_place():
    opened(recruitment="lab", participants=1)
    first = Participant().send()
    void = first.page.select_one("#resume-code").text
    Participant(client=first.client)
    again = Participant(client=first.client)
    consent = form_data(again.response)
    assert again.send().url == first.client.post("/s/test/", consent).url
    assert again.send().finish().page.h1.text == "Thank you"
    assert Visit.objects.count() == 1
    assert "No visit has that code" in Participant("/s/test/resume/").send(code=void).text


@pytest.mark.parametrize("meanwhile", ["nothing", "exclusion", "pause", "close"])
def test_someone_who_left_at_the_instructions_passes_nothing_on(admin, meanwhile):
    opened(recruitment="lab")
    first = Participant().send()
    if meanwhile == "exclusion":
        admin.post("/studies/test/participants/1/", {"reason": "left"})
    admin.post("/studies/test/act/", {"action": meanwhile})
    second = Participant(client=first.client)
    assert is_locked_out(first)
    if meanwhile in ("pause", "close"):
        assert "I agree" not in second.text
    else:
        second.begin().finish()
        assert statuses(admin) == ["excluded"] * (meanwhile == "exclusion") + ["completed"]


@pytest.mark.parametrize("action", ["resume", "pause", "close"])
def test_with_all_places_held_a_code_still_resumes(admin, action):
    opened(recruitment="lab", participants=1)
    first = seated().pick()
    admin.post("/studies/test/act/", {"action": action})
    assert first.code in admin.get("/studies/test/participants/").text
    door = Participant().follow("with your code")
    assert "No visit has that code" in door.send(code="1-BBBBB").text
    door.send(code=f" {first.code.lower().replace('-', ' ')} ")
    assert (door.url, door.options) == (first.url, first.options)
    assert is_locked_out(first)  # it has moved to another computer
    assert "Next participant" in door.finish().text


def test_codes_cannot_be_guessed_at_length():
    opened(recruitment="lab")
    code, guesser = seated().code, Client()
    for _ in range(61):
        guesser.post("/s/test/resume/", {"code": "1-BBBBB"})
    assert guesser.post("/s/test/resume/", {"code": code}).status_code == 429


def test_there_is_a_way_on_after_withdrawing_or_declining(admin):
    opened(recruitment="lab", participants=1)
    person = seated().pick().follow("Withdraw").send()
    for _ in ("withdrew", "declined"):
        assert person.page.form.button.text == "Next participant"
        person = Participant(person.page.form["action"], person.client).follow("I don't want")
    seated(person.client).finish()
    assert statuses(admin) == ["erased", "completed"]
