import io
import itertools
import json
import subprocess
import zipfile

import pytest
from bs4 import BeautifulSoup
from django.test import Client

from studysite.crops import catalogue, imports, matching
from studysite.participation.simulated import simulate_crowd
from studysite.results.reports.figures import FORMATS
from studysite.studies.drafts import open_study
from studysite.studies.study_files import create_study
from tests.helpers import command
from tests.programs import program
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


def crowd(count, liked="left"):
    for number in range(count):
        person = Participant().begin()
        for other in ("right", "source")[: number % 3]:
            person.pick(other)
        person.finish(liked)


def archive_of(client, query=""):
    return zipfile.ZipFile(io.BytesIO(content(client.get(f"/api/studies/test/archive.zip{query}"))))


def test_tests_are_held_back_everywhere_until_the_sample_is_in(admin, photos):
    opened(participants=7)
    crowd(4)
    assert "No verdict yet" in text(admin.get("/studies/test/results/"))
    assert results(admin)["overall"]["methods"]["left"]["share"] == 29 / 32
    exported = json.loads(archive_of(admin).read("results.json"))
    assert {
        one["p"] for found in (results(admin), exported) for one in found["overall"]["comparisons"]
    } == {None}
    crowd(3)
    assert "left is preferred to every other method" in text(admin.get("/studies/test/results/"))


def test_the_methods_paragraph_reports_what_happened(admin, photos):
    opened(participants=9, checks=1)
    crowd(4)
    Participant().begin().pick()
    admin.post("/studies/test/act/", {"action": "reveal"})
    admin.post("/studies/test/participants/1/", {"reason": "an author"})
    admin.post("/studies/test/act/", {"action": "close"})
    methods = archive_of(admin).read("methods.md").decode()
    for fact in (
        "We planned 9 participants; 5 consented",
        "1 did not finish",
        "8 photos from nature (4) and street (4)",
        "Tests were looked at before the end",
        "p001 was excluded by hand (an author), after the tests were shown",
        "closed early",
        "Pick the one that looks best",
        "not computed by cropstudy",
    ):
        assert fact in methods


def test_an_export_gives_the_same_numbers_and_compiles_whatever_the_names(
    admin, tmp_path, rendered_formats
):
    rendered_formats.update(FORMATS)
    sets = add_photos(4, ("=SUM(A1)", "[50%] $été_写真"))
    boxes = "\n".join(f"{n}.jpg,0,0,360,360" for n in range(8)).encode()
    imports.save_method(
        "left",
        matching.match_boxes(boxes, matching.UPRIGHT_CORNERS, sets),
        r"ours_v2 & co \input{x} <b>",
    )
    opened(participants=4, primary="left")
    crowd(4)
    assert "'=SUM(A1)" in set(table(admin)["dataset"])
    assert b"<b>" not in admin.get("/studies/test/results/").content
    archive = archive_of(admin, "?images")
    (tmp_path / "study.zip").write_bytes(archive.fp.getvalue())
    again = json.loads(command("analyse", tmp_path / "study.zip", "--json").stdout)
    assert again == results(admin) == json.loads(archive.read("results.json"))
    assert "=SUM(A1)" in again["datasets"]
    shown = json.loads(archive.read("design.json"))["photos"][0]["options"]
    assert all(option["path"] in archive.namelist() for option in shown)
    assert all(
        f"`{column}`" in archive.read("codebook.md").decode() for column in table(admin).columns
    )
    archive.extractall(tmp_path)
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}\input{shares}\input{comparisons}"
        r"\input{figures/shares-by-dataset}\input{figures/head-to-head}\end{document}"
    )
    subprocess.run(
        [program("pdflatex"), "-halt-on-error", "paper"],
        cwd=tmp_path,
        check=True,
        stdin=subprocess.DEVNULL,
    )
    assert (tmp_path / "paper.pdf").stat().st_size > 10_000


def test_a_study_without_votes_has_pages_and_exports(admin, photos, rendered_formats):
    rendered_formats.add("svg")
    draft()
    for page in ("results/", "photos/", "participants/", "tastes/", "figures/shares.svg"):
        assert admin.get(f"/studies/test/{page}").status_code == 200
    assert "no votes" in archive_of(admin).read("results.json").decode()
    assert json.loads(content(admin.get("/api/studies/test/votes.json"))) == []


def test_the_gallery_sorts_by_where_the_source_wins(admin, photos):
    opened()
    crowd(3)
    favourite = table(admin).query("chosen == 'source'")["image"].item()
    page = BeautifulSoup(
        admin.get("/studies/test/photos/?order=wins:source").content, "html.parser"
    )
    assert page.select_one(".photo-name").text.split()[0] == favourite
    assert "Source: 1 of 3" in " ".join(page.select_one(".gallery").text.split())


def test_a_token_reads_results_until_it_is_revoked(signed_in, photos):
    owner = signed_in("owner")
    opened(owner.user)
    crowd(1)
    secret = (
        BeautifulSoup(
            owner.post("/profile/", {"label": "notebook"}, follow=True).content, "html.parser"
        )
        .select_one("#secret")
        .text
    )
    notebook = Client(headers={"Authorization": f"Bearer {secret}"})
    assert (
        len(table(notebook))
        == len(json.loads(content(notebook.get("/api/studies/test/votes.json"))))
        == 8
    )
    assert notebook.post("/api/studies/").status_code == 405
    assert notebook.get("/studies/test/").status_code == 302
    owner.post(f"/profile/tokens/{owner.user.token_set.get().pk}/revoke/")
    assert notebook.get("/api/studies/test/votes.csv").status_code == 401


def test_simulated_votes_are_marked_wherever_they_show(admin, photos, rendered_formats):
    rendered_formats.add("svg")
    study = create_study(
        {"slug": "test", "methods": ["left", "right"], "participants": 3}, simulated=True
    )
    work()
    open_study(study)
    assert not Participant().page.form
    simulate_crowd(study)
    archive = archive_of(admin)
    assert set(table(admin)["simulated"]) == {True}
    for name in (
        "methods.md",
        "shares.tex",
        "comparisons.tex",
        "results.json",
        "figures/shares.svg",
    ):
        assert "simulated" in archive.read(name).decode().lower()
    for page in ("", "results/", "photos/", "participants/"):
        assert "Simulated votes" in text(admin.get(f"/studies/test/{page}"))


def test_votes_become_a_method_that_is_not_judged_on_their_photos(admin, photos):
    opened(participants=5)
    assert "once the study has finished" in text(admin.post("/studies/test/tastes/"))
    crowd(5)
    admin.post("/studies/test/tastes/")
    work()
    assert "plain ACS" in text(admin.get("/studies/test/tastes/"))
    admin.post("/studies/test/tastes/", {"save": ""})
    (name,) = (name for name in catalogue.method_names() if name.startswith("fit"))
    assert "fitted to 40 votes" in catalogue.current(name).card.training
    assert draft(slug="next", methods=[name, "acs"]).left_out == {
        f"it was used to train or fit {name}": 8
    }
    assert opened(slug="next", methods=[name, "acs"], keep_trained_photos=True).stimuli.count() == 8


@pytest.mark.parametrize("query", ["?dataset=street", "?everyone=1", "?dataset=nope"])
def test_the_dashboard_shows_each_dataset_with_and_without_the_excluded(admin, photos, query):
    opened(participants=3)
    crowd(3)
    admin.post("/studies/test/participants/1/", {"reason": "late"})
    votes = {
        "?dataset=street": "2 participants on 4 photos: 8 choices",
        "?everyone=1": "3 participants on 8 photos: 24 choices",
        "?dataset=nope": "2 participants on 8 photos: 16 choices",
    }
    assert votes[query] in text(admin.get(f"/studies/test/results/{query}"))


@pytest.mark.parametrize("design", [{}, {"options_per_trial": 2}])
def test_the_gallery_counts_what_the_vote_table_holds(admin, photos, design):
    opened(methods=["left", "twin", "right", "source"], participants=6, checks=1, **design)
    crowd(5)
    admin.post("/studies/test/participants/2/", {"reason": "late"})
    votes = table(admin).query("kind == 'vote' and excluded == ''")
    page = BeautifulSoup(admin.get("/studies/test/photos/").content, "html.parser")
    disagreements = []
    for heading, crops in zip(page.select(".photo-name"), page.select(".gallery"), strict=True):
        of_photo = votes[votes["image"] == heading.text.split()[0]]
        assert f"{len(of_photo)} choice" in heading.text
        for method in ("left", "twin", "right"):
            wins, shown = (
                of_photo[name].str.contains(method).sum() for name in ("chosen", "shown")
            )
            assert not shown or f"{method}: {wins} of {shown}" in " ".join(crops.text.split())
        differ = [a != b for a, b in itertools.combinations(of_photo["chosen"], 2)]
        disagreements.append(sum(differ) / max(len(differ), 1))
    assert len(disagreements) == 8
    assert disagreements == sorted(disagreements, reverse=True)
