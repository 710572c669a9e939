import errno
import io
import zipfile
from collections import Counter
from datetime import timedelta
from pathlib import Path

import pytest
from botocore.exceptions import ClientError, EndpointConnectionError
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connections
from django.utils import timezone

from cropping.methods.center import Center
from cropping.methods.network import NetworkScorer
from studysite.core import files
from studysite.core.stored import files_under
from studysite.crops import catalogue
from studysite.crops.models import Crop
from studysite.crops.requesting import request_crops
from studysite.imagesets.models import Photo, Upload
from studysite.studies.study_files import create_study
from studysite.upkeep import chores
from studysite.work.leases import Lease
from studysite.work.models import SentTask
from studysite.work.presence import report
from studysite.work.reconciler import reconcile
from studysite.work.waiting import LocalWorker
from tests.helpers import command, encoded, picture
from tests.site.actors import draft, text, work
from tests.site.workers import listening, serve, take

pytestmark = pytest.mark.stored_files


def ask(*names):
    request_crops(
        Photo.objects.values_list("pk", flat=True), [catalogue.current(name) for name in names]
    )
    return Crop.objects.filter(method__name__in=names)


def test_one_bad_photo_fails_alone_and_can_be_retried(admin, photos, monkeypatch):
    bad, propose = Photo.objects.all()[3], Center.propose
    monkeypatch.setattr(
        Center,
        "propose",
        lambda self, photo, aspect: 1 / 0 if photo.row == bad else propose(self, photo, aspect),
    )
    crops = ask("center")
    work()
    assert [crop.photo for crop in crops.exclude(state="done")] == [bad]
    assert "center: 3.jpg: it met an unexpected error" in text(admin.get("/status/"))
    monkeypatch.undo()
    admin.post("/status/20/", {"retry": ""})
    work()
    assert not crops.exclude(state="done")


def test_a_result_is_stored_only_under_its_own_lease(photos, monkeypatch):
    def sent_again_meanwhile(self, photo, aspect, propose=Center.propose):
        monkeypatch.undo()
        assert not LocalWorker().work_once()
        SentTask.objects.update(deadline=timezone.now() - timedelta(seconds=1))
        listening("cpu")
        reconcile()
        return propose(self, photo, aspect)

    monkeypatch.setattr(Center, "propose", sent_again_meanwhile)
    crops = ask("center")
    LocalWorker().work_once()
    (taken_over,) = take("cpu")
    assert crops.get(pk__in=taken_over.ids).state == "pending"


def test_cancelled_work_is_not_done(admin, photos):
    crops = ask("center")
    assert "No worker is running" in text(admin.get("/status/"))
    admin.post("/status/20/", {"cancel": ""})
    work()
    assert {crop.state for crop in crops} == {"cancelled"}


def test_networks_are_left_to_a_gpu_worker_while_one_is_up(photos):
    gpu, crops = listening("gpu"), ask("center", "semantic")
    listening("cpu")
    serve("cpu")
    assert set(crops.values_list("method__name", "state")) == {
        ("center", "done"),
        ("semantic", "pending"),
    }
    (queued,) = take("gpu")
    assert (queued.name, len(queued.ids)) == ("crops.crop_for_studies", 8)
    gpu.last_seen = timezone.now() - timedelta(minutes=1)
    gpu.save()
    serve("cpu")
    assert not crops.exclude(state="done")


def test_a_batch_that_runs_out_of_memory_is_halved(photos, monkeypatch):
    sizes, compute = [], NetworkScorer.compute_scores

    def tight(self, batch):
        sizes.append(len(batch.photos))
        if len(batch.photos) > 2:
            raise MemoryError
        return compute(self, batch)

    monkeypatch.setattr(NetworkScorer, "batch_size", 8)
    monkeypatch.setattr(NetworkScorer, "compute_scores", tight)
    crops = ask("semantic")
    work()
    assert sizes == [8, 4, 2, 2, 2, 2]
    assert {(crop.state, crop.attempts) for crop in crops} == {("done", 1)}


def test_one_piece_of_failed_work_is_dismissed_or_retried(admin, photos, monkeypatch):
    monkeypatch.setattr(Center, "propose", lambda *_: Path("/srv/secret/weights").read_bytes())
    first, second, *_ = ask("center").order_by("photo")
    work()
    page = text(admin.get("/status/"))
    assert (page.count("a stored file is missing"), "secret" in page) == (8, False)
    for _ in range(2):
        admin.post("/status/20/", {"dismiss": "", "row": first.pk})
    assert f"20/{first.pk} " not in command("queue").stdout
    assert "1 piece of work will be tried" in command("queue", "retry", f"20/{second.pk}").stderr
    monkeypatch.undo()
    work()
    assert Counter(ask("center").values_list("state", flat=True)) == {
        "dismissed": 1, "done": 1, "failed": 6,
    }  # fmt: skip
    assert draft(methods=["center", "source"], leave_out_missing=True).stimuli.count() == 1


def test_workers_name_what_they_have_in_hand_and_cancelled_work_shows(admin, photos, monkeypatch):
    worker, seen = LocalWorker(), []

    def looking(self, photo, aspect, propose=Center.propose):
        if not seen:
            report(worker.name, "cpu")
            seen.append(text(admin.get("/status/")))
            admin.post("/status/20/", {"cancel": ""})
        return propose(self, photo, aspect)

    monkeypatch.setattr(Center, "propose", looking)
    create_study({"slug": "test", "methods": ["center", "source"], "image_sets": ["street"]})
    while worker.work_once():
        pass
    assert "Crops for studies: street" in seen[0]
    assert "center has no crop (an admin cancelled it)" in text(admin.get("/studies/test/"))
    assert "An admin cancelled 4" in text(admin.get(f"/sets/{photos[0].pk}/?method=center"))


def s3_error(status, code):
    answer = {"Error": {"Code": code}, "ResponseMetadata": {"HTTPStatusCode": status}}
    return ClientError(answer, "PutObject")


@pytest.mark.parametrize(
    ("error", "state", "cause"),
    [
        (OSError(errno.ENOSPC, "No space", "/srv/x"), "pending", "no space left"),
        (OSError(errno.ENAMETOOLONG, "Too long", "/srv/x"), "failed", "file name too long"),
        (EndpointConnectionError(endpoint_url="http://srv/x"), "pending", "can't be reached"),
        (s3_error(503, "SlowDown"), "pending", "refused it (SlowDown)"),
        (s3_error(400, "KeyTooLongError"), "failed", "refused it (KeyTooLongError)"),
        (s3_error(403, "AccessDenied"), "failed", "refused it (AccessDenied)"),
    ],
)
def test_only_failures_that_pass_are_retried(admin, photos, monkeypatch, error, state, cause):
    def failing(*_):
        raise error

    def upload():
        file = SimpleUploadedFile("new.jpg", encoded(picture(424_242)))
        return admin.post(f"/sets/{photos[0].pk}/upload/", {"files": file})

    upload()
    monkeypatch.setattr(default_storage, "save", failing)
    monkeypatch.setattr(connections["default"], "close", lambda: None)  # it holds the test's rows
    work()
    refused = upload()
    assert (Upload.objects.get().state, refused.status_code) == (state, 503)
    for page in (refused, admin.get("/status/"), admin.get(f"/sets/{photos[0].pk}/")):
        assert (cause in text(page), "srv" in text(page)) == (True, False)


@pytest.mark.usefixtures("commits")
@pytest.mark.parametrize("name", ["photos.zip", "one.jpg"])
def test_deleting_a_set_while_it_is_being_read_leaves_no_file(admin, monkeypatch, name):
    def stored():
        return {*files_under("uploads"), *files_under("photos")}

    photo, before = encoded(picture(515_151)), stored()
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("a.jpg", photo)
    upload = admin.post("/sets/new/", {"name": "street"}).url
    content = packed.getvalue() if name.endswith("zip") else photo
    admin.post(upload, {"files": SimpleUploadedFile(name, content)})

    def deleting_meanwhile(lease):
        monkeypatch.setattr(Lease, "storing", storing)
        assert len(stored() - before) > 1
        admin.post(upload.replace("upload", "delete"))
        return storing(lease)

    storing = Lease.storing
    monkeypatch.setattr(Lease, "storing", deleting_meanwhile)
    work()
    assert stored() == before


def test_files_that_a_crash_left_go_after_a_day(admin, photos, monkeypatch):
    admin.post(f"/sets/{photos[0].pk}/upload/", {"files": SimpleUploadedFile("a.jpg", b"x")})
    left = [files.write(f"{folder}/left", b"x") for folder in ("uploads", "imports")]
    chores.delete_leftovers()
    assert all(map(default_storage.exists, left))
    monkeypatch.setattr(chores, "_LEFT_FOR", timedelta(days=-1))
    chores.delete_leftovers()
    assert not any(map(default_storage.exists, left))
    assert default_storage.exists(Upload.objects.get().file)
