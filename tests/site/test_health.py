import threading

import pytest

from studysite.serving import health
from tests.services import wait_until
from tests.site.actors import add_photos

WELL = {"database": "ok", "files": "ok", "workers": 0}
UNWELL = WELL | {"files": "out of reach"}


def answer(client):
    response = client.get("/health/")
    return response.status_code, response.json()


@pytest.mark.one_machine
def test_health_fails_while_the_folder_of_files_is_gone_or_empty(client, tmp_path, settings):
    media = settings.MEDIA_ROOT = tmp_path / "media"
    assert answer(client) == (503, UNWELL)
    media.mkdir()
    assert answer(client) == (200, WELL)
    add_photos(1, ["street"])
    assert answer(client) == (200, WELL)
    media.rename(tmp_path / "unmounted")
    media.mkdir()
    assert answer(client) == (503, UNWELL)


@pytest.mark.many_machines
@pytest.mark.stored_files
def test_health_fails_while_the_bucket_is_gone(client, settings):
    add_photos(1, ["street"])
    wait_until(lambda: answer(client) == (200, WELL))
    store = settings.STORAGES["default"]
    elsewhere = store["OPTIONS"] | {"bucket_name": f"{settings.S3_BUCKET}-gone"}
    settings.STORAGES = settings.STORAGES | {"default": store | {"OPTIONS": elsewhere}}
    assert answer(client) == (503, UNWELL)


@pytest.mark.one_machine
def test_a_store_that_hangs_is_asked_once_and_holds_up_no_request(client, monkeypatch):
    looks, is_back = [], threading.Event()

    def hanging(folder):
        looks.append(folder)
        return is_back.wait()

    monkeypatch.setattr(health, "_has_files", hanging)
    monkeypatch.setattr(health, "SECONDS_FOR_THE_STORE", 0.05)
    try:
        assert [answer(client) for _ in range(3)] == [(503, UNWELL)] * 3
        assert wait_until(lambda: looks) == [""]
    finally:
        is_back.set()
    wait_until(lambda: answer(client) == (200, WELL))
