"""Starts Django, and brings the database up to date without putting it at risk."""

import gc
import os
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from importlib.util import find_spec
from pkgutil import iter_modules

import django
from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder
from filelock import FileLock

from cropping.common.errors import InputError
from cropping.common.installed import require_posix
from studysite.core.locations import SQLITE_FILE, data_folder

_MIGRATION_LOCK = 7_202_101


def start_django() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "studysite.core.settings"
    if apps.ready:
        django.setup()
        return
    # What is imported stays. Looking for garbage in it, now and at exit, is a quarter of a start.
    gc.disable()
    try:
        django.setup()
    finally:
        gc.freeze()
        gc.enable()


def open_database(create: bool = False) -> None:
    """Starts Django, and migrates. Without an installation, it fails unless it may `create` one."""
    require_posix("the site")
    is_local = not os.environ.get("DATABASE_URL")
    if is_local and not create and not (data_folder() / SQLITE_FILE).exists():
        raise _no_installation(is_local)
    start_django()
    with _one_at_a_time():
        if set(MigrationRecorder(connection).applied_migrations()) == _migration_names():
            return  # without importing them
        executor = MigrationExecutor(connection)
        known, applied = executor.loader.disk_migrations, executor.loader.applied_migrations
        if not applied and not create:
            raise _no_installation(is_local)
        if not applied:
            print(f"Making a new installation in {_place(is_local)}.", file=sys.stderr)
        if any(key not in known and key[0] in executor.loader.migrated_apps for key in applied):
            raise InputError("this database was written by a newer release; upgrade cropstudy")
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            if applied and connection.vendor == "sqlite":
                _keep_a_copy()
            call_command("migrate", verbosity=0)


def _migration_names() -> set[tuple[str, str]]:
    """Each of this release's migrations, by its app's label and its own name."""
    return {
        (app.label, module.name)
        for app in apps.get_app_configs()
        if (package := find_spec(f"{app.name}.migrations"))
        for module in iter_modules(package.submodule_search_locations)
    }


def _no_installation(is_local: bool) -> InputError:
    remedy = "check that"
    if is_local:
        remedy = "set CROPSTUDY_DATA to its data folder, or run this where you started it"
    return InputError(f"there is no installation in {_place(is_local)}; {remedy}")


def _place(is_local: bool) -> str:
    if is_local:
        return str(data_folder())
    return f"the database {connection.settings_dict['NAME']} of DATABASE_URL"


def _keep_a_copy() -> None:
    path = settings.DATA / f"before-upgrade-{datetime.now(UTC):%Y%m%d-%H%M%S}.sqlite3"
    with closing(sqlite3.connect(path)) as copy:
        connection.connection.backup(copy)
    print(f"Upgrading the database. A copy of the old one is at {path}", file=sys.stderr)


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    """Keeps other processes, on any machine, from migrating during the block."""
    if connection.vendor == "sqlite":
        with FileLock(settings.DATA / "migrate.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_MIGRATION_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [_MIGRATION_LOCK])
