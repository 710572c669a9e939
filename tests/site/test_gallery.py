"""The gallery shows what the table of answers holds, for every task."""

import itertools
import re

import pandas as pd
import pytest
from bs4 import BeautifulSoup

from cropping.geometry.boxes import iou
from studysite.commands import demo
from studysite.participation.extending import ask_to_extend
from studysite.participation.simulated import simulate_crowd
from studysite.results import gallery_tasks, refreshing
from studysite.results.computing import compute_results
from studysite.results.gallery import Counts
from studysite.results.gallery_rows import Listed, ordered
from studysite.results.gallery_telling import telling_rows
from studysite.studies.models import Study
from tests.helpers import photo_folder
from tests.site.actors import (
    Participant,
    add_boxes,
    add_photos,
    draft,
    form_data,
    opened,
    table,
    text,
    work,
)

pytestmark = pytest.mark.one_machine

GALLERY = "/studies/test/photos/"
METHODS = ["left", "twin", "right", "source"]


@pytest.fixture(autouse=True)
def photos():
    return add_photos(2)


def answered(admin, **settings):
    """The answers that count, of a simulated crowd whose second participant is excluded."""
    opened(**{"methods": METHODS} | settings)
    Study.objects.update(simulated=True)
    simulate_crowd(Study.objects.get())
    admin.post("/studies/test/participants/2/", {"reason": "late"})
    votes = table(admin)
    assert (votes["excluded"] != "").any()
    return votes.query("kind == 'vote' and excluded == ''")


def words(element):
    return " ".join(element.text.split())


def rows(admin, **query):
    """Each row's photo, heading and pictures."""
    page = BeautifulSoup(admin.get(GALLERY, query).content, "html.parser")
    pairs = zip(page.select(".photo-name"), page.select(".gallery"), strict=True)
    return [(heading.text.split()[0], words(heading), pictures) for heading, pictures in pairs]


def is_falling(values):
    return len(values) == 4 and all(a >= b - 1e-9 for a, b in itertools.pairwise(values))


@pytest.mark.parametrize("task", ["choose", "rank", "rate", "draw"])
def test_a_draft_has_a_gallery_in_every_order(admin, task):
    draft(task=task)
    for order in ("disagreement", "name", "wins:left", "loses:source", "nonsense"):
        shown = rows(admin, order=order)
        assert [len(pictures.select("figure")) for _, _, pictures in shown] == [4] * 4
        assert all(" 0 " in heading for _, heading, _ in shown)


def test_no_preference_is_counted_and_credits_nobody(admin):
    opened(no_preference=True)
    for is_undecided in (False, True):
        person = Participant().begin()
        while button := person.page.select_one("[name=option]:-soup-contains('No preference')"):
            person.send(option=button["value"] if is_undecided else 1)
    picks = table(admin).query("chosen != '(none)'").set_index("image")["chosen"]
    for photo, heading, pictures in rows(admin):
        assert "2 choices (1 of no preference)" in heading
        assert f"{picks[photo]}: 1 of 1" in words(pictures).lower()
        assert words(pictures).count("0 of 1") == 2


def test_rankings_give_mean_ranks_and_first_places(admin):
    votes, means = answered(admin, task="rank", participants=5), []
    for photo, heading, pictures in rows(admin, order="wins:right"):
        rankings = [ranking.split("|") for ranking in votes[votes["image"] == photo]["ranking"]]
        ahead = ["+".join(ranking[: ranking.index("right") + 1]) for ranking in rankings]
        ranks = [len(methods.split("+")) for methods in ahead]
        means.append(sum(ranks) / 4)
        assert "4 rankings simulated" in heading
        assert f"right: {means[-1]:.2f} first in {ranks.count(1)} of 4" in words(pictures)
    assert is_falling(means[::-1])


def test_ratings_give_means_and_distributions(admin):
    scale = ["Bad", "<b>So-so</b>", "Good"]
    votes, spreads = answered(admin, task="rate", scale=scale, participants=5), []
    for photo, _, pictures in rows(admin):
        by_option = votes[votes["image"] == photo].groupby("method")["rating"]
        spreads.append(by_option.var().mean())
        for option, ratings in by_option:
            (figure,) = pictures.select(f"figure:-soup-contains('{option.split('+')[-1]}:')") or (
                pictures.select("figure:-soup-contains('Source:')")
            )
            assert f": {ratings.mean():.2f}" in words(figure)
            assert [bar["aria-label"] for bar in figure.select(".bars > div")] == [
                f"{label}: {(ratings == rating).sum()}" for rating, label in enumerate(scale, 1)
            ]
    assert is_falling(spreads)


def test_drawn_crops_lie_over_the_photo_in_a_large_study_too(admin, monkeypatch):
    votes, agreements = answered(admin, task="draw", participants=5), []
    for photo, _, pictures in rows(admin):
        boxes = votes[votes["image"] == photo][["x1", "y1", "x2", "y2"]].to_numpy()
        drawn = re.findall(r"M(\d+) (\d+)H(\d+)V(\d+)", pictures.select_one(".drawn")["d"])
        assert [list(map(int, box)) for box in drawn] == boxes.tolist()
        assert f"right: {iou(boxes, [120, 60, 480, 360]).mean():.2f}" in words(pictures)
        agreements.append(sum(iou(a, b) for a, b in itertools.combinations(boxes, 2)) / 6)
        assert f"each other: {agreements[-1]:.2f}" in words(pictures)
    assert is_falling(agreements[::-1])

    whole = rows(admin)
    monkeypatch.setattr(refreshing, "LARGE", 1)
    monkeypatch.setattr(gallery_tasks, "MOST_DRAWN", 3)
    admin.get(GALLERY)
    work()
    assert "As of" in text(admin.get(GALLERY))
    overlaps = {photo: re.findall(r"right: \S+", words(pictures)) for photo, _, pictures in whole}
    for photo, heading, pictures in rows(admin):
        assert "4 drawn crops" in heading
        assert "Only the first 3 crops" in words(pictures)
        assert pictures.select_one(".drawn")["d"].count("M") == 3
        assert re.findall(r"right: \S+", words(pictures)) == overlaps[photo]


def test_shapes_groups_and_waves_are_kept_apart_and_a_clone_starts_from_the_first_wave(
    admin, photos
):
    design = {"aspects": ["free", "1:1"], "groups": {"expert": 1, "novice": 2}}
    answered(admin, methods=["center", "source"], **design)
    add_boxes("twin", {f"{n}.jpg": f"0,0,{300 + 50 * n},200" for n in range(4)}, photos)
    admin.post("/studies/test/act/", {"action": "close"})
    ask_to_extend(Study.objects.get(), {"novice": 2}, ["twin"])
    assert len(rows(admin)) == 8  # the second wave has yet to open
    work()
    simulate_crowd(Study.objects.get())
    votes = table(admin).query("kind == 'vote' and excluded == ''").astype(str)
    for query, count in (
        ({}, 16),
        ({"group": "expert"}, 16),
        ({"aspect": "free", "group": "novice"}, 8),
        ({"aspect": "1:1", "wave": "2"}, 4),
    ):
        shown = rows(admin, **query)
        assert len(shown) == count
        for photo, heading, pictures in shown:
            _, _, aspect, _, wave, *_ = heading.split()
            cells = query | {"image": photo, "aspect": aspect, "wave": wave}
            own = votes[(votes[list(cells)] == list(cells.values())).all(axis=1)]
            assert f" {len(own)} choice" in heading
            wins = own["chosen"].str.contains("source").sum()
            assert own.empty or f"Source: {wins} of {len(own)}" in words(pictures)
            assert ("twin" in words(pictures)) == (wave == "2")
    clone = form_data(admin.get("/new-study/?clone=test"), "#study")
    assert (clone["groups"], clone["aspects"]) == ("expert = 1, novice = 2", ["free", "1:1"])
    assert sorted(clone["methods"]) == ["center", "source", "twin"]


@pytest.mark.usefixtures("no_reports")
def test_the_demo_shows_every_task_with_votes_that_are_marked_as_simulated(
    admin, monkeypatch, tmp_path
):
    photo_folder(tmp_path / "few", 2)
    (tmp_path / "CREDITS.md").write_text("Ours")
    monkeypatch.setattr(demo, "PHOTOS", tmp_path)
    monkeypatch.setitem(demo._SIMULATED, "participants", 2)
    studies = demo.make_demo(admin.user, simulate=True, asked=["all", "Rate"])
    simulated = [study for study in studies if study.simulated]
    assert (len(studies), len(simulated)) == (12, 6)
    assert {study.task.name for study in simulated} == {"choose", "rank", "rate", "draw"}
    for study in simulated:
        assert study.visits.filter(excluded="").exclude(completed=None).count() == 2
        assert "No person took part" in text(admin.get(f"/studies/{study}/photos/"))


def test_the_telling_rows_are_a_real_win_a_real_loss_and_a_dispute(photos):
    study = opened(methods=METHODS, primary="left")
    assert telling_rows(study, compute_results(study).by_photo) == []
    Participant().begin().finish("left")
    (only,) = telling_rows(study, compute_results(study).by_photo)
    assert (only.reason, only.order) == ("Clearest win for left", "wins:left")
    for _ in range(3):
        Participant().begin().finish("right")
    votes = compute_results(study).by_photo
    loss, dispute = telling_rows(study, votes)
    assert (loss.reason, dispute.reason) == ("Clearest loss for left", "Most disagreement")
    assert loss.row.stimulus.name != dispute.row.stimulus.name
    study.primary = ""
    assert telling_rows(study, votes)[0].reason == "Clearest win for right"


@pytest.mark.parametrize(("outcome", "first"), [("wins", [1, 0]), ("loses", [3, 2])])
def test_many_answers_make_a_clearer_win_or_loss_than_one(outcome, first):
    marks = pd.DataFrame({"total": [1, 11, 0, 1], "answers": [1, 12, 1, 12]})
    counts = Counts(pd.DataFrame(), {"left": marks}, pd.DataFrame())
    stimuli = [Listed(number, number, f"{number}.jpg", "free", 1) for number in range(4)]
    in_order = ordered(draft(), counts, stimuli, f"{outcome}:left")
    assert [stimulus.number for stimulus in in_order[:2]] == first
