"""Every page and the API call a study what it is, and offer only links that let someone in."""

import pytest
from bs4 import BeautifulSoup

from studysite.participation.extending import ask_to_extend
from studysite.participation.models import Visit
from studysite.studies.models import Study
from tests.site.actors import Participant, content, draft, opened, text, work

pytestmark = pytest.mark.usefixtures("photos")
OVERVIEW, GROUPS = "/studies/test/", {"expert": 1, "novice": 1}


def phase(admin):
    """The word that the API, the list and a tab's heading agree on."""
    word = admin.get("/api/studies/").json()[0]["phase"]
    assert word.capitalize() in text(admin.get("/"))
    page = BeautifulSoup(admin.get(f"{OVERVIEW}participants/").content, "html.parser")
    assert page.select("#heading .tag")[1].text == word
    return word


def offered(admin):
    page = BeautifulSoup(admin.get(OVERVIEW).content, "html.parser")
    return [field["value"].partition("=")[2] for field in page.select("input[readonly]")]


def test_a_study_fills_by_group_reopens_and_counts_only_places_that_can_be_filled(
    admin, django_assert_max_num_queries
):
    opened(groups=GROUPS, aspects=["free", "1:1"], methods=["center", "source"], images_per_set=1)
    assert "2 methods, and asks for the best. Shapes: free, 1:1." in text(admin.get(OVERVIEW))
    Participant("/s/test/?group=expert").begin().finish()
    assert (phase(admin), offered(admin)) == ("open", ["novice"])
    Participant("/s/test/?group=novice").begin().finish()
    assert (phase(admin), offered(admin)) == ("full", [])
    assert admin.get("/api/studies/").json()[0]["state"] == "open"
    admin.post(f"{OVERVIEW}participants/1/", {"reason": "late"})
    assert (phase(admin), offered(admin)) == ("open", ["expert"])
    admin.post(f"{OVERVIEW}act/", {"action": "close"})
    assert (phase(admin), offered(admin)) == ("closed", [])
    ask_to_extend(Study.objects.get(), {"novice": 2})
    assert (phase(admin), offered(admin)) == ("preparing a wave", [])
    work()
    admin.post(f"{OVERVIEW}act/", {"action": "pause"})
    assert (phase(admin), offered(admin)) == ("paused", ["novice"])
    assert "Completed 1 of 3" in text(admin.get(OVERVIEW))
    draft(slug="other", participants=5, images_per_set=1)
    with django_assert_max_num_queries(10):
        listed = text(admin.get("/"))
    assert "Paused 1 of 3" in listed and "Draft 0 of 5" in listed


@pytest.mark.one_machine
def test_a_full_group_or_a_stopped_study_hands_out_no_personal_link(admin):
    def links():
        rows = content(admin.get(f"{OVERVIEW}links.csv")).decode().split()[1:]
        return [row.split(",") for row in rows]

    def invite(group):
        form = {"action": "invite", "count": 2, "group": group}
        return text(admin.post(f"{OVERVIEW}act/", form, follow=True))

    study = opened(groups=GROUPS, recruitment="personal", images_per_set=1)
    assert all("Made 2" in invite(group) for group in GROUPS)
    Participant(links()[0][0]).begin().finish()
    assert [row[1:] for row in links()] == [["true", "expert"], *[["false", "novice"]] * 2]
    assert "The group expert takes nobody new" in invite("expert")
    study.taken_looks.create(participants=1, visits=[Visit.objects.get().pk], stopped=True)
    assert phase(admin) == "stopped by a look" and len(links()) == 1
    assert "Make links" not in text(admin.get(OVERVIEW))
