"""Each fault is real, and what clients were told is compared with what is stored."""

import json
import os
import random
import resource
import signal
import socket
import threading
from contextlib import contextmanager

import httpx
import psutil
import pytest
import redis
from django.db import connections

from tests.environment import SERVICES
from tests.helpers import encoded, photo_folder, picture
from tests.live.crowd import Voter, at_once
from tests.live.installation import CELERY
from tests.services import PATIENCE, wait_until

pytestmark = pytest.mark.two_processes
CRASHING_METHOD = """
import os, signal, cropping
class Fragile(cropping.Criterion):
    card = cropping.Card("Fragile", "Kills its worker on a square photo.")
    def judge(self, photo, boxes):
        if photo.size[0] == photo.size[1]:
            os.kill(os.getpid(), signal.SIGKILL)
        return boxes[:, 0]
"""
WAITING_METHOD = """
import pathlib, time, cropping
class Patient(cropping.Criterion):
    card = cropping.Card("Patient", "Waits for as long as there is a file named hold.")
    uses_network = True
    def judge(self, photo, boxes):
        while pathlib.Path("hold").exists():
            pathlib.Path("waiting").touch()
            time.sleep(0.1)
        return boxes[:, 0]
"""
DOUBLING = """
from studysite.work.app import app
for task in SentTask.objects.all():
    ids = list(Crop.objects.filter(holder=task.pk).values_list("pk", flat=True))
    for _ in range(20):
        app.send_task("crops.crop_for_sheets", [ids], task_id=task.pk)
"""


@contextmanager
def voting_throughout(site):
    """Each voter keeps their last vote until the block ends, however long that takes."""
    voters = [Voter(site).join() for _ in range(8)]
    for voter in voters:
        voter.may_finish.clear()

    def vote(voter):
        rng = random.Random(str(voter.url))
        voter.vote(lambda trial: rng.randint(1, 3), pause=0.1)

    crowd = threading.Thread(target=at_once, args=(vote, voters))
    crowd.start()
    try:
        wait_until(lambda: all(voter.acknowledged for voter in voters))
        yield voters
    finally:
        let_finish(voters)
    crowd.join()
    told = [
        (f"p{n:03}", step, option)
        for n, voter in enumerate(voters, 1)
        for step, option in voter.acknowledged.items()
    ]
    assert len(told) == 8 * 30
    assert told == list(
        site.table()[["participant", "step", "position"]].itertuples(index=False, name=None)
    )


def let_finish(voters):
    for voter in voters:
        voter.may_finish.set()


def refused_again(voters):
    before = [voter.refusals for voter in voters]
    wait_until(lambda: all(one.refusals > n for one, n in zip(voters, before, strict=True)))


def crops_of(admin, image_set=1, query=""):
    return admin.get(f"/sets/{image_set}/{query}").text.count('aria-label="The crop"')


def ask_workers(site, kind, *command, workers=2):
    """Celery waits a second for the workers' replies, so this asks until all have come in time."""

    def replies():
        found = json.loads(site.celery(kind, "--json", *command))
        return len(found) == workers and found

    return wait_until(replies, ignoring=AssertionError)


def upload_and_see_it_cropped(admin):
    page = admin.post("/sets/new/", data={"name": "later"}).url
    admin.post(page, files={"files": ("new.jpg", encoded(picture(999)))})
    wait_until(lambda: crops_of(admin, page.path.split("/")[2]) == 4)


def test_the_server_is_killed_in_mid_vote(site):
    with voting_throughout(site.study(30).serve("--no-worker")):
        site.kill()
        site.serve("--no-worker")
        next(child for child in site.children() if not child.children()).kill()


@pytest.mark.many_machines
def test_postgresql_restarts(site):
    admin = site.study(30).serve().admin()
    with voting_throughout(site):
        SERVICES.postgres("restart", "--mode=immediate")
        connections.close_all()  # this process's own, which later tests would find broken
    upload_and_see_it_cropped(admin)


@pytest.mark.many_machines
def test_redis_is_flushed_and_restarted(site):
    admin = site.study(30).serve().admin()
    wait_until(lambda: site.health()["workers"])
    with voting_throughout(site):
        redis.Redis("127.0.0.1", SERVICES.redis_port).flushall()
        SERVICES.redis.kill()
        try:
            (site.folder / "other.toml").write_text('methods = ["center", "left"]')
            assert "preparing: 0 of" in site.run("create_study", "other.toml", "--open").stderr
            wait_until(lambda: "None: no broker" in admin.get("/status/").text)
        finally:
            SERVICES.start_redis()
    upload_and_see_it_cropped(admin)
    assert "restarting it" not in site.log


@pytest.mark.one_machine
def test_the_disk_takes_no_more_writes_for_a_while(site):
    """A limit on file size fails writes as a full disk does, and needs no privileges."""
    site.study(30)
    for name in ("control/cpu.exchange", "messages/1_a.cpu.msg"):  # as a power cut leaves them
        (path := site.folder / "data/broker" / name).parent.mkdir(parents=True)
        path.touch()
    admin = site.serve().admin()
    wait_until(lambda: site.health()["workers"])

    def limit(size):
        for child in site.children():
            child.rlimit(psutil.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    with voting_throughout(site) as voters:
        limit(1000)
        let_finish(voters)
        refused_again(voters)
        before = [len(voter.acknowledged) for voter in voters]
        assert (
            admin.post(
                "/sets/1/upload/", files={"files": ("new.jpg", encoded(picture(999)))}
            ).status_code
            == 503
        )
        refused_again(voters)
        assert [len(voter.acknowledged) for voter in voters] == before
        limit(resource.RLIM_INFINITY)
    assert not list((site.folder / "data/media").glob("uploads/*"))
    upload_and_see_it_cropped(admin)
    assert "restarting it" not in site.log


def test_a_photo_that_kills_its_worker_fails_alone_with_two_workers_and_doubled_tasks(site):
    site.migrated().add_plug_in("fragile", CRASHING_METHOD)
    photo_folder(photo_folder(site.folder / "photos", 9), 1, first=50, size=(300, 300))
    site.run("import_images", "photos", "--name=street")
    admin = site.serve().admin()
    site.start("worker")
    wait_until(lambda: site.health()["workers"] == 2)
    admin.post("/sets/1/crop/", data={"method": "fragile"})
    site.shell(DOUBLING)
    wait_until(lambda: crops_of(admin, query="?method=fragile") == 9)
    wait_until(lambda: "50.jpg: it stopped its worker 3 times" in admin.get("/status/").text)
    assert crops_of(admin) == 40
    assert site.shell("print(Crop.objects.count())") == "60"


@pytest.mark.many_machines
def test_celerys_own_worker_gets_gpu_work_and_a_cpu_worker_takes_it_over(site):
    site.migrated().add_plug_in("patient", WAITING_METHOD)
    photo_folder(site.folder / "photos", 2)
    site.run("import_images", "photos", "--name=street")
    gpu_worker = site.start("worker", "-Q", "gpu", "-n", "card", program=CELERY)
    admin = site.serve().admin()
    wait_until(lambda: site.health()["workers"] == 2 and crops_of(admin) == 8)
    (site.folder / "hold").touch()
    admin.post("/sets/1/crop/", data={"method": "patient"})
    wait_until((site.folder / "waiting").exists)
    active = ask_workers(site, "inspect", "active")
    assert [task["name"] for task in active.pop("celery@card")] == ["crops.crop_for_sheets"]
    assert list(active.values()) == [[]]
    assert "Crops for sheets: street" in admin.get("/status/").text

    # From now on a task that is held up runs past its limit.
    ask_workers(site, "control", "time_limit", "crops.crop_for_sheets", "1", str(PATIENCE))
    os.killpg(gpu_worker.pid, signal.SIGKILL)
    wait_until(lambda: "it ran past its time limit" in admin.get("/status/").text)
    (site.folder / "hold").unlink()
    limits = [str(PATIENCE)] * 2
    ask_workers(site, "control", "time_limit", "crops.crop_for_sheets", *limits, workers=1)
    admin.post("/status/90/", data={"retry": ""})
    wait_until(lambda: crops_of(admin, query="?method=patient") == 2)


def test_an_upload_that_is_cut_off_leaves_nothing(site):
    admin = site.migrated().serve().admin()
    page = admin.post("/sets/new/", data={"name": "street"}).url
    request = admin.build_request(
        "POST", page, files={"files": ("cut.jpg", encoded(picture(1, (2000, 1500))))}
    )
    head = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    with socket.create_connection(("127.0.0.1", site.port)) as connection:
        connection.sendall(
            f"POST {page.path} HTTP/1.1\r\n{head}\r\n".encode() + request.read()[:30_000]
        )
        assert site.health()  # by which time the server has begun to read it
    admin.post(page, files={"files": ("whole.jpg", encoded(picture(2)))})
    wait_until(lambda: crops_of(admin) == 4)
    assert "cut.jpg" not in admin.get("/sets/1/").text


@pytest.mark.one_machine
@pytest.mark.parametrize("stop", ["terminate", "kill"])
def test_stopping_serve_leaves_no_child(site, stop):
    site.migrated().serve()
    wait_until(lambda: site.health()["workers"])
    assert "try --port" in site.run("serve", "--port", site.port, fails=True).stderr
    children = site.children()
    getattr(site.server, stop)()
    wait_until(
        lambda: not any(child.is_running() and child.status() != "zombie" for child in children),
        ignoring=psutil.NoSuchProcess,
    )
    with pytest.raises(httpx.ConnectError):
        site.health()
