"""The dashboard and the API of every task, and of a study with shapes, groups or waves."""

from urllib.parse import urljoin

import pytest
from bs4 import BeautifulSoup
from click.testing import CliRunner

from studysite.commands.cli import main
from studysite.participation.simulated import simulate_crowd
from studysite.results.reports import figures
from studysite.studies.drafts import open_study
from studysite.studies.models import Study
from studysite.studies.study_files import create_study
from tests.site.actors import (
    BOXES,
    Participant,
    add_boxes,
    content,
    opened,
    results,
    table,
    text,
    work,
)
from tests.site.test_results import archive_of
from tests.site.test_waves import extend, full

pytestmark = [pytest.mark.one_machine, pytest.mark.usefixtures("photos", "no_reports")]

DASHBOARD, UPDATE = "/studies/test/results/", {"Page-Update": "1"}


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
    here = f"{response.request['PATH_INFO']}?{response.request['QUERY_STRING']}"
    return client.get(urljoin(here, link["href"]).partition("#")[0])


def figures_on(client, response):
    return [
        content(client.get(img["src"])).decode() for img in page_of(response).select(".chart img")
    ]


@pytest.mark.parametrize(
    ("task", "heading", "drawn"),
    [
        ("rank", "Mean rank", []),
        ("rate", "Mean rating", ["distribution"]),
        ("draw", "People, with each other", []),
    ],
)
def test_each_task_leads_with_its_answer_and_has_the_detail_behind_it(admin, task, heading, drawn):
    design = {"aspects": ["free", "1:1"], "groups": {"expert": 2, "novice": 2}, "images_per_set": 2}
    simulated(task=task, methods=["center", "source"], **design)
    page = admin.get(DASHBOARD)
    assert results(admin)["overall"]["verdict"] in text(page)
    assert figures_on(admin, page) == ["shares"] and not page_of(page).table
    assert page_of(page).select(".telling figcaption strong")
    comparisons = follow(admin, page, "Comparisons")
    assert heading in text(comparisons) and text(comparisons).count(" vs. ") == 1
    assert figures_on(admin, comparisons) == drawn
    splits = follow(admin, page, "Splits")
    assert [link.text for link in page_of(splits).select("#splits a")][:3] == [
        "Dataset",
        "Shape",
        "Group",
    ]
    assert figures_on(admin, splits) == ["shares-by-dataset"]
    by_shape = follow(admin, splits, "Shape")
    assert text(by_shape) == text(admin.get(f"{DASHBOARD}?by=aspect"))
    assert figures_on(admin, by_shape) == ["shares-by-shape", "head-to-head-by-shape"]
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
    assert page_of(page).select_one(".lead").text.strip().startswith("Wave 1 (primary")
    comparisons = follow(admin, page, "Comparisons")
    planned, pooled = (part.text.split() for part in page_of(comparisons).select("table"))
    assert (planned.count("primary"), pooled.count("exploratory")) == (6, 3)
    assert "extended after its tests had been seen" in text(comparisons)
    second = follow(admin, comparisons, "Wave 2, by method")
    assert b"/figures/shares-wave-2.pdf" in second.content
    design = admin.get("/api/studies/test/design.json").json()
    assert [(w["participants"], w["added"], w["follows_a_look"]) for w in design["waves"]] == [
        (2, ["left", "right", "source"], False),
        (1, ["twin"], True),
    ]
    assert [photo["wave"] for photo in design["photos"]] == [1] * 8 + [2] * 8
    assert design["settings"]["aspect"] == ""


def test_a_page_that_updates_itself_keeps_its_figure_and_spends_no_unseen_tests(admin, monkeypatch):
    def pulse():
        return admin.get("/studies/test/pulse/").json()

    monkeypatch.setattr(figures, "draw", lambda analysis, *_: b"%d" % analysis.overall.votes)
    opened(participants=1)
    voter = Participant().begin().pick()
    page, before = admin.get(DASHBOARD, headers=UPDATE), pulse()
    assert page_of(page).select_one("[data-live]")["data-live"] == "/studies/test/pulse/"
    assert "held back" in page_of(page).select_one(".lead").text and pulse() == before
    voter.pick()
    assert pulse() != before and figures_on(admin, page) == ["1"]

    voter.finish()
    notice = admin.get(DASHBOARD, headers=UPDATE)
    assert notice.status_code == 409 and "choices" not in text(notice)
    assert admin.get(page_of(page).select_one(".chart img")["src"]).status_code == 404
    assert "The results are ready" in text(admin.get("/studies/test/", headers=UPDATE))
    assert "Dataset for training" in text(follow(admin, page, "Exports"))
    assert not Study.objects.get().were_tests_seen
    assert "8 choices" in text(follow(admin, notice, "See them"))
    assert Study.objects.get().were_tests_seen
    admin.post("/studies/test/act/", {"action": "close"})
    assert "data-live" not in content(admin.get(DASHBOARD, headers=UPDATE)).decode()


def test_every_view_says_that_it_has_the_excluded_and_a_name_ends_no_sentence(admin, photos):
    boxes = {f"{n}.jpg": BOXES["left"] for n in range(8)}
    add_boxes("left", boxes, photos, title="Chen et al. 2017")
    opened(participants=6, methods=["left", "right"], primary="left")
    for _ in range(6):
        Participant().begin().finish("left")
    admin.post("/studies/test/participants/1/", {"reason": "late"})
    words = "See the results with those who were excluded or did not finish"
    page = follow(admin, admin.get(DASHBOARD), words)
    lead = page_of(page).select_one(".lead").text.strip()
    assert lead == "Chen et al. 2017 is preferred to right."
    assert figures_on(admin, page) == ["head-to-head"]
    for view in ("Comparisons", "Splits", "Metrics", "People", "Checks"):
        page = follow(admin, page, view)
        assert "6 participants on 8 photos" in text(page) and "changed by hand" in text(page)
    assert "5 participants on 8 photos" in text(follow(admin, page, "Leave them out"))


def test_metrics_and_people_say_what_they_need_and_then_have_tables(admin, photos, tmp_path):
    opened(participants=1)
    Participant().begin().finish("left")
    (boxes := tmp_path / "boxes.csv").write_text("image,x1,y1,x2,y2\n0.jpg,10,10,300,300")
    convention = "--layout=x1,y1,x2,y2", "--units=pixels", "--frame=upright", "--size=original"
    for view, page, command in (
        ("metrics", "references", ["import_references", "street", "--yes", *convention]),
        ("people", "contents", ["import_people", "--set=street"]),
    ):
        before = page_of(admin.get(f"{DASHBOARD}{view}/"))
        assert before.select(f"a[href='/sets/{photos[0].pk}/{page}/']") and not before.table
        outcome = CliRunner().invoke(main, [*command, str(boxes)])
        assert outcome.exit_code == 0, outcome.output
        assert "left" in page_of(admin.get(f"{DASHBOARD}{view}/")).table.text
