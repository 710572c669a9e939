import io
import zipfile

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

import cropping
from cropping.methods.network import NetworkScorer
from studysite.core import files
from studysite.crops import catalogue
from studysite.crops.models import Crop
from studysite.crops.requesting import request_crops
from studysite.imagesets.models import RENDITIONS, ImageSet, Photo, Upload
from tests.helpers import encoded, picture, turned
from tests.site.actors import text, work

pytestmark = pytest.mark.stored_files


def upload(admin, named, name="street"):
    page = admin.post("/sets/new/", {"name": name}).url
    admin.post(
        page, {"files": [SimpleUploadedFile(name, content) for name, content in named.items()]}
    )
    return page.removesuffix("upload/")


def test_a_zip_as_people_make_it(admin, django_capture_on_commit_callbacks):
    members = {
        "day 1/IMG.JPG": turned(picture(1), 6),
        "day 2/IMG.JPG": encoded(picture(2)),
        "../../夕焼け.heic": encoded(picture(3), "HEIF"),
        "later/copy.jpg": encoded(picture(2)),
        "__MACOSX/day 1/._IMG.JPG": b"litter",
        "cut.jpg": encoded(picture(4))[:2000],
        "sliver.png": encoded(Image.new("RGB", (1, 200)), "PNG"),
    }
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    zipfile.ZipFile(empty := io.BytesIO(), "w").close()
    zips = {"photos.ZIP": packed.getvalue(), "fake.zip": b"no", "empty.zip": empty.getvalue()}
    sheet = upload(admin, zips)
    assert "Reading 3 files" in text(admin.get(sheet))
    raw = Upload.objects.first().file
    with django_capture_on_commit_callbacks(execute=True):
        work()
    assert set(ImageSet.objects.get().members.values_list("name", flat=True)) == {
        "day 1/IMG.JPG",
        "day 2/IMG.JPG",
        "夕焼け.heic",
    }
    page = text(admin.get(sheet))
    for line in (
        "later/copy.jpg: a duplicate of day 2/IMG.JPG",
        "cut.jpg: damaged",
        "sliver.png: too small",
        "fake.zip: not a ZIP",
        "empty.zip: a ZIP with nothing in it",
    ):
        assert line in page
    assert "MACOSX" not in page
    assert not default_storage.exists(raw)
    for photo in Photo.objects.all():
        assert photo.size == (480, 360)
        assert not any(
            Image.open(io.BytesIO(files.read(photo.file(one)))).getexif() for one in RENDITIONS
        )


def test_more_than_a_hundred_files_in_one_form(admin):
    upload(admin, {f"{n}.jpg": b"x" for n in range(150)})
    assert Upload.objects.count() == 150


def test_the_sites_crops_are_the_librarys_and_are_computed_once(admin, monkeypatch):
    content = turned(picture(5, (1600, 900)), 8)
    upload(admin, {"a.jpg": content})
    work()
    crops = {crop.method.name: crop.box for crop in Crop.objects.all()}
    assert crops == {
        name: cropping.load(name).crop(content).box for name in catalogue.DEFAULT_METHODS
    }
    lowest = cropping.load("acs-min").crop(content).box
    monkeypatch.setattr(NetworkScorer, "compute_scores", None)
    upload(admin, {"again.jpg": content}, "another")
    request_crops([Photo.objects.get().pk], [catalogue.current("acs-min")])
    work()
    assert Crop.objects.filter(state="done").count() == 6
    assert Crop.objects.get(method__name="acs-min").box == lowest
