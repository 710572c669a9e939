"""The dashboard and the API of every task, and of a study with shapes, groups or waves."""

from urllib.parse import urljoin

import pytest
from bs4 import BeautifulSoup

from studysite.participation.simulated import simulate_crowd
from studysite.results.reports import figures
from studysite.studies.drafts import open_study
from studysite.studies.models import Study
from studysite.studies.study_files import create_study
from tests.site.actors import Participant, content, results, table, text, work
from tests.site.test_results import archive_of
from tests.site.test_waves import extend, full

pytestmark = [pytest.mark.one_machine, pytest.mark.usefixtures("photos", "no_reports")]

DASHBOARD = "/studies/test/results/"


@pytest.fixture(autouse=True)
def quick_figures(monkeypatch):
    monkeypatch.setattr(figures, "draw", lambda analysis, name, kind: name.encode())


def simulated(**settings):
    study = create_study({"slug": "test", "seed": 1} | settings, simulated=True)
    work()
    open_study(study)
    study.refresh_from_db()
    simulate_crowd(study)


def page_of(response):
    return BeautifulSoup(response.content, "html.parser")


def follow(client, response, words):
    (link,) = [link for link in page_of(response).select("main a") if link.text.strip() == words]
    here = f"{DASHBOARD}?{response.request['QUERY_STRING']}"
    return client.get(urljoin(here, link["href"]).partition("#")[0])


def figures_on(client, response):
    return [
        content(client.get(img["src"])).decode() for img in page_of(response).select("main img")
    ]


@pytest.mark.parametrize(
    ("task", "heading", "drawn"),
    [
        ("rank", "Mean rank", []),
        ("rate", "Mean rating", ["distribution"]),
        ("draw", "People, with each other", []),
    ],
)
def test_each_task_has_a_row_of_links_to_its_splits(admin, task, heading, drawn):
    design = {"aspects": ["free", "1:1"], "groups": {"expert": 2, "novice": 2}, "images_per_set": 2}
    simulated(task=task, methods=["center", "source"], **design)
    page = admin.get(DASHBOARD)
    assert heading in text(page)
    assert [link.text for link in page_of(page).select("#splits a")] == [
        "Dataset",
        "Shape",
        "Group",
    ]
    assert figures_on(admin, page) == ["shares-by-dataset", "head-to-head", *drawn]
    by_shape = follow(admin, page, "Shape")
    assert figures_on(admin, by_shape) == ["shares-by-shape", "head-to-head-by-shape", *drawn]
    split = results(admin)["splits"]["aspect"]
    assert split["verdict"] in text(by_shape)
    square = split["results"]["1:1"]
    assert square["verdict"] in text(follow(admin, by_shape, "1:1"))
    means = table(admin, "split_shares.csv").query("value == '1:1' and method == 'center'")["mean"]
    assert means.item() == pytest.approx(square["methods"]["center"]["mean"])
    design = admin.get("/api/studies/test/design.json").json()
    assert [photo["aspect"] for photo in design["photos"][:2]] == ["1:1", "free"]
    assert "aspect" not in design["settings"]


def test_an_export_counts_as_a_look_and_then_each_wave_stands_alone(admin):
    full()
    assert "split_shares.csv" not in archive_of(admin).namelist()
    assert Study.objects.get().were_tests_seen
    extend("--participants", 1, "--method", "twin")
    Participant().begin().finish("right")
    page = admin.get(DASHBOARD)
    assert figures_on(admin, page) == ["head-to-head"]
    assert "Wave 1: left was preferred to right" in text(page)
    second = follow(admin, page, "Wave 2, by method")
    assert figures_on(admin, second) == ["head-to-head-by-wave", "shares-wave-2"]
    design = admin.get("/api/studies/test/design.json").json()
    assert [(w["participants"], w["added"], w["follows_a_look"]) for w in design["waves"]] == [
        (2, ["left", "right", "source"], False),
        (1, ["twin"], True),
    ]
    assert [photo["wave"] for photo in design["photos"]] == [1] * 8 + [2] * 8
    assert design["settings"]["aspect"] == ""
