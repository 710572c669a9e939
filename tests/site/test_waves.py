"""A further wave: the same link, photos and boxes, with new people and perhaps a new method."""

import pytest
from click.testing import CliRunner

from studysite.commands.cli import main
from studysite.participation.closing import close_study
from studysite.participation.exclusions import set_exclusion
from studysite.participation.models import Visit
from studysite.stats.estimation.caveats import LATE_CHANGE
from studysite.studies.models import Arm, Stimulus, Study
from studysite.upkeep.studies import study_deletion
from studysite.work import waiting
from tests.site.actors import (
    Participant,
    add_boxes,
    form_data,
    opened,
    results,
    statuses,
    submit,
    table,
    text,
    work,
)

pytestmark = pytest.mark.usefixtures("photos", "no_reports")


def extend(*arguments):
    return CliRunner().invoke(main, ["extend_study", "test", *map(str, arguments)])


def full(owner=None, **settings):
    study = opened(owner, **{"participants": 2} | settings)
    return study, [Participant().begin().finish("left") for _ in range(2)]


def test_a_wave_has_new_people_and_options_of_its_own_and_changes_no_earlier_vote(admin):
    _, (first, _) = full(checks=1)
    before = table(admin)
    outcome = extend("--participants", 1, "--method", "twin")
    assert outcome.stdout.endswith("/s/test/\n")
    assert "have been saved" in Participant(client=first.client).text
    Participant().begin().finish("left")
    assert "all the participants" in Participant().text
    votes = table(admin)
    assert votes[votes["wave"] == 1].drop(columns="wave").equals(before)
    later = votes[(votes["wave"] == 2) & (votes["kind"] == "vote")]
    assert set(later["chosen"]) == {"left+twin"}
    assert set(later["image"]) == set(before[before["kind"] == "vote"]["image"])
    files = [option["file"] for one in Stimulus.objects.all() for option in one.options]
    assert len(files) == len(set(files))
    trials = {
        (pair["a"], pair["b"]): pair["trials"] for pair in results(admin)["overall"]["comparisons"]
    }
    assert (trials["left", "right"], trials["right", "twin"]) == (24, 8)
    assert "3 of 3" in text(admin.get("/studies/test/"))


@pytest.mark.one_machine
@pytest.mark.parametrize(
    "seen", [None, "/studies/test/results/", "/api/studies/test/comparisons.csv"]
)
def test_a_wave_knows_whether_tests_had_been_seen(admin, seen):
    opened(participants=2)
    Participant().begin().finish()
    results(admin)  # while they are held back
    Participant().begin().finish()
    admin.get(seen or "/studies/test/").getvalue()
    said = extend("--participants", 1).stderr
    assert ("that verdict stands" if seen else "primary tests pool") in said
    rules = results(admin)["rules"]
    assert [wave["follows_a_look"] for wave in rules["waves"]] == [False, bool(seen)]
    assert rules["held"]


@pytest.mark.one_machine
def test_only_a_full_or_closed_study_is_extended_and_only_once(admin, photos):
    study = opened(participants=2)
    slow = Participant().begin().pick()
    Participant().begin().finish()
    assert "still recruiting, with 1 of 2" in extend("--participants", 1).stderr
    close_study(study)
    add_boxes("partial", {"0.jpg": "0,0,100,200"}, photos)
    for method, refusal in (("left", "already has left"), ("partial", "has no crop of 1.jpg")):
        assert refusal in extend("--participants", 1, "--method", method).stderr
    assert extend("--participants", 1).exit_code == 0
    assert "still recruiting" in extend("--participants", 1).stderr
    assert "have been saved" in slow.finish().text
    Participant().begin().finish()
    assert statuses(admin) == ["finished after the close", "completed", "completed"]


@pytest.mark.one_machine
def test_an_earlier_waves_place_is_not_offered_again_and_its_exclusions_are_late(admin):
    full()
    extend("--participants", 1)
    set_exclusion(Visit.objects.get(number=1), "asleep")
    Participant().begin().finish()
    assert "all the participants" in Participant().text
    assert LATE_CHANGE in results(admin)["caveats"]


@pytest.mark.one_machine
def test_groups_share_a_waves_places_unless_they_are_named():
    study = opened(groups={"expert": 1, "novice": 3})
    close_study(study)
    assert "no group other" in extend("--group", "other=2").stderr
    extend("--participants", 5)
    close_study(study)
    assert extend("--group", "Expert=2").stdout.split() == [
        "http://127.0.0.1:8000/s/test/?group=expert"
    ]
    places = [dict(wave.places) for wave in study.waves.all()[1:]]
    assert places == [{"expert": 1, "novice": 4}, {"expert": 2, "novice": 0}]
    assert "all the participants" in Participant("/s/test/?group=novice").text


@pytest.mark.one_machine
def test_the_button_adds_one_wave_which_shows_nowhere_until_it_opens(admin):
    full(admin.user)
    page = "/studies/test/extend/"
    assert page in admin.get("/studies/test/").content.decode()
    stale, design = form_data(admin.get(page)), admin.get("/api/studies/test/design.json").json()
    assert "Wave 2 is being prepared" in submit(admin, page, participants=1, methods=["twin"])
    refused = admin.post(page, stale, follow=True, headers={"Referer": f"http://testserver{page}"})
    assert "already being prepared" in text(refused) and "Call off wave 2" in text(refused)
    assert admin.get("/api/studies/test/design.json").json() == design
    work()
    assert "Wave 2 opened for 1 participant, and added twin" in text(admin.get("/studies/test/"))
    Participant().begin().finish()
    assert "has been extended since" in text(admin.post(page, stale, follow=True))
    assert Study.objects.get().wave == 2


@pytest.mark.one_machine
def test_a_wave_that_cannot_open_leaves_the_study_as_it_was(admin):
    study, _ = full(admin.user)
    submit(admin, "/studies/test/extend/", participants=1, methods=["twin"])
    set_exclusion(Visit.objects.get(number=1), "asleep")
    work()
    assert "has reopened a place" in text(admin.get("/studies/test/"))
    Participant().begin().finish()
    assert not table(admin)["shown"].str.contains("twin").any()
    admin.post("/studies/test/act/", {"action": "call-off"})
    assert (study.stimuli.count(), Arm.objects.count()) == (8, 3)


@pytest.mark.one_machine
def test_groups_share_photos_in_other_orders_and_a_wave_goes_on_to_further_photos(admin):
    opened(groups={"a": 2, "b": 2}, photos_per_visit=2, methods=["left", "right"])
    for wave in (1, 2):
        for group in "aabb":
            Participant(f"/s/test/?group={group}").begin().finish()
        if wave == 1:
            extend("--participants", 4)
    showings = table(admin).groupby(["image", "shown"]).size()
    assert (len(showings), set(showings)) == (16, {1})


@pytest.mark.one_machine
def test_nothing_from_an_earlier_waves_page_or_address_reaches_another_wave(admin):
    opened(participants=4, exclude_on=["address"])
    for _ in range(4):
        Participant().begin().finish()
    stale = form_data(admin.get("/studies/test/"), "form.row")
    extend("--participants", 1)
    Participant().begin()
    for action in ("close", "reveal", "pause"):
        refusal = admin.post("/studies/test/act/", stale | {"action": action}, follow=True)
        assert "ave 2 has opened since" in text(refusal)
    assert statuses(admin) == ["completed"] * 4 + ["under way"]


@pytest.mark.one_machine
def test_closing_calls_off_a_wave_and_a_look_at_an_empty_one_spends_no_test(admin):
    study, _ = full(admin.user)
    results(admin)
    submit(admin, "/studies/test/extend/", participants=1)
    assert "Wave 2 will not open" in close_study(study)
    work()
    assert Study.objects.values_list("state", "wave").get() == ("closed", 1)
    extend("--participants", 1, "--method", "twin")
    close_study(study)
    results(admin)
    extend("--participants", 1)
    assert [stage["waves"] for stage in results(admin)["stages"]] == [[1], [2, 3]]


@pytest.mark.one_machine
def test_who_finished_gets_no_code_from_the_next_waves_study_on_prolific(admin):
    opened(participants=1, recruitment="prolific", completion_code="FIRST")
    link = "/s/test/?PROLIFIC_PID=abc&STUDY_ID=s{0}&SESSION_ID=x{0}"
    person = Participant(link.format(1)).begin().finish()
    assert "FIRST" in Participant(link.format(1), person.client).text
    extend("--participants", 1)
    again = Participant(link.format(2), person.client)
    assert "took part" in again.text
    assert "FIRST" not in str(again.page)


@pytest.mark.one_machine
def test_deleting_a_study_while_its_wave_is_rendered_fails_no_work(admin):
    study, _ = full(admin.user)
    close_study(study)
    submit(admin, "/studies/test/extend/", participants=1)
    waiting.LocalWorker().work_once()
    study_deletion(Study.objects.get()).carry_out()
    work()
    assert set(Stimulus.objects.filter(wave=2).values_list("state", flat=True)) == {"done"}
