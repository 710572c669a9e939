"""Phones that lose their signal, and researchers who do, hold up nobody else."""

import io
import json
import time
import zipfile
from contextlib import ExitStack

import httpx
import jwt
import pytest

from studysite.serving.gateway import SECONDS_FOR_A_FORM
from tests.helpers import encoded, picture
from tests.live.crowd import Voter, at_once, stalled, stalling_requests, without_its_body
from tests.mock_service import mock_service
from tests.services import wait_until


@pytest.mark.one_machine
def test_others_vote_as_usual_beside_hundreds_of_stalled_connections(site):
    admin = site.study(6, size=(1600, 1200)).serve("--no-worker").admin()
    site.patience = SECONDS_FOR_A_FORM  # after which the server is rid of them anyway
    first = Voter(site).join()
    image = first.trials[0]["options"][0][0]
    cookies = "; ".join(f"{name}={value}" for name, value in admin.cookies.items())
    requests = [
        *stalling_requests(first) * 200,
        *[without_its_body("/login/")] * 20,
        *[without_its_body(first.url.path, 10**7)] * 20,
        *[without_its_body("/sets/1/upload/", 10**6, f"Cookie: {cookies}\r\n")] * 20,
    ]
    with ExitStack() as connections:
        for request in requests:
            connections.enter_context(stalled(site, request))
        second = Voter(site).join()
        assert second.client.get(image).is_success
        assert len(second.vote(lambda trial: 2).acknowledged) == 6
        assert site.health()
    assert list(site.table()["participant"]) == ["p002"] * 6
    assert admin.get("/studies/test/").is_success


@pytest.mark.one_machine
def test_large_uploads_and_downloads_pass_whole(site):
    admin = site.study(2).serve("--no-worker").admin()
    photo = encoded(picture(7, (3000, 2000)), "BMP")
    assert admin.post("/sets/1/upload/", files={"files": ("né.bmp", photo)}).is_success
    (stored,) = (site.folder / "data/media/uploads").iterdir()
    assert stored.read_bytes() == photo
    archive = zipfile.ZipFile(io.BytesIO(admin.get("/api/studies/test/archive.zip?images").content))
    assert not archive.testzip()
    assert len(json.loads(archive.read("design.json"))["photos"]) == 2

    Voter(site).join().vote(lambda trial: 1)
    site.shell("Visit.objects.update(step=10**6)")  # by which the study passes for a large one
    wait_until(lambda: "As of" in admin.get("/studies/test/results/").text)
    assert admin.get("/api/studies/test/votes.csv").text.count("p001") == 2

    next((site.folder / "data/media/options").iterdir()).unlink()
    with pytest.raises(httpx.RemoteProtocolError):
        admin.get("/api/studies/test/archive.zip?images")


@pytest.mark.one_machine
def test_a_silent_key_server_holds_up_no_other_study(site):
    with mock_service() as keys:
        keys.may_answer.clear()
        site.environment["CROPSTUDY_PROLIFIC_KEYS"] = keys.url
        site.study(
            2, slug="paid", recruitment="prolific", completion_code="X", prolific_signed=True
        )
        site.study(2).serve("--no-worker")
        key = jwt.Key.load("not the key of Prolific, but long enough", "HS256")
        token = jwt.encode({}, key, headers={"kid": "1"})
        link = f"/s/paid/?PROLIFIC_PID=ann&prolific_token={token}"
        start = time.monotonic()
        pages = at_once(lambda _: site.client().get(link), range(20))
        assert all("waiting for Prolific" in page.text for page in pages)
        assert len(Voter(site).join().vote(lambda trial: 1).acknowledged) == 2
        fetches = wait_until(lambda: len(keys.requests))
        assert fetches <= 1 + (time.monotonic() - start) // 15  # after which a fetch is given up
