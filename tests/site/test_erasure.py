"""Erasure takes all that was derived from someone, and does not let them in again."""

import io
import zipfile

import pytest

from studysite.crops import catalogue
from studysite.crops.models import Crop, MethodVersion
from studysite.participation.models import Arrival, Bar, UncountedAnswer, Visit
from studysite.results.models import Fit
from studysite.studies.models import Study
from tests.site.actors import (
    Participant,
    add_photos,
    content,
    draft,
    opened,
    results,
    table,
    text,
    work,
)

pytestmark = pytest.mark.usefixtures("photos")
PROLIFIC = {"recruitment": "prolific", "completion_code": "DONE"}


def exported(admin, slug="test"):
    archive = zipfile.ZipFile(io.BytesIO(content(admin.get(f"/api/studies/{slug}/archive.zip"))))
    return b" ".join(archive.read(name) for name in archive.namelist()).decode("latin-1")


@pytest.mark.parametrize("service", ["link", "personal", "prolific", "sona"])
def test_someone_who_withdrew_cannot_start_again(admin, service):
    sona = {"sona_url": "https://x.sona-systems.com", "sona_experiment": "1", "sona_token": "t"}
    settings = {"recruitment": service, "completion_code": "DONE", **sona}
    study = opened(**settings)
    admin.post("/studies/test/act/", {"action": "invite", "count": 1})
    query = f"?PROLIFIC_PID=5f00ann&survey_code=4711x&invite={study.invitations.get().token}"
    ann = Participant(f"/s/test/{query}")
    older_tab = Participant(f"/s/test/{query}", ann.client)
    assert "keyed hash of your id" in ann.text
    assert "keyed hash" in ann.begin().finish().follow("Withdraw").text
    ann.send()

    device = ann.client if service == "link" else None
    assert "can't be taken twice" in Participant(f"/s/test/{query}", device).text
    assert "can't be taken twice" in older_tab.send().text
    assert Visit.objects.count() == 1
    if service == "personal":
        assert b",true" in content(admin.get("/studies/test/links.csv"))
    else:
        opened(slug="other", exclude_studies=["test"], **settings)
        assert "related study" in Participant(f"/s/other/{query}", device).text
    stored = f"{list(Visit.objects.values())} {list(Bar.objects.values())}"
    assert not any(secret in stored for secret in ("5f00ann", "4711x"))
    archive = exported(admin)
    assert not any(bar.digest in archive for bar in Bar.objects.all())
    assert study.bar_key not in archive
    assert "bars a second visit" in content(admin.get("/studies/test/ethics.html")).decode()


def test_a_reason_can_be_corrected_and_is_erased_with_its_participant(admin):
    opened(participants=2)
    ann = Participant().begin().pick().undo().finish()
    Participant().begin().finish()
    assert "is published" in text(admin.get("/studies/test/participants/"))
    for change in ({"reason": "Smith again"}, {"include": ""}):
        admin.post("/studies/test/participants/1/", change)
    for reason in ("Ann (Smith) was drunk", r"unwell \1", r"unwell \1"):
        admin.post("/studies/test/participants/1/", {"reason": reason})
    archive = exported(admin)
    assert (r"by hand (unwell \1), after" in archive, "Smith" in archive) == (True, False)
    assert Study.objects.get().events.filter(kind="late exclusion").count() == 3
    ann.follow("Withdraw").send()
    admin.post("/studies/test/participants/1/", {"reason": "unwell"})  # from a stale tab
    assert "unwell" not in exported(admin) + admin.get("/studies/test/").text
    assert "p001 was excluded by hand, after" in exported(admin)
    assert (UncountedAnswer.objects.count(), Arrival.objects.count()) == (0, 1)


@pytest.mark.parametrize("service", [{}, PROLIFIC])
def test_declining_from_an_older_tab_says_that_answers_are_stored(service):
    opened(**service)
    older_tab = Participant("/s/test/?PROLIFIC_PID=ann")
    ann = Participant("/s/test/?PROLIFIC_PID=ann", older_tab.client).begin().pick()
    older_tab.follow("I don't want")
    assert "nothing about you was stored" not in older_tab.text
    assert "answers since are stored" in older_tab.text
    assert older_tab.follow("Withdraw").url == ann.url + "withdraw/"


def test_weights_that_were_fitted_to_someone_go_with_them(admin):
    study = opened(methods=["left", "right", "source"], participants=5)
    liked = ("left", "left", "right", "right", "source")
    people = [Participant().begin().finish(method) for method in liked]
    admin.post("/studies/test/tastes/")
    work()
    for whose in ("", "p001", "p002"):
        admin.post("/studies/test/tastes/", {"save": whose}, follow=True)
    group, theirs, other = (f"fit{study.pk}-{whose}" for whose in ("all", "p001", "p002"))
    before = {name: catalogue.current(name) for name in (group, theirs, other)}
    add_photos(6, ("street", "nature"))
    opened(slug="later", methods=[theirs, group, "source", "center"])
    voter = Participant("/s/later/").begin()
    draft(slug="planned", methods=[theirs, "source"])

    admin.post("/studies/test/participants/5/", {"reason": "to free a place"})
    Participant().begin().pick().follow("Withdraw").send()
    admin.post("/studies/test/participants/5/", {"include": ""}, follow=True)
    assert {name: catalogue.current(name) for name in before} == before

    people[0].follow("Withdraw").send()
    assert not Fit.objects.exists()
    assert "p001" not in text(admin.get("/studies/test/tastes/"))
    assert admin.post("/studies/test/tastes/", {"save": "p001"}).status_code == 404
    assert theirs not in catalogue.method_names()
    assert not Crop.objects.filter(method__in=before.values()).exists()
    assert not Study.objects.get(slug="planned").stimuli.exists()
    work()
    stored = str(list(MethodVersion.objects.values("recipe", "card_json"))) + exported(
        admin, "later"
    )
    for version in before.values():
        assert version.recipe not in stored
        assert version.card.architecture not in stored
    assert "fitted to 32 votes" in catalogue.current(group).card.training
    assert catalogue.current(other).recipe
    voter.finish()
    assert len(table(admin, slug="later")) == results(admin, "later")["overall"]["votes"] > 0
    assert opened(slug="again", methods=[group, "source"]).state == "open"
