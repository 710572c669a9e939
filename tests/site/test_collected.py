"""A study's answers become a dataset, a model learns from it, and the next study tests that."""

import io
import json
import zipfile

import pandas as pd
import pytest
from PIL import Image

from cropping.weights.files import Weights
from studysite.participation.erasure import erase
from studysite.participation.models import Visit
from studysite.participation.simulated import simulate_crowd
from studysite.studies.models import Stimulus, Study
from tests.helpers import command, photo_folder
from tests.site.actors import Participant, add_photos, content, opened
from tests.site.drawing import Drawer

pytestmark = pytest.mark.one_machine
CORNERS = ["x1", "y1", "x2", "y2"]
LEFT, RIGHT, WHOLE = (0, 0, 360, 360), (120, 60, 480, 360), (0, 0, 480, 360)


def exported(folder, name, *options):
    said = command("export_dataset", "test", "--out", folder, *options).stderr
    return pd.read_csv(folder / name, keep_default_na=False), said


def wins(pairs):
    """The votes for one box against another, over all photos."""
    votes = {}
    for row in pairs.itertuples(index=False):
        a, b = row[1:5], row[5:9]
        for pair, count in (((a, b), row.a_votes), ((b, a), row.b_votes)):
            if count:
                votes[pair] = votes.get(pair, 0) + count
    return votes


def position(participant, method):
    """Where the method's option is on the screen, looked up behind the participant's back."""
    (trial, *_) = json.loads(participant.page.select_one("#trials").text)["trials"]
    options = [option for stimulus in Stimulus.objects.all() for option in stimulus.options]
    addresses = {f"/options/{one['file']}.jpg" for one in options if method in one["methods"]}
    return next(at for at, (address, *_) in enumerate(trial["options"], 1) if address in addresses)


def figures(dataset, *options):
    return json.loads(command("evaluate", dataset, "--json", *options).stdout)


def simulated(**settings):
    opened(**settings)
    Study.objects.update(simulated=True)
    simulate_crowd(Study.objects.get())


@pytest.mark.usefixtures("teachers")
def test_drawn_crops_train_a_model_that_the_next_study_tests_on_other_photos(tmp_path):
    add_photos(5, ["street"])
    simulated(task="draw", methods=["center"], aspects=["free", "1:1"], participants=6)
    dataset, weights = tmp_path / "crops.zip", tmp_path / "semantic.safetensors"
    command("export_dataset", "test", "--out", dataset, "--test=0.4", "--val=0")
    command("train", "semantic", dataset, "--out", tmp_path, "--epochs=1", "--title=Ours")

    card = Weights(weights).card
    assert card.title == "Semantic (simulated labels)"
    assert "on 3 photos of Ours, by smooth L1" in card.training
    assert "6 simulated participants gave 60 drawn crops on 5 photos" in card.training
    report = figures(dataset, "--method", weights)
    (own,) = report["methods"].values()
    assert report["simulated"]
    assert own["mean IoU, 1:1"]["n"] == own["mean IoU, free shape"]["n"] == 2
    assert own["crop area, 1:1"]["value"] <= 0.75
    assert report["floors"]["whole frame"]["crop area, 1:1"]["value"] == 0.75
    assert 0.5 < report["people"]["mean IoU"]["value"] < 1

    command("import_weights", weights, "--name=ours")
    following = opened(slug="next", methods=["ours", "left"])
    assert following.left_out == {"it was used to train or fit ours": 3}
    photos = pd.read_csv(io.BytesIO(zipfile.ZipFile(dataset).read("photos.csv")))
    tested = set(photos["name"][photos["split"] == "test"])
    assert set(following.stimuli.values_list("name", flat=True)) == tested
    assert "simulated labels" in following.titles["ours"]
    assert Participant("/s/next/").begin().finish("ours").options == []
    assert following.visits.get().completed


def test_only_crops_that_count_are_exported_in_the_pixels_of_the_exported_photos(tmp_path, admin):
    command("import_images", photo_folder(tmp_path / "wide", 5, size=(5120, 320)), "--name=wide")
    checks = {"practice_trials": 1, "repeats": 1, "too_fast_ms": 0, "exclude_on": ["uncropped"]}
    opened(task="draw", methods=["source"], **checks)
    refusal = command("export_dataset", "test", "--out", tmp_path / "early", fails=True)
    assert "no answers yet" in refusal.stderr
    Drawer().begin().draw_all(lambda trial: (1000, 20, 5120, 300))
    early, _ = exported(tmp_path / "early", "photos.csv")
    Drawer().begin().draw_all(lambda trial: (0, 0, 5120, 320))
    Drawer().begin().draw_all(lambda trial: (0, 0, 320, 320))
    erase(Visit.objects.latest("pk"))

    crops, said = exported(tmp_path / "late", "crops.csv")
    assert crops[CORNERS].to_numpy().tolist() == [[800, 16, 4096, 240]] * 5
    with Image.open(tmp_path / "late" / crops["image"][0]) as photo:
        assert photo.size == (4096, 256)
    assert "1 participant gave 5 drawn crops on 5 photos" in said
    assert list(crops["split"]) == list(early["split"])
    assert sorted(crops["split"]) == ["test", *["train"] * 4]
    again = command("export_dataset", "test", "--out", tmp_path / "late", fails=True)
    assert "not an empty folder" in again.stderr
    archive = zipfile.ZipFile(io.BytesIO(content(admin.get("/api/studies/test/dataset.zip"))))
    assert archive.read("crops.csv") == (tmp_path / "late" / "crops.csv").read_bytes()


@pytest.mark.usefixtures("teachers")
def test_choices_become_pair_votes_that_a_scorer_learns_from(tmp_path):
    add_photos(2, ["street"])
    command("import_crops", photo_folder(tmp_path / "seams", 2, size=(200, 360)), "--name=seams")
    opened(methods=["left", "twin", "right", "source", "seams"], no_preference=True)
    picker, doubter = Participant().begin(), Participant().begin()
    picker.send(option=position(picker, "left")).send(option=position(picker, "left"))
    doubter.send(option="none").send(option=position(doubter, "right"))
    pairs, said = exported(tmp_path / "pairs", "pairs.csv", "--test=0.5")
    votes = wins(pairs.replace({"a_x1": {2: 0}, "b_x1": {2: 0}}))  # either twin stands for both
    assert votes == {(LEFT, RIGHT): 2, (LEFT, WHOLE): 2, (RIGHT, LEFT): 1, (RIGHT, WHOLE): 1}
    assert "3 pair votes on finished images" in said
    assert "1 answer of no preference" in said
    command("train", "semantic", tmp_path / "pairs", "--out", tmp_path, "--epochs=1")
    card = Weights(tmp_path / "semantic.safetensors").card
    assert card.title == "Semantic"
    assert "the share of people's votes on its pairs" in card.training
    assert any(name.startswith("all pairs") for name in card.scores)


def test_a_worst_pick_and_a_ranking_order_all_three_pairs(tmp_path):
    add_photos(1, ["street"])
    opened(best_and_worst=True)
    Participant().begin().pick("right").pick("source")
    ordered = {(RIGHT, LEFT): 1, (RIGHT, WHOLE): 1, (LEFT, WHOLE): 1}
    assert wins(exported(tmp_path / "worst", "pairs.csv")[0]) == ordered

    opened(slug="ranks", task="rank")
    ranker = Participant("/s/ranks/").begin()
    order = enumerate(("right", "left", "source"), start=1)
    ranker.send(**{f"rank-{position(ranker, method)}": rank for rank, method in order})
    command("export_dataset", "ranks", "--out", tmp_path / "ranks")
    assert wins(pd.read_csv(tmp_path / "ranks" / "pairs.csv")) == ordered


def test_one_groups_answers_make_a_dataset_of_their_own(tmp_path):
    add_photos(1, ["street"])
    simulated(groups={"expert": 1, "novice": 2})
    assert "(1 in expert and 2 in novice)" in exported(tmp_path / "all", "pairs.csv")[1]
    pairs, _ = exported(tmp_path / "experts", "pairs.csv", "--group=expert")
    assert sum(wins(pairs).values()) == 2
    unknown = command("export_dataset", "test", "--out", tmp_path / "no", "--group=x", fails=True)
    assert "it has expert, novice" in unknown.stderr


def test_ratings_become_mean_scores_and_few_boxes_get_no_trivial_accuracy(tmp_path, admin):
    add_photos(2, ["street"])
    simulated(task="rate", participants=4)
    crops, said = exported(tmp_path / "rated", "crops.csv")
    votes = pd.read_csv(io.BytesIO(content(admin.get("/api/studies/test/votes.csv"))))
    assert sorted(crops["mos"]) == sorted(votes.groupby(["image", "method"])["rating"].mean())
    assert set(crops["ratings"]) == {4}
    assert "no person gave them" in said
    larger = figures(tmp_path / "rated", "--floors-only", "--split=all")["floors"]["larger crop"]
    assert list(larger) == ["PLCC", "SROCC", "Acc1/1"]
