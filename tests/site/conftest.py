import os
from contextlib import nullcontext

import pytest
from django.core.cache import cache
from django.db import connection, connections
from django.db.transaction import Atomic
from django.test import Client

from studysite.core.locations import SQLITE_FILE
from studysite.crops import loading
from studysite.participation import frozen
from studysite.results import current
from studysite.work import waiting
from tests.environment import SERVICES
from tests.site.actors import add_photos
from tests.site.clock import steady_the_clock


@pytest.fixture(autouse=True)
def without_waiting(rendered_formats):
    with pytest.MonkeyPatch.context() as patch:  # some tests undo all that `monkeypatch` did
        steady_the_clock(patch)
        patch.setattr(os, "fsync", lambda _: None)  # the live tests do wait for the disk
        yield


@pytest.fixture(autouse=True)
def installation(db, settings, request):
    if SERVICES and not request.node.get_closest_marker("stored_files"):
        # An S3 server makes each test three times as slow. Every live test has one.
        local = {"BACKEND": "studysite.core.files.DurableStorage"}
        settings.STORAGES = settings.STORAGES | {"default": local}
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    (settings.DATA / SQLITE_FILE).touch()  # commands look for it, and then use the tests' database
    # A rolled-back database uses its ids again, which a real one never does.
    for cached in (
        frozen._design_of,
        frozen.wave_of,
        frozen.schedule_of,
        frozen.trials_of,
        loading.loaded,
        current._results,
        current._photo_tables,
    ):
        cached.cache_clear()
    cache.clear()


@pytest.fixture
def signed_in(django_user_model):
    def sign_in(name, **fields):
        client = Client()
        client.user = django_user_model.objects.create_user(name, **fields)
        client.force_login(client.user, "django.contrib.auth.backends.ModelBackend")
        return client

    return sign_in


@pytest.fixture
def admin(signed_in):
    return signed_in("admin", is_staff=True)


@pytest.fixture
def photos():
    """Two sets of four photos, with the imported methods `left`, `right` and `twin`."""
    return add_photos(4)


@pytest.fixture
def no_reports(monkeypatch):
    """A waiting command reports from another thread, which would wait for the test's commit."""
    monkeypatch.setattr(waiting, "present", lambda *_: nullcontext())


@pytest.fixture
def commits(monkeypatch):
    """Runs what waits for a commit when its outermost block ends, as outside a test."""
    depth, leave = len(connection.atomic_blocks), Atomic.__exit__

    def run_waiting():
        while len(connection.atomic_blocks) <= depth and connection.run_on_commit:
            connection.run_on_commit.pop(0)[1]()

    def leaving(self, *error):
        leave(self, *error)
        run_waiting()

    def on_commit(action, robust=False):
        connection.run_on_commit.append((set(connection.savepoint_ids), action, robust))
        run_waiting()

    monkeypatch.setattr(Atomic, "__exit__", leaving)
    monkeypatch.setattr(connections["default"], "on_commit", on_commit)
