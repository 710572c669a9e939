"""A plain function as a method, and the file of its boxes that states its own convention."""

import csv
import io
import re

import numpy as np
import openpyxl
import pytest
from bs4 import BeautifulSoup
from django.core.files.uploadedfile import SimpleUploadedFile

import cropping
from cropping.methods import registry
from studysite.crops import catalogue
from studysite.crops.box_files.named_boxes import read_named_boxes
from studysite.imagesets.importing import image_set_named
from tests.helpers import ROOT, command, photo_folder, picture, rows_of, turned
from tests.site.actors import form_data

pytestmark = pytest.mark.one_machine

BOX = (48, 36, 432, 324)  # on 480 x 360


@pytest.fixture(autouse=True)
def own_registry(monkeypatch):
    cropping.names()
    monkeypatch.setattr(registry, "_factories", dict(registry._factories))


@pytest.fixture
def folder(tmp_path):
    folder = photo_folder(tmp_path / "photos", 2)
    (folder / "=turned, é.jpg").write_bytes(turned(picture(2, (360, 480)), 6))
    return folder


def returning(box, **options):
    return cropping.method("mine", **options)(lambda image: box)


def middle(image):
    return np.array([0.1, 0.1, 0.9, 0.9]) * (*image.size, *image.size)


def test_a_function_crops_loads_stays_callable_and_can_be_defined_again(folder):
    @cropping.method
    def mine(image):
        """Keeps the middle."""
        assert image.mode == "RGB"
        return middle(image)

    assert mine.crop(folder / "0.jpg").box == tuple(mine(picture())) == BOX
    assert mine.crop(folder / "=turned, é.jpg").box == (36, 48, 324, 432)
    assert mine.crop(picture(), "1:1").box == (74, 14, 407, 347)
    assert mine.__doc__ in cropping.load("mine").card.architecture

    @cropping.method("mine", title="Mine", revision=2)
    def again(image, aspect):
        return 0, 0, 100 * (aspect or 3), 100

    loaded = cropping.load("mine")
    assert loaded.card.title == "Mine"
    assert loaded.version != mine.version
    assert loaded.crop(picture()).box == (0, 0, 300, 100)
    (outcome,) = cropping.crop_many([picture()], [loaded], "2:1")
    assert outcome.crops["mine"][0].box == (0, 0, 200, 100)
    with pytest.raises(cropping.InputError, match="already a method named center"):
        cropping.method("center")(middle)


@pytest.mark.parametrize(
    ("box", "options"),
    [
        (list(BOX), {}),
        (np.array([BOX], np.float32), {}),
        (cropping.Crop(*BOX, 0.5), {}),
        ((48, 36, 384, 288), {"layout": "xywh"}),
        ((36, 48, 324, 432), {"layout": "y1,x1,y2,x2"}),
        ((0.5, 0.5, 0.8, 0.8), {"layout": "cx,cy,w,h", "units": "fractions"}),
    ],
)
def test_a_box_comes_in_any_container_and_layout(box, options):
    assert returning(box, **options).crop(picture()).box == BOX


def test_a_box_that_cant_be_the_crop_is_an_error_that_names_the_photo(folder):
    for box, options, cause in [
        ((0.1, 0.1, 0.9, 1.03), {}, "looks like fractions"),
        (BOX, {"units": "fractions"}, "not in fractions"),
        ((300, 200, 100, 100), {}, "is empty"),
        ((0, 0, 600, 300), {}, "overruns"),
        ((2, 2, 30, 30), {}, "smaller copy"),
        ((0, 0, np.nan, 99), {}, "not all finite"),
        ([BOX, BOX], {}, "shape (2, 4)"),
        ({"box": BOX}, {}, "a dict"),
    ]:
        with pytest.raises(cropping.InputError, match=rf"0\.jpg.*{re.escape(cause)}"):
            returning(box, **options).crop(folder / "0.jpg")
    assert returning((2, 2, 30, 30), units="pixels").crop(picture()).box == (2, 2, 30, 30)
    assert returning((-1, 0, 482, 360)).crop(picture()).box == (0, 0, 480, 360)

    @cropping.method
    def shrinking(image):
        image.thumbnail((224, 224))
        return middle(image)

    with pytest.raises(cropping.InputError, match="resized the image in place"):
        shrinking.crop(picture())


def test_boxes_are_written_whole_or_not_at_all(folder, tmp_path, caplog):
    out = tmp_path / "out" / "mine.csv"
    (folder / "cut.jpg").write_bytes((folder / "0.jpg").read_bytes()[:2000])
    wide_only = cropping.method("mine")(lambda image: BOX if image.width == 480 else None)
    failures = cropping.write_boxes(wide_only, folder, out)
    assert list(failures) == ["=turned, é.jpg", "cut.jpg"]
    assert "returned no box" in failures["=turned, é.jpg"]
    assert "cut.jpg is left out: damaged" in caplog.text
    written = out.read_text()
    assert [row["image"] for row in rows_of(written)] == ["0.jpg", "1.jpg"]

    photo_folder(folder, 3, first=3)
    ends = iter(range(100, 150))
    for function, cause in [
        (lambda image: BOX, "turned, é.jpg.*overruns"),
        (lambda image: 1 / 0, "every photo failed.*ZeroDivisionError"),
        (lambda image: (9, 9, next(ends), 140), "all lie in the top left corner"),
    ]:
        with pytest.raises(cropping.InputError, match=cause):
            cropping.write_boxes(cropping.method("mine")(function), folder, out)
    assert [path.read_text() for path in out.parent.iterdir()] == [written]


def test_written_boxes_import_with_no_flags_however_they_are_saved(
    admin, folder, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    command("import_images", folder, "--name=farm")
    out = tmp_path / "mine.csv"
    cropping.write_boxes(cropping.method(middle), folder, out, aspects=["free", "16:9", 1.5])

    def imported(file, *flags):
        command("import_boxes", file, "--name=ours", "--afresh", *flags)
        members = image_set_named("farm").members
        return {
            (members.get(photo=crop.photo).name, crop.aspect or "free"): crop.box
            for crop in catalogue.current("ours").crops.all()
        }

    boxes = imported(out)
    assert len(boxes) == 9
    assert boxes["=turned, é.jpg", "free"] == (36, 48, 324, 432)
    assert boxes["0.jpg", "16:9"] == cropping.load("middle").crop(picture(), "16:9").box
    named, faults = read_named_boxes(out.read_bytes())
    sizes = {path.name: cropping.Photo(path).size for path in folder.iterdir()}
    assert {(one.photo, one.shape): one.box(sizes[one.photo]) for one in named} == boxes
    assert ({one.method for one in named}, faults) == ({"middle"}, [])

    header, *rows = csv.reader(io.StringIO(out.read_text()))
    resaved = "\r\n".join(";".join(row) for row in [["Run 3"], header, *sorted(rows)])
    (tmp_path / "excel.csv").write_text(resaved, "utf-8-sig")
    book = openpyxl.Workbook()
    for row in [header, *rows]:
        book.active.append([int(cell) if cell.isdigit() else cell.lstrip("'") for cell in row])
        book.active.cell(book.active.max_row, 1).data_type = "s"
    book.save("excel.xlsx")
    assert imported("excel.csv") == imported("excel.xlsx", "--units=pixels", "--yes") == boxes

    upload = {"name": "sent", "file": SimpleUploadedFile("mine.csv", out.read_bytes())}
    checked = admin.post("/methods/boxes/", form_data(admin.get("/methods/boxes/")) | upload)
    seen = BeautifulSoup(checked.content, "html.parser").select_one("[name=confirm]")["value"]
    admin.post("/methods/boxes/", form_data(checked) | {"confirm": seen})
    assert {crop.box for crop in catalogue.current("sent").crops.all()} == set(boxes.values())

    def refusal(content, *flags):
        (tmp_path / "bad.csv").write_text(content)
        return command("import_boxes", "bad.csv", "--name=bad", *flags, fails=True).stderr

    text = out.read_text()
    assert "frame as upright, and not stored" in refusal(text, "--frame=stored")
    assert "another convention" in refusal(text.replace("upright", "stored", 1))
    assert "row 11, 1.jpg: it does not state" in refusal(f"{text}1.jpg,x,1x1,0,0,99,99")
    mistyped = text.replace("upright", "stord")
    assert "'xyxy pixels stord original', is not like" in refusal(mistyped)
    with pytest.raises(cropping.InputError, match="is not like"):
        read_named_boxes(mistyped.encode())
    assert "(--layout, --frame, --size)" in refusal("0.jpg,0,0,99,99", "--units=pixels")


def test_the_crop_commands_file_imports_with_no_flags_also_from_smaller_copies(
    folder, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    command("import_images", folder, "--name=farm")

    def imported(file, *flags):
        command("import_boxes", file, "--name=ours", "--afresh", *flags)
        return sorted(crop.box for crop in catalogue.current("ours").crops.all())

    (file := tmp_path / "boxes.csv").write_text(command("crop", folder, "--method=center").stdout)
    boxes = sorted(cropping.load("center").crop(path).box for path in folder.iterdir())
    flags = ("--layout=x1,y1,x2,y2", "--units=pixels", "--frame=upright", "--yes")
    assert imported(file) == imported(file, *flags) == boxes
    assert imported(ROOT / "tests/site/box_cases/from-crop.csv") == [(20, 40, 400, 300)]


def test_the_crop_commands_file_is_read_without_a_database():
    boxes, faults = read_named_boxes(
        b"image,method,x1,y1,x2,y2,score\na.jpg,acs,0,0,90,90,1\na.jpg,acs,5,5,90,90,1\n"
        b"a.jpg,center,9,9,90,90,\nb.jpg,center,9,9,90,90,\nb.jpg,center,0,0,90,90,\n"
    )
    assert [(one.photo, one.shape, one.method, one.box((99, 99))) for one in boxes] == [
        ("a.jpg", "", "acs", (0, 0, 90, 90)),
        ("a.jpg", "", "center", (9, 9, 90, 90)),
    ]
    assert faults == ["row 5 and row 6: two crops of b.jpg"]
