import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from safetensors import safe_open

import cropping
from cropping.geometry.boxes import box_fault, iou
from cropping.geometry.candidates import candidates
from cropping.methods import registry
from cropping.methods.base import Batch
from cropping.methods.network import NetworkScorer
from cropping.methods.people import main_person, main_subject
from cropping.weights.files import SHIPPED, Weights, save_weights
from tests.helpers import DEMO, command, picture, rows_of, turned

CAT = DEMO / "close-ups" / "cat.jpg"
CRITERIA = ("aesthetic", "composition", "semantic")


@pytest.mark.parametrize("name", cropping.names())
def test_every_method_crops_every_shape_and_has_a_card(name):
    method = cropping.load(name)
    for size, aspect in (((400, 300), None), ((3000, 120), None), ((300, 500), "16:9")):
        photo = cropping.Photo(picture(size=size))
        photo.people = np.array([[10.0, 10, 90, 110]])
        box = method.crop(photo, aspect).box
        assert not box_fault(box, size)
        if aspect and name != "source":
            assert box.width / box.height == pytest.approx(16 / 9, rel=0.02)
    assert method.card.architecture
    assert ("reimplemented" in method.card.title) == (
        name in ("gaic", "ven", "vfn", "a2rl", "human-centric")
    )


def test_fusions_combine_the_three_scores():
    boxes = candidates(cropping.Photo(CAT).size)[::20]
    parts = np.array([cropping.load(name).score(CAT, boxes) for name in CRITERIA])
    assert not np.allclose(parts[0], parts[1])
    for name, expected in {
        "acs": parts.mean(0),
        "acs-min": parts.min(0),
        "acs-max": parts.max(0),
        "cs": parts[1:].mean(0),
    }.items():
        assert cropping.load(name).score(CAT, boxes) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("device", ["cpu", "torch-cpu"])
def test_a_score_depends_on_no_other_box_or_photo(device):
    acs, photos = (
        cropping.load("acs", device=device),
        [cropping.Photo(picture(n)) for n in range(3)],
    )
    photos.append(cropping.Photo(CAT))
    together = acs.score_batch(Batch(photos))
    for photo, scores in zip(photos, together, strict=True):
        assert acs.score(photo, candidates(photo.size)[7]) == pytest.approx(scores[7], abs=1e-4)


def test_the_fast_path_gives_the_scores_of_the_pytorch_network():
    fast, plain = cropping.load("acs", device="cpu"), cropping.load("acs", device="torch-cpu")
    for path in (CAT, picture(size=(300, 700)), DEMO / "outdoors" / "bridge.jpg"):
        boxes = candidates(cropping.Photo(path).size)
        assert fast.score(path, boxes) == pytest.approx(plain.score(path, boxes), abs=2e-3)


def test_cropping_on_a_cpu_imports_neither_torch_nor_django():
    script = (
        f"import cropping, sys; cropping.load('acs', device='cpu').crop(r'{CAT}');"
        " print(*sys.modules)"
    )
    modules = subprocess.run(
        [sys.executable, "-c", script], check=True, capture_output=True, text=True
    ).stdout.split()
    assert not {"torch", "django"} & set(modules)


def test_shipped_weights_are_small():
    sizes = {
        path.stem: path.stat().st_size
        for path in SHIPPED.glob("*.safetensors")
        if "backbone" not in path.stem
    }
    assert sum(sizes[name] for name in CRITERIA) < 20e6
    assert sum(sizes.values()) < 50e6


def test_missing_weights_are_an_error(tmp_path):
    assert "no weights" in command("crop", CAT, "--weights", tmp_path, fails=True).stderr


def test_a_criterion_from_another_package_joins_a_fusion(tmp_path, monkeypatch):
    (tmp_path / "leftish.py").write_text(
        "import cropping\n"
        "class Left(cropping.Criterion):\n"
        "    card = cropping.Card('Left', 'Likes the left.')\n"
        "    def judge(self, photo, boxes): return -boxes[:, 2]\n"
    )
    (info := tmp_path / "leftish-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: leftish\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[cropping.methods]\nleft = leftish:Left\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert (
        cropping.load("mean:semantic:left").crop(CAT).x2
        == candidates(cropping.Photo(CAT).size)[:, 2].min()
    )


class Side(cropping.Criterion):
    card = cropping.Card("Side", "Likes one side.")

    def __init__(self, direction):
        self.direction = direction

    def judge(self, photo, boxes):
        return self.direction * (boxes[:, 0] + boxes[:, 2])


@pytest.fixture
def sides(monkeypatch):
    cropping.names()
    monkeypatch.setattr(registry, "_factories", dict(registry._factories))
    cropping.register("to-left")(lambda loader: Side(-1))
    cropping.register("to-right")(lambda loader: Side(1))
    return cropping.load("to-left"), cropping.load("to-right")


def test_two_registered_instances_of_one_class_keep_their_own_crops(sides):
    (outcome,) = cropping.crop_many([CAT], sides)
    assert outcome.crops == {side.name: [side.crop(CAT)] for side in sides}
    assert outcome.crops["to-left"][0].x2 < outcome.crops["to-right"][0].x2
    assert sides[0].version != sides[1].version


def test_unnamed_instances_of_one_class_keep_their_own_scores_in_a_fusion():
    assert cropping.Fusion([Side(-1), Side(3)]).score(CAT, (10, 0, 90, 50)) == [100]


def test_scorers_with_other_candidates_are_fused_on_those_of_the_first_network():
    parts = [Side(0.01), cropping.load("gaic"), cropping.load("semantic")]
    boxes = candidates(cropping.Photo(CAT).size, grid="paper")
    best = boxes[sum(part.score(CAT, boxes) for part in parts).argmax()]
    assert cropping.Fusion(parts).crop(CAT).box == tuple(best)


def test_methods_that_would_hide_each_others_crops_are_refused():
    with pytest.raises(cropping.InputError, match="give each its own"):
        list(cropping.crop_many([CAT], [Side(-1), Side(1)]))


def test_a_version_outlasts_the_name_of_a_class():
    class Renamed(NetworkScorer):
        pass

    semantic = cropping.load("semantic")
    assert Renamed(semantic.weights).version == semantic.version


def test_the_main_subject_is_the_largest_unless_another_is_about_as_large_and_central():
    edge, middle, large = [0, 0, 0.21, 0.5], [0.4, 0.25, 0.6, 0.75], [0, 0, 0.5, 1]
    assert list(main_subject(np.array([edge, middle]))) == middle
    assert list(main_subject(np.array([edge, middle, large]))) == large


@pytest.mark.usefixtures("detector")
def test_the_detector_finds_the_astronaut_and_nobody_in_the_coffee():
    assert (
        iou(
            main_person(cropping.Photo(DEMO / "close-ups" / "astronaut.jpg")), (0.03, 0.03, 0.72, 1)
        )
        > 0.7
    )
    assert main_person(cropping.Photo(DEMO / "close-ups" / "coffee.jpg")) is None


def test_crop_reports_bad_files_and_goes_on(tmp_path):
    for folder in ("a", "b"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "写真.JPG").write_bytes(turned(picture(ord(folder)), 6))
    (tmp_path / "broken.jpg").write_bytes(b"no")
    files = [tmp_path / "a/写真.JPG", tmp_path / "broken.jpg", tmp_path / "b/写真.JPG", CAT]
    result = command("crop", *files, "--aspect", "1:1", "--out", tmp_path / "out", fails=True)
    rows = rows_of(result.stdout)
    assert [row["image"] for row in rows] == ["a/写真.JPG", "b/写真.JPG", "cat.jpg"]
    assert "broken.jpg: not a photo" in result.stderr
    side = int(rows[0]["x2"]) - int(rows[0]["x1"])
    assert Image.open(tmp_path / "out/a/写真.acs.jpg").size == (side, side)


def test_score_agrees_with_crop_and_keeps_the_rows_in_order(tmp_path):
    crops = rows_of(command("crop", CAT, DEMO / "outdoors/rocket.jpg", "--top", 3).stdout)
    assert [float(row["score"]) for row in crops[:3]] == sorted(
        (float(row["score"]) for row in crops[:3]), reverse=True
    )
    mixed = [crops[index] for index in (3, 0, 5, 1)]
    lines = [";".join(row[key] for key in ("image", "x1", "y1", "x2", "y2")) for row in mixed]
    (tmp_path / "boxes.csv").write_text(
        "\n".join(["My boxes", "Image;X1;Y1;X2;Y2", *lines, "", "cat.jpg;0;0;9000;20"]), "utf-8-sig"
    )
    result = command("score", tmp_path / "boxes.csv", "--images", DEMO, fails=True)
    *scored, overrun = rows_of(result.stdout)
    assert [float(row["score"]) for row in scored] == pytest.approx(
        [float(row["score"]) for row in mixed], abs=1e-4
    )
    assert overrun["score"] == ""
    assert "row 8, cat.jpg" in result.stderr


def test_given_people_replace_the_detector(tmp_path):
    (tmp_path / "people.csv").write_text("image,x1,y1,x2,y2\ncat.jpg,10,20,110,220\n")
    output = command(
        "crop", CAT, "--method", "person-box", "--people", tmp_path / "people.csv"
    ).stdout
    assert "cat.jpg,person-box,10,20,110,220," in output


def test_weights_record_their_architecture_and_another_is_refused_by_name(tmp_path):
    shipped, path = Weights(SHIPPED / "gaic.safetensors"), tmp_path / "mine.safetensors"
    contents = (shipped.part(""), shipped.card, shipped.training_photos)
    save_weights(path, *contents, **shipped.options)
    with safe_open(path, "numpy") as file:
        recorded = file.metadata()["architecture"]
    assert json.loads(recorded)["preview_side"] == 256
    assert Weights(path).options == shipped.options  # which are a part of its version
    larger = recorded.replace("mobilenetv2_100", "convnext_tiny")
    save_weights(path, *contents, kind=shipped.kind, architecture=larger)
    assert "convnext_tiny" in command("crop", CAT, "--method", path, fails=True).stderr
