"""An evaluation lasts as long as what it rests on, and the report leads as the dashboard does."""

import re

import pytest

from studysite.imagesets.models import Reference, ReferenceSource
from studysite.imagesets.references import store_references
from studysite.participation.simulated import simulate_crowd
from studysite.results.supplement import findings
from studysite.studies.models import Study
from tests.helpers import command
from tests.site.actors import add_photos, content, opened, text, work


def add_references(image_set, box, aspect=""):
    photos = image_set.members.values_list("photo", flat=True)
    store_references(
        ReferenceSource(image_set=image_set, words="A test"),
        [Reference(photo_id=photo, aspect=aspect, boxes=[box]) for photo in photos],
    )


def test_an_evaluation_goes_stale_only_when_its_own_references_change(admin, tmp_path):
    (street,) = add_photos(2, ["street"])
    add_references(street, [0, 0, 240, 360])
    page = admin.post(f"/sets/{street.pk}/evaluate/", {"method": "left", "aspect": "free"}).url
    work()
    figures = content(admin.get(page.replace("evaluate/", "evaluation.csv")))

    (tmp_path / "tags.csv").write_text("image,scene\n0.jpg,night\n")
    command("import_tags", tmp_path / "tags.csv", "--set", "street")
    (tmp_path / "people.csv").write_text("image,x1,y1,x2,y2\n0.jpg,10,10,90,200\n")
    command("import_people", tmp_path / "people.csv")
    add_references(street, [0, 0, 300, 300], "1:1")
    assert content(admin.get(page.replace("evaluate/", "evaluation.csv"))) == figures

    # As when a drawing study's references follow an exclusion, which keeps their source.
    street.references.filter(aspect="").update(boxes=[[0, 0, 200, 360]])
    assert "has changed since" in text(admin.get(page))

    refusal = command("evaluate", "street", "--method=left", "--split=test", fails=True)
    assert "the set street has no splits" in refusal.output


@pytest.mark.one_machine
@pytest.mark.parametrize(("primary", "figure"), [("", "shares"), ("left", "head-to-head")])
def test_the_report_leads_with_the_dashboards_figure(admin, monkeypatch, primary, figure):
    monkeypatch.setattr(findings, "figures_to_export", lambda *_: [])  # they would take long
    add_photos(2, ["street"])
    opened(participants=2, checks=0, primary=primary)
    Study.objects.update(simulated=True)
    simulate_crowd(Study.objects.get())
    assert f"/{figure}.svg" in content(admin.get("/studies/test/results/")).decode()
    report = content(admin.get("/studies/test/report.html")).decode()
    assert re.findall(r"<code>figures/([\w-]+)\.pdf", report) == [figure]
