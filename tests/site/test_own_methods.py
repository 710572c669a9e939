import io
import shutil
from functools import partial
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from cropping.images.sources import Entry
from cropping.weights.files import SHIPPED
from studysite.crops import catalogue
from studysite.crops.models import Crop, DatasetUpload, People
from studysite.imagesets.importing import import_entries
from studysite.imagesets.models import ImageSet
from tests.helpers import ROOT, encoded, photo_folder, picture
from tests.library import layouts
from tests.site.actors import Participant, draft, form_data, opened, submit, table, text, work

pytestmark = pytest.mark.stored_files

BOX = (48, 36, 240, 270)


def test_boxes_are_shown_with_their_faults_before_they_are_imported(admin, photos):
    rows = [
        "image,x1,y1,x2,y2",
        "0.jpg,48,36,240,270",
        "1.jpg,0,0,483,100",
        "2.jpg,9,9,9,99",
        "x.jpg,0,0,9,9",
        "3.jpg,NaN,,,",
    ]
    data = form_data(admin.get("/methods/boxes/")) | {
        "name": "Ours",
        "file": SimpleUploadedFile("b.csv", "\n".join(rows).encode()),
    }
    unstated = admin.post("/methods/boxes/", data)
    assert "give their layout, units, frame and size" in text(unstated)
    checked = admin.post(
        "/methods/boxes/",
        form_data(unstated)
        | {"layout": "x1,y1,x2,y2", "units": "pixels", "frame": "upright", "size": "original"},
    )
    for fault in (
        "row 3, 1.jpg: the box overruns",
        "row 4, 2.jpg: the box is empty",
        "row 5, x.jpg: no such",
        "row 6, 3.jpg",
        "without a crop: 7",
    ):
        assert fault in text(checked)
    confirm = {
        "confirm": BeautifulSoup(checked.content, "html.parser").select_one("[name=confirm]")[
            "value"
        ]
    }
    admin.post("/methods/boxes/", form_data(checked) | confirm | {"frame": "stored"})
    assert "ours" not in catalogue.method_names()
    admin.post("/methods/boxes/", form_data(checked) | confirm)
    assert catalogue.current("ours").crops.get().box == BOX

    draft(methods=["ours", "source"])
    assert "1.jpg: ours has no crop" in text(admin.post("/studies/test/act/", {"action": "open"}))
    for action in ("leave-out", "open"):
        admin.post("/studies/test/act/", {"action": action})
    assert "7 photos, each because it has no crop by ours" in text(admin.get("/studies/test/"))
    Participant().begin().finish()
    assert list(table(admin)["image"]) == ["0.jpg"]


def test_finished_images_are_options_like_any_other(admin, photos):
    page = admin.post("/sets/new/", {"name": "warped", "holds_crops": ""}).url
    admin.post(
        page,
        {
            "files": [
                SimpleUploadedFile(f"{n}.png", encoded(picture(50 + n, (500, 300)), "PNG"))
                for n in range(8)
            ]
        },
    )
    work()
    page = page.replace("upload", "method")
    checked = admin.post(page, form_data(admin.get(page)) | {"name": "warp"})
    admin.post(
        page,
        form_data(checked)
        | {
            "confirm": BeautifulSoup(checked.content, "html.parser").select_one("[name=confirm]")[
                "value"
            ]
        },
    )
    opened(methods=["warp", "left"])
    person = Participant().begin()
    sizes = sorted(
        Image.open(io.BytesIO(person.client.get(one).content)).size for one in person.options
    )
    assert sizes == [(360, 360), (464, 278)]


def test_weights_never_replace_a_built_in_method_and_only_safetensors_are_taken(admin, photos):
    before = opened(methods=["semantic", "source"], images_per_set=1)
    pickled = admin.post(
        "/methods/weights/",
        {"name": "mine", "file": SimpleUploadedFile("model.pt", b"\x80\x04pickle")},
    )
    assert "odel.pt is not a whole safetensors file" in text(pickled)
    with (SHIPPED / "gaic.safetensors").open("rb") as file:
        refused = admin.post("/methods/weights/", {"name": "Semantic", "file": file})
        assert "is a built-in method" in text(refused)
        file.seek(0)
        assert (
            admin.post("/methods/weights/", {"name": "mine", "file": file}).url == "/method/mine/"
        )
    after = opened(slug="after", methods=["mine", "gaic"], images_per_set=1)
    assert "own weights" in after.titles["mine"]
    assert catalogue.current("semantic").is_built_in
    assert before.arms.get(position=0).method.card.title == "Semantic"
    assert all(len(stimulus.options) == 1 for stimulus in after.stimuli.all())


@pytest.mark.parametrize("layout", [layouts.fcdb, layouts.flms, layouts.icdb])
def test_a_dataset_imports_its_test_split_with_the_method_human(admin, tmp_path, layout):
    with Path(shutil.make_archive(tmp_path / "packed", "zip", layout(tmp_path / "data"))).open(
        "rb"
    ) as file:
        admin.post("/sets/dataset/", {"name": "published", "split": "test", "file": file})
    work()
    assert ImageSet.objects.get().members.count() == 1
    assert catalogue.current("human").crops.get().box == (10, 20, 110, 220)


def test_a_method_is_not_judged_on_photos_that_it_was_trained_on(admin, photos, shared):
    seen = Image.open(shared / "fcdb/images/1007927655_c82216f632_o.jpg").reduce(2)
    list(import_entries(photos[0], [Entry("renamed.webp", partial(encoded, seen, "WEBP"))]))
    assert draft(methods=["acs", "source"]).stimuli.count() == 8
    assert "1 photo, each because it was used to train or fit acs" in text(
        admin.get("/studies/test/")
    )
    assert draft(methods=["center", "source"]).stimuli.count() == 9


def test_given_people_show_on_the_sheet_with_the_heat_map(admin, photos):
    rows = "\n".join(f"{n}.jpg,100,50,200,300" for n in range(4))
    admin.post(
        "/methods/people/",
        {"image_sets": [photos[0].pk], "file": SimpleUploadedFile("p.csv", rows.encode())},
    )
    sheet = admin.post(
        f"/sets/{photos[0].pk}/crop/", {"method": ["human-centric", "person-box"]}
    ).url
    work()
    assert {crop.box for crop in Crop.objects.filter(method__name="person-box")} == {
        (100, 50, 200, 300)
    }
    page = BeautifulSoup(admin.get(sheet).content, "html.parser")
    assert page.select_one(".person")["d"].startswith("M100 50H200V300")
    assert Image.open(io.BytesIO(admin.get(page.select_one(".heat")["href"]).content)).size == (
        64,
        64,
    )


def test_a_datasets_placeholders_are_named_and_left_out(admin, tmp_path):
    case = ROOT / "tests/library/cases/fcdb-with-placeholders"
    with Path(shutil.make_archive(tmp_path / "packed", "zip", case)).open("rb") as file:
        sheet = admin.post("/sets/dataset/", {"name": "fcdb", "split": "test", "file": file}).url
    work()
    page = text(admin.get(sheet))
    assert ("2 photos" in page, "gone1.jpg: the box" in page, "gone2.jpg" in page) == (True,) * 3


def test_a_failed_dataset_names_no_path_on_the_server(admin, tmp_path, settings):
    packed = shutil.make_archive(tmp_path / "packed", "zip", photo_folder(tmp_path / "loose", 1))
    with Path(packed).open("rb") as file:
        sheet = admin.post("/sets/dataset/", {"name": "é" * 100, "split": "test", "file": file}).url
    work()
    assert DatasetUpload.objects.get().state == "failed"
    for page in (sheet, "/status/"):
        assert DatasetUpload.objects.get().error in text(admin.get(page))
        assert settings.DATA.name not in admin.get(page).text


def test_people_are_imported_where_their_photos_are_and_the_rest_listed(admin, photos):
    file = SimpleUploadedFile("p.csv", b"0.jpg,1,1,99,99\n1.jpg,1,1,99,99\nother.jpg,1,1,99,99")
    said = submit(admin, "/methods/people/", file=file)
    assert "2 photos got people from this file. Left out: row 3, other.jpg" in said
    assert len(People.objects.get().boxes) == 2
