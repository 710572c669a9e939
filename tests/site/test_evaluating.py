"""Imported methods and files of boxes are measured, by the command and on a set's page."""

import json

import pytest
from PIL import Image

from studysite.core.locations import SQLITE_FILE
from studysite.crops.models import Crop
from studysite.imagesets.models import ImageSet
from tests import onnx_files
from tests.helpers import command, photo_folder, picture, rows_of
from tests.site.actors import add_boxes, content, text, work


def dataset_in(folder, *boxes, count=4):
    photo_folder(folder, count)
    rows = [f"{n}.jpg,{box}" for n in range(count) for box in boxes]
    (folder / "crops.csv").write_text("\n".join(["image,fixed_aspect,x1,y1,x2,y2", *rows]))
    return folder


def figures(dataset, *methods, options=()):
    named = (f"--method={method}" for method in methods)
    return json.loads(command("evaluate", dataset, *named, *options, "--json").stdout)


@pytest.mark.one_machine
def test_a_file_from_crop_gives_the_figures_of_its_methods(tmp_path, monkeypatch):
    monkeypatch.setenv("CROPSTUDY_DATA", str(tmp_path / "data"))
    dataset, file = dataset_in(tmp_path / "mine", "free,40,30,400,300"), tmp_path / "boxes.csv"
    cropped = command("crop", dataset, "--method=smartcrop", "--method=center", "--top=3").stdout
    file.write_text(cropped)
    assert figures(dataset, file)["methods"] == figures(dataset, "smartcrop", "center")["methods"]

    file.write_text(cropped.replace("3.jpg,center", "other/33.jpg,center"))
    found = figures(dataset, "center", file, options=["--out", tmp_path / "out"])
    assert list(found["methods"]) == ["center", "smartcrop", "center (boxes.csv)"]
    assert {row["IoU"]["n"] for row in (found["methods"] | found["floors"]).values()} == {3}
    assert "Left out: 1 photo (center" in (tmp_path / "out" / "evaluation.tex").read_text()
    assert not (tmp_path / "data" / SQLITE_FILE).exists()


@pytest.mark.one_machine
def test_a_file_is_judged_at_each_shape_and_never_on_another_size(tmp_path):
    dataset = dataset_in(tmp_path / "mine", "free,0,0,400,300", "1:1,0,0,300,300", count=3)
    file = tmp_path / "ours.csv"
    rows = [
        f"{n}.jpg,{box},{size}"
        for n, size in enumerate(["480,360", "480,360", "960,720"])
        for box in ("free,0,0,200,300", "1x1,0,0,150,150")
    ]
    file.write_text("\n".join(["image,aspect,x1,y1,x2,y2,image_width,image_height", *rows]))
    found = figures(dataset, file)
    ours = found["methods"]["ours"]
    assert (ours["IoU, free shape"]["value"], ours["IoU, 1:1"]["value"]) == (0.5, 0.25)
    assert found["left_out"] == {"2.jpg": "the box of ours is of a photo of another size"}
    square = figures(dataset, file, options=["--aspect=1.0"])["methods"]["ours"]
    assert square["IoU"] == ours["IoU, 1:1"]
    refusal = command("evaluate", dataset, "--aspect=16:9", fails=True).stderr
    assert "it has free and 1:1" in refusal


@pytest.mark.one_machine
def test_a_photo_that_a_model_has_no_box_for_is_left_out_for_all(tmp_path):
    dataset = dataset_in(tmp_path / "mine", "free,0,0,400,300", count=3)
    Image.new("RGB", (480, 360), "white").save(dataset / "1.jpg")
    (tmp_path / "m.onnx").write_bytes(onnx_files.troubled_by_white("stumbles").SerializeToString())
    options = ("--size=64x32", "--layout=x1,y1,x2,y2", "--units=fractions", "--yes")
    command("import_model", tmp_path / "m.onnx", "--name=ours", *options)
    found = figures(dataset, "center", "ours")
    assert found["left_out"]["1.jpg"].startswith("ours has no crop of it")
    assert [row["IoU"]["n"] for row in found["methods"].values()] == [2, 2]


def test_the_page_gives_the_commands_numbers_and_never_judges_people_by_themselves(
    signed_in, tmp_path, no_reports
):
    dataset = dataset_in(tmp_path / "mine", "free,0,0,400,300", "free,0,0,400,150")
    command("import_dataset", dataset, "--name", "street")
    Crop.objects.filter(corners=None).delete()  # the sheet's
    street, researcher = ImageSet.objects.get(), signed_in("researcher")
    add_boxes("ours", {f"{n}.jpg": f"0,0,{100 * (n + 1)},300" for n in range(3)}, [street])

    asked = {"method": ["center", "ours", "human"], "aspect": "free"}
    page = researcher.post(f"/sets/{street.pk}/evaluate/", asked).url
    assert "0 of 4 crops are ready" in text(researcher.get(page))
    work()
    shown = text(researcher.get(page))
    assert "ours 0.500 [0.250, 0.750]" in shown
    assert "People with each other – 0.500" in shown
    assert "human has no figures: its crops are among the references" in shown
    assert "same 3 photos. Left out: 1 photo (ours has no crop of it)." in shown

    named = [f"--method={name}" for name in asked["method"]]
    command("evaluate", "street", *named, "--out", tmp_path)
    download = page.replace("evaluate/", "evaluation.csv")
    for name in ("evaluation.csv", "evaluation.tex"):
        served = content(researcher.get(page.replace("evaluate/", name)))
        assert served == (tmp_path / name).read_bytes()
    rows = rows_of(content(researcher.get(download)).decode())
    assert {row["name"] for row in rows if row["kind"] == "method"} == {"center", "ours"}
    of_set = figures("street", "center", "ours", "source")
    assert figures(dataset, "center", "ours", "source")["methods"] == of_set["methods"]

    picture(0, (640, 480)).save(dataset / "0.jpg")
    assert "or of another size" in figures(dataset, "ours")["left_out"]["0.jpg"]

    add_boxes("ours", {"3.jpg": "0,0,400,200"}, [street])
    assert "has changed since" in text(researcher.get(page))
    assert researcher.get(download).status_code == 400
    researcher.post(f"/sets/{street.pk}/evaluate/", asked)
    work()
    assert "same 4 photos. None was left out." in text(researcher.get(page))
