import json

import numpy as np
import pytest

import cropping
from cropping.datasets import read_dataset
from cropping.training.ranker import ven_rankings, vfn_rankings
from tests.helpers import command, photo_folder, rows_of
from tests.library import layouts
from tests.library.files import CASES

PLACEHOLDERS = CASES / "fcdb-with-placeholders"
PAIR = {"crop_0": [0, 0, 99, 99], "crop_1": [9, 9, 99, 99], "vote_for_0": 4, "vote_for_1": 1}


def table(path, *rows):
    path.write_text("\n".join(["image,x1,y1,x2,y2", *rows]))
    return path


def fcdb_with_votes(folder, cropped, voted):
    """`cropped` has the photos' names by split."""
    for word, names in cropped.items():
        entries = [{"url": f"http://a.example/{name}", "crop": [0, 0, 99, 99]} for name in names]
        (folder / f"cropping_{word}_set.json").write_text(json.dumps(entries))
    entries = [{"url": f"https://b.example/{name}", "crops": [PAIR] * 2} for name in voted]
    (folder / "ranking_annotation.json").write_text(json.dumps(entries))
    for seed, name in enumerate(sorted(set(voted).union(*cropped.values()))):
        layouts.scene(folder / name, seed)
    return folder


def test_evaluate_names_and_leaves_out_photos_that_their_boxes_do_not_fit():
    result = command("evaluate", PLACEHOLDERS, "--method", "source", "--json")
    iou = json.loads(result.stdout)["methods"]["source"]["IoU"]
    assert (iou["n"], iou["value"]) == (2, 0.5)
    assert "gone1.jpg is left out: the box 0,0,790,560 overruns" in result.stderr
    assert "gone2.jpg is left out" in result.stderr


def test_train_names_them_too(tmp_path):
    result = command("train", "ven", PLACEHOLDERS, "--out", tmp_path, fails=True)
    assert "gone1.jpg: the box 0,0,790,560 overruns" in result.stderr


def test_a_dataset_clips_two_pixels_and_leaves_out_three(tmp_path):
    photo_folder(tmp_path, 3)
    table(tmp_path / "crops.csv", "0.jpg,-2,9,482,361", "1.jpg,0,0,483,99", "2.jpg,0,-3,99,99")
    dataset = read_dataset(tmp_path)
    assert [sample.crops.tolist() for sample in dataset.samples] == [[[0, 9, 480, 360]]]
    assert list(dataset.skipped) == ["1.jpg", "2.jpg"]


def test_widths_in_place_of_corners_refuse_the_whole_table(tmp_path):
    table(photo_folder(tmp_path, 2) / "crops.csv", "0.jpg,9,9,99,99", "1.jpg,200,9,99,99")
    with pytest.raises(cropping.InputError, match="not a width and a height"):
        read_dataset(tmp_path)


def test_score_clips_two_pixels_and_refuses_three(tmp_path):
    rows = ("0.jpg,0,9,480,360", "0.jpg,-1,9,482,361", "0.jpg,0,9,483,360")
    boxes = table(photo_folder(tmp_path, 1) / "boxes.csv", *rows)
    result = command("score", boxes, "--images", tmp_path, fails=True)
    exact, slight, far = rows_of(result.stdout)
    assert slight["score"] == exact["score"] != ""
    assert (slight["x2"], far["score"]) == ("482", "")
    score = cropping.load("acs").score(tmp_path / "0.jpg", (-1, 9, 482, 361))[0]
    assert score == pytest.approx(float(exact["score"]), abs=1e-4)


def test_score_refuses_the_boxes_of_a_smaller_copy(tmp_path):
    small, large = photo_folder(tmp_path / "small", 1, size=(240, 180)), tmp_path / "large"
    (boxes := tmp_path / "boxes.csv").write_text(command("crop", small).stdout)
    assert rows_of(command("score", boxes, "--images", small).stdout)[0]["score"]
    result = command("score", boxes, "--images", photo_folder(large, 1), fails=True)
    assert not rows_of(result.stdout)[0]["score"]
    assert "a copy of 240 x 180, and this photo is 480 x 360" in result.stderr


def test_given_people_are_clipped_likewise(tmp_path):
    people = table(photo_folder(tmp_path, 2) / "p.csv", "0.jpg,9,-1,99,362", "1.jpg,9,9,99,363")
    result = command("crop", tmp_path, "--method", "person-box", "--people", people, fails=True)
    assert "0.jpg,person-box,9,0,99,360," in result.stdout
    assert "1.jpg: in p.csv, the box 9,9,99,363 overruns" in result.stderr


def test_fcdb_keeps_photos_that_have_only_votes_and_trains_on_no_test_photo(tmp_path):
    trained, tested, voted = "1_abcdef_c.jpg", "2_abcdef_c.jpg", "3_abcdef_c.jpg"
    tested_in_another_size = "2_fedcba_o.jpg"
    cropped = {"training": [trained, tested], "testing": [tested]}
    names = [trained, tested, voted, tested_in_another_size]
    dataset = read_dataset(fcdb_with_votes(tmp_path, cropped, names))
    assert [(s.name, s.split, len(s.crops), len(s.pairs)) for s in dataset.samples] == [
        (trained, "train", 1, 2),
        (tested, "test", 1, 2),
        (voted, "train", 0, 2),
        (tested_in_another_size, "test", 0, 2),
    ]


@pytest.mark.parametrize("rankings", [ven_rankings, vfn_rankings])
def test_the_rankers_learn_from_a_photo_that_has_only_votes(rankings, tmp_path):
    (sample,) = read_dataset(fcdb_with_votes(tmp_path, {"testing": []}, ["a.jpg"])).split("train")
    assert [list(votes) for _, votes in rankings(sample, np.random.default_rng(0))] == [[4, 1]] * 2


def test_without_fcdbs_list_of_test_photos_votes_alone_are_not_trained_on(tmp_path):
    dataset = read_dataset(fcdb_with_votes(tmp_path, {"training": ["a.jpg"]}, ["a.jpg", "b.jpg"]))
    assert [sample.name for sample in dataset.split("train")] == ["a.jpg"]
    assert [sample.name for sample in dataset.split("all")] == ["a.jpg", "b.jpg"]


def test_a_damaged_dataset_is_refused_without_a_path_or_an_exception(tmp_path):
    (layouts.fcdb(tmp_path) / "data" / "training.jpg").unlink()
    assert read_dataset(tmp_path).skipped == {
        "training.jpg": "no such photo in the dataset's folder"
    }
    (tmp_path / "cropping_testing_set.json").write_text("[{")
    with pytest.raises(cropping.InputError, match=r"^[^/]* laid out differently$"):
        read_dataset(tmp_path)


def test_fcdb_leaves_out_one_file_under_two_flickr_ids(tmp_path):
    gone, also_gone, kept, copy = "1_abcdef.jpg", "2_abcdef.jpg", "3_abcdef.jpg", "3_abcdef_o.jpg"
    fcdb_with_votes(tmp_path, {"training": [gone], "testing": [also_gone, kept, copy]}, [])
    for source, target in ((gone, also_gone), (kept, copy)):
        (tmp_path / target).write_bytes((tmp_path / source).read_bytes())
    dataset = read_dataset(tmp_path, split="test")
    assert [sample.name for sample in dataset.samples] == [kept, copy]
    assert "placeholder" in dataset.skipped[also_gone]
