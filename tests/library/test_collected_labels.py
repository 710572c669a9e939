"""Datasets as studies collect them: many people's crops of a photo, at several shapes."""

import json

import pytest

from cropping.weights.files import Weights
from tests.helpers import command, photo_folder


def dataset(folder, header, *rows):
    """Two photos of 200 x 100, one to train on and one to test by, with the same rows."""
    photo_folder(folder, 2, size=(200, 100))
    splits = enumerate(("train", "test"))
    lines = [f"{photo}.jpg,{split},{row}" for photo, split in splits for row in rows]
    (folder / "crops.csv").write_text("\n".join([f"image,split,x1,y1,x2,y2,{header}", *lines]))
    return folder


def test_each_shape_is_judged_by_its_own_crops_beside_peoples_overlap(tmp_path):
    rows = ("0,0,200,100,free", "0,0,100,100,", "50,0,150,100,1:1", "0,0,100,100,1:1")
    dataset(tmp_path, "fixed_aspect", *rows)
    report = json.loads(command("evaluate", tmp_path, "--method=center", "--json").stdout)
    whole = report["floors"]["whole frame"]
    assert whole["IoU"]["value"] == 1
    assert whole["mean IoU, free shape"]["value"] == pytest.approx((1 + 1 / 2) / 2)
    for row in (report["methods"]["center"], whole):
        assert row["mean IoU, 1:1"]["value"] == pytest.approx((1 + 1 / 3) / 2)
        assert row["mean IoU"]["low"] is None  # two shapes of one photo are one cluster
    assert report["people"]["mean IoU"]["value"] == pytest.approx((1 / 2 + 1 / 3) / 2)


def test_a_shape_or_a_description_that_cannot_be_read_is_named(tmp_path):
    dataset(tmp_path, "fixed_aspect", "0,0,100,100,square")
    assert "crops.csv: 'square' is not" in command("evaluate", tmp_path, fails=True).stderr
    (tmp_path / "cropstudy-dataset.json").write_text("[]")
    assert "dataset.json is damaged" in command("evaluate", tmp_path, fails=True).stderr


@pytest.mark.usefixtures("backbone")
def test_a_simulated_table_marks_a_backbone_and_what_is_built_on_it(tmp_path):
    simulated = dataset(tmp_path / "simulated", "simulated", "0,0,100,100,TRUE")
    real = dataset(tmp_path / "real", "mos", "0,0,100,100,4", "50,0,200,100,2")
    quick = ("--out", tmp_path, "--epochs=1", "--set=view_side=64")
    command("train", "aesthetic-backbone", simulated, *quick)
    backbone = tmp_path / "aesthetic-backbone.safetensors"
    command("train", "aesthetic", real, "--backbone", backbone, *quick)
    card = Weights(tmp_path / "aesthetic.safetensors").card
    assert card.title == "Aesthetic (simulated labels)"
    assert "a box of its size in the farthest corner" in card.training
