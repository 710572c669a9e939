"""Tasks on their way through the real broker: what is sent, where to, and when again."""

import errno
import io
import zipfile
from datetime import timedelta
from functools import partial

import pytest
from billiard.exceptions import SoftTimeLimitExceeded
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, connections
from django.db.models import F
from django.test.utils import CaptureQueriesContext

from cropping.images.sources import Entry
from cropping.methods.center import Center
from studysite.core.stored import files_under
from studysite.imagesets import importing, uploads
from studysite.imagesets.importing import image_set_named, import_entries
from studysite.imagesets.models import Upload
from studysite.studies import tasks as studies_tasks
from studysite.studies.drafts import ask_to_prepare
from studysite.studies.models import Stimulus
from studysite.studies.study_files import create_study
from studysite.work.jobs import jobs
from studysite.work.leases import Lease
from studysite.work.models import SentTask
from studysite.work.presence import report
from studysite.work.reconciler import reconcile
from studysite.work.waiting import LocalWorker
from tests.helpers import encoded, picture
from tests.site.actors import add_photos, text, work
from tests.site.test_work import ask
from tests.site.workers import listening, serve, take


def let_time_pass(seconds):
    SentTask.objects.update(deadline=F("deadline") - timedelta(seconds=seconds))


def upload_zip(admin, image_set, seeds):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for seed in seeds:
            archive.writestr(f"{seed}.jpg", encoded(picture(seed, (96, 72))))
    file = SimpleUploadedFile("photos.ZIP", packed.getvalue())
    admin.post(f"/sets/{image_set.pk}/upload/", {"files": file})


def before_cropping(monkeypatch, action):
    """Has `action` happen once, in the middle of the next task that crops with `center`."""
    propose = Center.propose

    def proposing(*arguments):
        monkeypatch.setattr(Center, "propose", propose)
        action()
        return propose(*arguments)

    monkeypatch.setattr(Center, "propose", proposing)


def test_a_task_that_comes_twice_runs_once(photos, monkeypatch):
    listening("cpu")
    crops, meanwhile = ask("center"), []
    reconcile()
    (task,) = take("cpu")
    assert sorted(task.ids) == sorted(crop.pk for crop in crops)
    before_cropping(monkeypatch, lambda: meanwhile.append(task.run().result))
    assert (task.run().result, meanwhile, task.run().result) == (8, [0], 0)
    assert set(crops.values_list("state", "attempts")) == {("done", 1)}


def test_a_task_that_the_broker_lost_is_sent_again_and_keeps_its_turn_if_it_was_only_late(photos):
    listening("cpu")
    crops = ask("center")
    reconcile()
    (lost,) = take("cpu")
    reconcile()
    assert not take("cpu")
    let_time_pass(25)
    reconcile()
    (again,) = take("cpu")
    assert again == lost
    assert (lost.run().result, again.run().result) == (8, 0)
    assert set(crops.values_list("state", "attempts")) == {("done", 1)}


def test_a_long_task_is_not_sent_again_while_its_worker_reports(photos, monkeypatch):
    def taking_minutes():
        for _ in range(8):
            let_time_pass(15)
            report(SentTask.objects.get().worker, "cpu")
            reconcile()
        sent_meanwhile.extend(take("cpu"))

    listening("cpu")
    crops, sent_meanwhile = ask("center"), []
    before_cropping(monkeypatch, taking_minutes)
    serve("cpu")
    assert not sent_meanwhile
    assert set(crops.values_list("state", "attempts")) == {("done", 1)}


def test_a_task_from_before_a_cancel_and_a_retry_stores_nothing(admin, photos, monkeypatch):
    crops = ask("center")
    before_cropping(
        monkeypatch, lambda: [admin.post("/status/20/", {key: ""}) for key in ("cancel", "retry")]
    )
    LocalWorker().work_once()
    assert set(crops.values_list("state", "corners")) == {("pending", None)}


@pytest.mark.usefixtures("commits")
def test_options_that_are_rendered_after_a_cancel_leave_no_file(admin, photos, monkeypatch):
    def cancelled_meanwhile(*arguments, map_ahead=studies_tasks.map_ahead):
        admin.post("/status/30/", {"cancel": ""})
        return map_ahead(*arguments)

    before = set(files_under("options"))
    monkeypatch.setattr(studies_tasks, "map_ahead", cancelled_meanwhile)
    create_study({"slug": "test", "methods": ["left", "right"]})
    work()
    assert set(Stimulus.objects.values_list("state", flat=True)) == {"cancelled"}
    assert set(files_under("options")) == before


def test_celery_retries_a_fault_that_passes_and_then_the_rows_wait(photos, monkeypatch):
    tries = []

    def disk_is_full(*_):
        tries.append(1)
        raise OSError(errno.ENOSPC, "No space")

    monkeypatch.setattr(Center, "propose", disk_is_full)
    monkeypatch.setattr(connections["default"], "close", lambda: None)  # it holds the test's rows
    listening("cpu")
    crops = ask("center")
    serve("cpu")
    assert len(tries) == 5
    assert set(crops.values_list("state", "attempts")) == {("pending", 0)}
    assert not crops.filter(due=None)


def test_a_photo_that_passes_the_time_limit_fails_alone(admin, photos, monkeypatch):
    def hanging(self, photo, aspect, propose=Center.propose):
        if str(photo.row) == "3.jpg":
            raise SoftTimeLimitExceeded
        return propose(self, photo, aspect)

    monkeypatch.setattr(Center, "propose", hanging)
    listening("cpu")
    crops = ask("center")
    serve("cpu")
    assert crops.filter(state="done").count() == 7
    assert "center: 3.jpg: it ran past its time limit" in text(admin.get("/status/"))


@pytest.mark.parametrize("with_worker", [True, False])
def test_a_small_study_does_not_wait_for_a_large_one_of_the_same_photos(monkeypatch, with_worker):
    add_photos(40, ["street"])
    for number in (20, 30):
        monkeypatch.setitem(vars(jobs()[number]), "batch", 4)
    large = create_study({"slug": "large", "methods": ["center", "source"]})
    LocalWorker().work_once()
    last_four = [Entry(f"{n}.jpg", partial(encoded, picture(n))) for n in range(36, 40)]
    list(import_entries(image_set_named("few"), last_four))
    small = create_study({"slug": "small", "methods": ["center", "left"], "image_sets": ["few"]})
    command = LocalWorker()
    if with_worker:
        listening("cpu")
    for _ in range(6 if with_worker else 10):
        if not reconcile():
            command.work_once()
        for task in take("cpu"):
            task.run()
    assert [stimulus.state for stimulus in small.stimuli.all()] == ["done"] * 4
    assert large.stimuli.filter(state="pending").count() > 20


def test_long_work_leaves_a_process_free_and_a_draft_goes_first(admin, photos, monkeypatch):
    monkeypatch.setattr(importing, "_LARGE_BYTES", 0)
    listening("cpu")
    for image_set in photos:
        upload_zip(admin, image_set, [100])
        admin.post(f"/sets/{image_set.pk}/crop/", {"method": "center"})
    reconcile()
    ask("source")
    reconcile()
    form = {"slug": "test", "methods": ["left", "right"]}
    ask_to_prepare(create_study(form))
    reconcile()
    first, *others = [task.name for task in take("cpu")]
    assert first == "studies.prepare_drafts"
    assert others[:2] == ["imagesets.unpack_large_upload", "crops.crop_for_studies"]
    assert set(others[2:]) <= {"studies.render_options"}


def test_two_workers_share_one_lane(photos, monkeypatch):
    monkeypatch.setitem(vars(jobs()[20]), "batch", 2)
    listening("cpu", "first")
    listening("cpu", "second")
    ask("center")
    reconcile()
    first, second, third = take("cpu")  # more than one worker can hold
    assert len({*first.ids, *second.ids, *third.ids}) == 6


@pytest.mark.usefixtures("commits")
def test_a_large_zip_is_stored_in_parts_and_stops_when_cancelled(admin, photos, monkeypatch):
    def cancelled_at_the_second(lease):
        if Upload.objects.count() > 1:
            admin.post("/status/12/", {"cancel": ""})
        return storing(lease)

    before, storing = set(files_under("uploads")), Lease.storing
    monkeypatch.setattr(uploads, "_FILES_AT_ONCE", 2)
    monkeypatch.setattr(Lease, "storing", cancelled_at_the_second)
    upload_zip(admin, photos[0], range(100, 105))
    LocalWorker().work_once()
    assert Upload.objects.count() == len(set(files_under("uploads")) - before) == 3
    monkeypatch.setattr(Lease, "storing", storing)
    admin.post("/status/12/", {"retry": ""})
    work()
    assert (photos[0].members.count(), photos[0].rejections.count()) == (4 + 5, 0)


def test_with_nothing_to_send_the_reconciler_writes_nothing(photos):
    listening("cpu")
    ask("center")
    reconcile()
    with CaptureQueriesContext(connection) as queries:
        reconcile()
    assert {query["sql"].split()[0] for query in queries} == {"SELECT"}


@pytest.mark.one_machine
@pytest.mark.parametrize("damage", [b"", b'{"body": "W1sx', b"{}", b"\xff\x00"])
def test_a_damaged_message_is_dropped_and_its_work_sent_again(photos, settings, damage):
    listening("cpu")
    crops = ask("center")
    reconcile()
    (message,) = (settings.DATA / "broker/messages").glob("*.cpu.msg")
    message.write_bytes(damage)
    assert (take("cpu"), message.exists()) == ([], False)
    let_time_pass(25)
    serve("cpu")
    assert not crops.exclude(state="done")


@pytest.mark.one_machine
def test_work_that_the_broker_refuses_is_left_for_a_command(photos, settings, tmp_path):
    listening("cpu")
    settings.DATA = tmp_path
    (tmp_path / "broker").touch()
    crops = ask("center")
    assert not reconcile()
    work()
    assert set(crops.values_list("state", "attempts")) == {("done", 1)}


def test_a_small_zip_does_not_wait_for_long_work(admin, photos):
    listening("cpu")
    admin.post(f"/sets/{photos[0].pk}/crop/", {"method": "center"})
    reconcile()
    upload_zip(admin, photos[1], [100])
    reconcile()
    assert [task.name for task in take("cpu")] == [
        "imagesets.unpack_upload",
        "crops.crop_for_sheets",
    ]


def test_interrupting_a_command_does_not_count_against_its_photos(photos, monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    crops = ask("center")
    before_cropping(monkeypatch, interrupt)
    with pytest.raises(KeyboardInterrupt):
        work()
    work()
    assert set(crops.values_list("state", "attempts")) == {("done", 1)}


def test_a_draft_says_so_when_its_worker_has_lost_the_broker(admin, photos):
    report("cut off", "cpu")
    create_study({"slug": "test", "methods": ["center", "source"]})
    assert "No worker" in text(admin.get("/studies/test/"))
