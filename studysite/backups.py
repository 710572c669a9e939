"""One consistent archive of everything, which any later release loads into either database.

Rows are kept as JSON, with the migrations that they were written under. Restoring builds that
schema, fills it, and then migrates on.
"""

import base64
import itertools
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from django.apps import apps
from django.core.files.base import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, models, transaction
from django.db.migrations.executor import MigrationExecutor

from cropping.errors import InputError
from cropping.sources import clean_name
from studysite.zipping import zipped

FORMAT = 1
_APPS = ("accounts", "imagesets", "crops", "studies", "voting", "results")
_FOLDERS = ("uploads", "photos", "weights", "heat-maps", "options")
_SHORT_LIVED = ("studies_arrival",)  # hashes of addresses, which must be gone within a day
_ROWS_AT_ONCE = 2000


def back_up(path: Path) -> None:
    draft = path.with_name(f"{path.name}.partial")
    draft.touch(mode=0o600)  # it holds password hashes and recruitment ids
    with draft.open("wb") as file:
        file.writelines(zipped(_members()))
    draft.replace(path)


def _members() -> Iterator[tuple[str, Any]]:
    leaves = MigrationExecutor(connection).loader.graph.leaf_nodes()
    ours = [key for key in leaves if key[0] in (*_APPS, "auth")]
    manifest = {"format": FORMAT, "cropstudy": version("cropstudy"), "migrations": ours}
    yield "manifest.json", [json.dumps(manifest).encode()]
    with _snapshot():
        for model in _tables(apps):
            yield f"tables/{model._meta.db_table}.jsonl", _lines(model)
        uploads = _stored("uploads")  # they are deleted as soon as they are read
        yield from _files(uploads)
    # A file is written before its row and never changed, so every row above has its file here.
    for folder in _FOLDERS[1:]:
        yield from _files(_stored(folder))


@contextmanager
def _snapshot() -> Iterator[None]:
    """Votes go on being stored meanwhile."""
    is_sqlite = connection.vendor == "sqlite"
    with connection.cursor() as cursor:
        cursor.execute(
            "BEGIN DEFERRED" if is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
        )
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _tables(registry: Any) -> list[type[models.Model]]:
    found = registry.get_models(include_auto_created=True)
    return [
        model
        for model in found
        if model._meta.app_label in _APPS or model._meta.db_table == "auth_user"
        if model._meta.db_table not in _SHORT_LIVED
    ]


def _lines(model: type[models.Model]) -> Iterator[bytes]:
    def text(value: Any) -> str:
        return (
            base64.b64encode(value).decode()
            if isinstance(value, bytes | memoryview)
            else value.isoformat()
        )

    rows, last = model._default_manager.order_by("pk").values(), 0
    while some := list(rows.filter(pk__gt=last)[:_ROWS_AT_ONCE]):
        yield "".join(json.dumps(row, default=text) + "\n" for row in some).encode()
        last = some[-1]["id"]


def _stored(folder: str) -> Iterator[str]:
    try:
        folders, names = default_storage.listdir(folder)
    except FileNotFoundError:
        return
    yield from (f"{folder}/{name}" for name in names)
    for inner in folders:
        yield from _stored(f"{folder}/{inner}")


def _files(names: Iterator[str]) -> Iterator[tuple[str, Any]]:
    for name in names:
        try:
            with default_storage.open(name) as file:
                yield f"media/{name}", file.chunks(2**20)
        except FileNotFoundError:
            continue  # deleted since it was listed, along with its row


def restore(path: Path) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read("manifest.json"))
            targets = [(app, name) for app, name in manifest["migrations"]]
            known = MigrationExecutor(connection).loader.disk_migrations
            if manifest["format"] > FORMAT or any(target not in known for target in targets):
                raise InputError(f"this backup is from the newer release {manifest['cropstudy']}")
            _check_empty()
            if damaged := archive.testzip():
                raise zipfile.BadZipFile(f"{damaged} is damaged")
            _restore_files(archive)
            _restore_rows(archive, targets)
    except (zipfile.BadZipFile, zlib.error, KeyError, FileNotFoundError) as error:
        raise InputError(
            f"{path} is not a whole backup from `cropstudy backup` ({error})"
        ) from error
    call_command("migrate", verbosity=0)


def _check_empty() -> None:
    present = connection.introspection.table_names()
    for model in _tables(apps):
        is_listing = model._meta.db_table == "crops_methodversion"  # looking at methods adds these
        if model._meta.db_table in present and not is_listing and model._default_manager.exists():
            raise InputError(
                "this installation has data; restore into a new data folder or database"
            )


def _restore_files(archive: zipfile.ZipFile) -> None:
    for member in archive.infolist():
        if member.filename.startswith("media/") and not member.is_dir():
            with archive.open(member) as content:
                default_storage.save(
                    clean_name(member.filename.removeprefix("media/")), File(content)
                )


def _restore_rows(archive: zipfile.ZipFile, targets: list[tuple[str, str]]) -> None:
    for target in targets:
        MigrationExecutor(connection).migrate([target])
    tables = _tables(MigrationExecutor(connection).loader.project_state(targets).apps)
    with transaction.atomic(), connection.cursor() as cursor:
        for model in tables:
            model._default_manager.all().delete()
        for model in tables:
            fields: dict[str, Any] = {field.attname: field for field in model._meta.concrete_fields}
            for field in fields.values():
                field.auto_now_add = False  # times are restored, not made anew
            with archive.open(f"tables/{model._meta.db_table}.jsonl") as lines:
                while some := [json.loads(line) for line in itertools.islice(lines, _ROWS_AT_ONCE)]:
                    model._default_manager.bulk_create(
                        model(
                            **{name: fields[name].to_python(value) for name, value in row.items()}
                        )
                        for row in some
                    )
        for statement in connection.ops.sequence_reset_sql(no_style(), tables):
            cursor.execute(statement)
