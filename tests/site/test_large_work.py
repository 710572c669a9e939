"""Large work is done in short steps, between which anything may happen.

Here 8 photos count as many, and a step writes 3 rows.
"""

import time
from types import SimpleNamespace

import pytest
from django.core.files.storage import default_storage
from django.db import connection
from django.utils import timezone

from studysite.core import batches
from studysite.core.stored import files_of
from studysite.crops import catalogue, staging
from studysite.crops.models import Crop, Method, MethodVersion
from studysite.imagesets.models import Photo
from studysite.participation.models import Vote
from studysite.studies import drafts, preparing
from studysite.studies.models import Stimulus, Study
from studysite.studies.schedules import Design
from studysite.upkeep import clearing
from studysite.upkeep.chores import delete_leftovers
from tests.helpers import command
from tests.site.actors import (
    Participant,
    add_boxes,
    add_photos,
    draft,
    form_data,
    opened,
    submit,
    text,
    work,
)

pytestmark = pytest.mark.usefixtures("photos", "commits")
PAGE, EDIT, ACT = (f"/studies/test/{page}" for page in ("", "edit/", "act/"))
SQUARES = {f"{n}.jpg": "9,9,299,299" for n in range(8)}


class Killed(BaseException):
    pass


def kill():
    raise Killed


@pytest.fixture(autouse=True)
def meanwhile(monkeypatch, photos):
    """A list of actions, each of which happens in the next pause between two writes."""
    actions, depth = [], len(connection.atomic_blocks)

    def pause(seconds):
        assert len(connection.atomic_blocks) == depth, "the write lock is held through a pause"
        if actions:
            actions.pop(0)()

    monkeypatch.setattr(drafts, "MOST_PHOTOS_OF_A_SMALL_DRAFT", 3)
    for function in (batches.write_batches, batches.delete_in_batches):
        monkeypatch.setattr(function, "__defaults__", (3,))
    monkeypatch.setattr(batches, "time", SimpleNamespace(monotonic=time.monotonic, sleep=pause))
    yield actions
    assert not actions


def save(admin, page=EDIT, **settings):
    form = form_data(admin.get(page), "#study") | {"slug": "test", "checks": 0} | settings
    return text(admin.post(page, form | {"practice_trials": 0}, follow=True))


def save_new(admin):
    return save(admin, "/new-study/", methods=["left", "right"], seed=1)


def press(admin, action):
    return text(admin.post(ACT, {"action": action}, follow=True))


def shown(slug="test"):
    """The study's photos in the order of its draw, each with its options' methods and boxes."""
    stimuli = Stimulus.objects.filter(study__slug=slug).order_by("pk")
    return [
        (stimulus.name, [(option["methods"], option["box"]) for option in stimulus.options])
        for stimulus in stimuli
    ]


def test_a_large_draft_is_prepared_and_opened_by_a_worker(admin):
    page = save_new(admin)
    assert "The draft is being prepared" in page
    assert "No worker is running" in page
    assert not Stimulus.objects.exists()
    assert "still being prepared" in text(admin.get(f"{PAGE}preview/"))
    work()
    assert "8 photos are ready" in text(admin.get(PAGE))
    for _ in range(2):
        assert "The study is being opened" in press(admin, "open")
    assert "not started yet" in Participant().text
    work()
    assert text(admin.get(PAGE)).count("admin: Opened.") == 1
    assert Participant().begin().finish().text.startswith("Thank you")


def test_every_page_of_a_half_prepared_draft_can_be_opened(admin):
    draft()
    save(admin, methods=["twin", "center"])
    for page in ("", "results/", "photos/", "participants/", "tastes/", "preview/", "ethics.html"):
        assert admin.get(PAGE + page, follow=True).status_code < 500
    assert admin.get("/api/studies/test/archive.zip").getvalue()


@pytest.mark.parametrize("interruption", ["saved again", "another process", "killed"])
def test_an_interrupted_preparation_ends_as_an_undisturbed_one(admin, meanwhile, interruption):
    save_new(admin)
    study, methods = Study.objects.get(), ["left", "right"]
    if interruption == "saved again":
        methods = ["right", "source"]
        meanwhile.append(lambda: save(admin, methods=methods))
    elif interruption == "another process":
        meanwhile.append(lambda: preparing.carry_out(study.pk))
    else:
        meanwhile.append(kill)
        with pytest.raises(Killed):
            preparing.carry_out(study.pk)
        assert study.stimuli.count() == 3
        assert "being prepared" in text(admin.get(PAGE))
    work()
    draft(slug="undisturbed", methods=methods)
    assert shown() == shown("undisturbed")


def test_a_draft_that_is_deleted_midway_leaves_nothing(admin, meanwhile):
    save_new(admin)
    meanwhile.append(lambda: command("delete_study", "test", "--yes"))
    work()
    assert (Study.objects.count(), Stimulus.objects.count()) == (0, 0)


def test_a_stale_tab_does_not_open_a_draft_whose_options_are_outdated(admin):
    draft()
    save(admin, methods=["twin", "right"])
    press(admin, "open")
    work()
    assert Study.objects.get().state == "draft"
    assert "can't open, because it is still preparing 8 photos" in text(admin.get(PAGE))


@pytest.mark.parametrize("change", ["settings", "more photos", "fewer photos", "crops", "erasure"])
def test_a_draft_that_changes_while_it_is_balanced_does_not_open(
    admin, photos, monkeypatch, change
):
    study, balance = draft(), Design.of
    changes = {
        "settings": lambda: save(admin, seed=2),
        "more photos": lambda: add_photos(9, ["street"]),
        "fewer photos": lambda: command("remove_photos", "street", "0.jpg", "--yes"),
        "crops": lambda: add_boxes("left", SQUARES, photos),
        "erasure": lambda: drafts.discard_stimuli(study),
    }

    def balance_and_change(*arguments):
        design = balance(*arguments)
        changes[change]()
        return design

    monkeypatch.setattr(Design, "of", balance_and_change)
    press(admin, "open")
    preparing.carry_out(study.pk)
    assert Study.objects.get().state == "draft"
    reason = "can't open" if change == "erasure" else "changed while it was being opened"
    assert reason in text(admin.get(PAGE))


def test_options_are_never_kept_under_settings_that_they_were_not_rendered_by(admin):
    save_new(admin)
    preparing.carry_out(Study.objects.get().pk)
    save(admin, methods=["left", "twin"])
    admin.post("/status/8/", {"cancel": ""})
    work()  # renders the first settings' stimuli, while the draft has the second
    assert "not prepared, because an admin cancelled it" in text(admin.get(PAGE))
    save(admin, methods=["left", "right"])
    work()
    draft(slug="undisturbed", methods=["left", "right"])
    assert shown() == shown("undisturbed")


def test_a_workers_refusal_reaches_the_page(admin):
    draft()
    command("retire_method", "left")
    press(admin, "refresh")
    work()
    assert "the method left is retired or erased" in text(admin.get(PAGE))


def test_a_clone_does_not_open_on_part_of_its_originals_photos(admin):
    draft()
    draft(slug="clone", same_photos_as="test")
    press(admin, "refresh")
    admin.post("/studies/clone/act/", {"action": "open"})
    preparing.carry_out(Study.objects.get(slug="clone").pk)
    assert "until the draft test" in text(admin.get("/studies/clone/"))


def test_nobody_sees_half_an_import_and_two_at_once_are_both_kept(admin, photos, meanwhile):
    before = admin.get("/method/left/").text.count("<tr")

    def look_and_import():
        assert {crop.box for crop in catalogue.current("left").crops.all()} == {(0, 0, 360, 360)}
        assert admin.get("/method/left/").text.count("<tr") == before
        assert "left will lose" in text(admin.get(f"/sets/{photos[0].pk}/delete/"))
        add_boxes("left", dict.fromkeys(SQUARES, "0,0,480,270"), photos)

    meanwhile.append(look_and_import)
    add_boxes("left", SQUARES, photos)
    boxes = [crop.box for crop in catalogue.current("left").crops.all()]
    assert sorted(boxes) == [(0, 0, 480, 270)] * 8 + [(9, 9, 299, 299)] * 8
    assert not MethodVersion.objects.filter(name="").exists()


def test_an_import_whose_process_is_killed_changes_nothing(photos, meanwhile, monkeypatch):
    crops = Crop.objects.count()
    meanwhile.append(kill)
    with monkeypatch.context() as no_cleaning_up, pytest.raises(Killed):
        no_cleaning_up.setattr(staging, "_drop", lambda versions: None)
        add_boxes("ours", SQUARES, photos)
    assert "ours" not in catalogue.method_names()
    delete_leftovers()
    assert Crop.objects.count() == crops + 3  # for all that anyone knows, it is still running
    MethodVersion.objects.update(created=timezone.now().replace(year=2000))
    delete_leftovers()
    assert Crop.objects.count() == crops


def test_a_rename_does_not_undo_an_import_that_overtakes_it(photos, meanwhile):
    meanwhile.append(lambda: add_boxes("left", SQUARES, photos))
    assert "has just been changed" in command("rename_method", "left", "west", fails=True).stderr
    assert {crop.box for crop in catalogue.current("left").crops.all()} == {(9, 9, 299, 299)}


def test_what_is_deleted_is_gone_at_once_and_a_worker_clears_it_away(admin, photos, monkeypatch):
    monkeypatch.setattr(clearing, "_is_little", lambda: False)
    files = files_of(opened().stimuli.all()) + files_of(Photo.objects.all())
    Participant().begin().finish()
    command("close_study", "test")
    assert "A worker is clearing" in submit(admin, f"{PAGE}delete/")
    assert Vote.objects.count() == 8
    assert (admin.get(PAGE).status_code, admin.get("/s/test/").status_code) == (404, 404)
    assert "Closed" not in text(admin.get("/"))
    assert "none yet" in command("close_study", "test", fails=True).stderr
    assert "was deleted" in submit(admin, "/method/left/delete/")
    assert "left" not in catalogue.method_names()
    for image_set in photos:
        assert "~" not in text(admin.get(f"/sets/{image_set.pk}/delete/"))
        assert "was deleted" in submit(admin, f"/sets/{image_set.pk}/delete/")
    work()
    assert not any(model.objects.exists() for model in (Study, Vote, Photo))
    assert Method.objects.count() == 2
    assert not any(map(default_storage.exists, files))
    assert "Nothing is waiting" in text(admin.get("/status/"))
