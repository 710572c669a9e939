"""A site that was installed without the extra `people`."""

import sys

import pytest

from cropping.common.errors import InputError
from studysite.contents.models import Detection
from studysite.crops.models import Crop, People
from studysite.imagesets.models import Photo
from studysite.participation.closing import close_study
from studysite.references.models import Evaluation
from studysite.studies.models import Study
from studysite.work.models import Worker
from studysite.work.presence import report
from tests.helpers import command, photo_folder
from tests.site.actors import draft, opened, submit, text
from tests.site.test_metrics import add_references

ON_PAGES = 'install it with `python -m pip install "timm>='
IN_COMMANDS = f'install it with `{sys.executable} -m pip install "timm>='
METHODS = ["left", "person-box"]


@pytest.fixture(autouse=True)
def no_detector(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)


def give_people(photos):
    People.objects.create(boxes={photo.digest: [[40, 40, 200, 300]] for photo in photos})


def test_a_study_is_refused_until_every_photo_has_its_people(admin, photos):
    page = submit(admin, "/new-study/", methods=METHODS, image_sets=[photos[0].pk])
    assert "Finding people for person-box in 4 photos needs the extra `people`" in page
    assert ON_PAGES in page
    assert not Study.objects.exists()
    with pytest.raises(InputError, match=r"for mean:.*human-centric.* in 8 photos needs the extra"):
        draft(methods=["left", "mean:human-centric:semantic"])
    give_people(Photo.objects.order_by("pk")[1:])
    with pytest.raises(InputError, match="for person-box in 1 photo needs the extra"):
        draft(methods=METHODS)
    back = {"headers": {"Referer": "/studies/test/"}, "follow": True}
    assert ON_PAGES in text(admin.post("/studies/test/act/", {"action": "open"}, **back))
    assert not Crop.objects.filter(method__kind="computed").exists()
    give_people(Photo.objects.all())
    assert opened(methods=METHODS).opened


@pytest.mark.one_machine
def test_commands_refuse_before_any_work(photos, tmp_path):
    close_study(opened())
    (tmp_path / "people.csv").write_text("image,x1,y1,x2,y2\n0.jpg,40,40,200,300\n")
    crop = ("crop", "--method=person-box", "--people", tmp_path / "people.csv")
    assert "40,40,200,300" in command(*crop, photo_folder(tmp_path / "one", 1)).stdout
    for arguments in (
        (*crop, photo_folder(tmp_path / "two", 2)),
        ("find_people", "street"),
        ("extend_study", "test", "--participants=2", "--method=person-box"),
    ):
        refusal = command(*arguments, fails=True)
        assert (IN_COMMANDS in refusal.stderr, refusal.stdout) == (True, "")
        assert '"transformers>=' in refusal.stderr


@pytest.mark.one_machine
def test_a_sheet_and_an_evaluation_are_refused_before_any_crop(admin, photos, tmp_path):
    add_references(photos[0])
    page, chosen = f"/sets/{photos[0].pk}/", {"method": ["center", "person-box"]}
    for action in ("crop/", "evaluate/"):
        refusal = text(admin.post(page + action, chosen, headers={"Referer": page}, follow=True))
        assert "for person-box in 4 photos" in refusal and ON_PAGES in refusal
    dataset = photo_folder(tmp_path / "mine", 3)
    rows = ["image,x1,y1,x2,y2", *(f"{number}.jpg,40,40,200,300" for number in range(3))]
    (dataset / "crops.csv").write_text("\n".join(rows))
    (dataset / "people.csv").write_text("\n".join(rows[:2]))
    for judged, where in (("street", "in 4 photos"), (dataset, "in 1.jpg and 1 more")):
        refusal = command("evaluate", judged, "--method=person-box", fails=True).stderr
        assert where in refusal and IN_COMMANDS in refusal
    assert not Crop.objects.filter(method__kind="computed").exists()
    assert not Evaluation.objects.exists()
    give_people(Photo.objects.all())
    admin.post(f"{page}crop/", chosen)
    assert Crop.objects.filter(method__name="person-box").count() == 4


@pytest.mark.one_machine
def test_people_can_be_found_once_a_worker_elsewhere_has_the_detector(admin, photos):
    page = f"/sets/{photos[0].pk}/contents/"
    report("light", "cpu", ["cpu"])
    assert ON_PAGES in text(admin.get(page))
    assert "Find people in" not in text(admin.get(page))
    assert admin.post(f"{page}people/").status_code == 400
    assert not Detection.objects.exists()
    report("elsewhere", "cuda", ["gpu"])
    Worker.objects.filter(name="elsewhere").update(has_detector=True)
    assert "Find people in 4 photos" in text(admin.get(page))
    assert "4 photos left to look at" in text(admin.post(f"{page}people/", follow=True))
