"""One consistent archive of everything, which any later release loads into either database.

Rows are kept as JSON, with the migrations that they were written under. Restoring builds that
schema, fills it, and then migrates on.
"""

import base64
import itertools
import json
import shutil
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.files.base import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, models, transaction
from django.db.migrations.executor import MigrationExecutor

from cropping.common.errors import InputError
from cropping.common.parallel import map_ahead
from cropping.common.writing import replacing
from cropping.images.sources import clean_name
from studysite.core.files import PREVIEWED_IMPORTS, WRITERS
from studysite.core.stored import files_of, files_under, models_with_files
from studysite.core.zipping import Member, zipped
from studysite.stats.wording import counted, listed

FORMAT = 1
# Everything else is kept, so that no new app or table can be forgotten.
_APPS_LEFT_OUT = ("axes", "contenttypes", "planning", "sessions", "upkeep", "work")
_TABLES_LEFT_OUT = (
    "auth_group", "auth_group_permissions", "auth_permission", "auth_user_groups",
    "auth_user_user_permissions", "accounts_submission",
    "results_refresh", "results_snapshot",  # computed again; and a backup must bring no pickle
    "studies_arrival", "voting_arrival",  # hashes of addresses, which must be gone within a day
)  # fmt: skip
_ROWS_AT_ONCE, _MOST_SNAPSHOTS = 2000, 50
_BYTES_IN_MEMORY = 4 * 10**6  # of a file that waits to be stored


def back_up(path: Path) -> None:
    """Writes a backup. If the store has lost files, the rest goes beside `path`, with an error."""
    incomplete = path.with_name(f"{path.stem}.incomplete{path.suffix}")
    lost: set[str] = set()
    # Only its owner may read it: it holds password hashes and recruitment ids.
    with replacing(path, 0o600, instead=lambda: incomplete if lost else None) as file:
        file.writelines(zipped(_members(lost)))
    if lost:
        raise InputError(
            f"the store lacks {counted(len(lost), 'file')} that the database names:"
            f" {listed(sorted(lost), 3)}. {path} was left as it was, and all the rest is in"
            f" {incomplete}"
        )


def _members(lost: set[str]) -> Iterator[Member]:
    """Yields the backup's files. Adds to `lost` those that rows name and the store lacks."""
    leaves = MigrationExecutor(connection).loader.graph.leaf_nodes()
    kept = [key for key in leaves if key[0] not in _APPS_LEFT_OUT]
    manifest = {"format": FORMAT, "cropstudy": version("cropstudy"), "migrations": kept}
    yield "manifest.json", [json.dumps(manifest).encode()]
    copied: set[str] = set()
    yield from _files(_unclaimed_files(), copied)
    yield from _files(_named_files(), copied)  # the long part, with no snapshot held
    absent: set[str] = set()
    for _ in range(_MOST_SNAPSHOTS):
        with _snapshot():
            named = _named_files()
            yield from _files(named, copied)
            # A file goes only after its row. If the row outlasts it by a snapshot, it is lost.
            if set(named) - copied <= absent:
                lost |= set(named) - copied
                for model in _tables(apps):
                    yield f"tables/{model._meta.db_table}.jsonl", _lines(model)
                return
            absent |= set(named) - copied
    raise InputError("files are being deleted faster than they can be copied; try again later")


def _named_files() -> list[str]:
    """The files that rows name. Uploads come first, because they are deleted once they are read."""
    ordered = sorted(models_with_files(), key=lambda model: model.FOLDER != "uploads")
    return [name for model in ordered for name in files_of(model.objects.all())]


def _unclaimed_files() -> list[str]:
    """The files in folders of which no model says which files it needs."""
    claimed = {PREVIEWED_IMPORTS, *(model.FOLDER for model in models_with_files())}
    try:
        folders, _ = default_storage.listdir("")
    except FileNotFoundError:
        return []
    return [name for folder in set(folders) - claimed for name in files_under(folder)]


def _files(names: Iterable[str], copied: set[str]) -> Iterator[Member]:
    """Yields the files that are not yet in `copied`, and adds them. Skips any that has gone."""
    for name in names:
        if name in copied:
            continue
        try:
            with default_storage.open(name) as file:
                parts = file.chunks(2**20)
                first = next(parts, b"")  # a store fetches the file only now
                yield f"media/{name}", itertools.chain([first], parts)
            copied.add(name)
        except Exception:  # each kind of store has errors of its own
            if default_storage.exists(name):
                raise


@contextmanager
def _snapshot() -> Iterator[None]:
    """Shows the database as it is at one moment, while votes go on being stored."""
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
    """The models of that registry whose rows a backup holds."""
    return [
        model
        for model in registry.get_models(include_auto_created=True)
        if model._meta.app_label not in _APPS_LEFT_OUT
        and model._meta.db_table not in _TABLES_LEFT_OUT
    ]


def _lines(model: type[models.Model]) -> Iterator[bytes]:
    """Yields a table as JSON, a row a line."""

    def text(value: Any) -> str:
        if isinstance(value, bytes | memoryview):
            return base64.b64encode(value).decode()
        return value.isoformat()

    rows = model._base_manager.order_by("pk").values()
    batch = list(rows[:_ROWS_AT_ONCE])
    while batch:
        yield "".join(json.dumps(row, default=text) + "\n" for row in batch).encode()
        batch = list(rows.filter(pk__gt=batch[-1][model._meta.pk.attname])[:_ROWS_AT_ONCE])


def restore(path: Path, allow_missing: bool = False) -> None:
    """Loads a backup into an empty installation, after checking the whole of it."""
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
            named = set(_files_named_in(archive))
            media = (name for name in archive.namelist() if name.startswith("media/"))
            present = {name.removeprefix("media/") for name in media}
            if (missing := sorted(named - present)) and not allow_missing:
                raise InputError(
                    f"this backup lacks {counted(len(missing), 'file')} that its rows name:"
                    f" {listed(missing, 3)}. Nothing was restored; --allow-missing takes the rest"
                )
            claimed = tuple(f"{model.FOLDER}/" for model in models_with_files())
            # The others' rows were deleted, some while the backup was being made.
            _restore_files(
                archive, [name for name in present if name in named or not name.startswith(claimed)]
            )
            _restore_rows(archive, targets)
    except (zipfile.BadZipFile, zlib.error, KeyError, FileNotFoundError) as error:
        raise InputError(
            f"{path} is not a whole backup from `cropstudy backup` ({error})"
        ) from error
    call_command("migrate", verbosity=0)


def _files_named_in(archive: zipfile.ZipFile) -> Iterator[str]:
    for model in models_with_files():
        if (table := f"tables/{model._meta.db_table}.jsonl") in archive.NameToInfo:
            with archive.open(table) as lines:
                for row in map(json.loads, lines):
                    yield from model.files_named_by(*(row[name] for name in model.FILE_FIELDS))


def _check_empty() -> None:
    present = connection.introspection.table_names()
    for model in _tables(apps):
        rows = model._base_manager.all()
        if model._meta.db_table == "crops_methodversion":  # looking at methods adds these
            rows = rows.filter(is_built_in=False)
        if model._meta.db_table in present and rows.exists():
            raise InputError(
                "this installation has data; restore into a new data folder or database"
            )


def _restore_files(archive: zipfile.ZipFile, names: list[str]) -> None:
    """Stores them in threads. This one reads them all: some Pythons' ZipFile allows no second."""

    def unpacked(name: str) -> "File[bytes]":
        folder = str(settings.FILE_UPLOAD_TEMP_DIR)
        copy = SpooledTemporaryFile(_BYTES_IN_MEMORY, dir=folder)  # noqa: SIM115
        with archive.open(f"media/{name}") as content:
            shutil.copyfileobj(content, copy)
        return File(copy, clean_name(name))

    def store(file: "File[bytes]") -> None:
        with file.open():
            default_storage.save(file.name, file)

    list(map_ahead(store, map(unpacked, names), WRITERS))


def _restore_rows(archive: zipfile.ZipFile, targets: list[tuple[str, str]]) -> None:
    """Builds the schema of those migrations, and fills it."""
    executor = MigrationExecutor(connection)
    if executor.loader.applied_migrations:
        for target in targets:  # one plan can't go both back and forth
            MigrationExecutor(connection).migrate([target])
    else:
        executor.migrate(targets)
    tables = _tables(MigrationExecutor(connection).loader.project_state(targets).apps)
    with transaction.atomic(), connection.cursor() as cursor:
        for model in tables:
            model._base_manager.all().delete()
        for model in tables:
            fields: dict[str, Any] = {field.attname: field for field in model._meta.concrete_fields}
            for field in fields.values():
                field.auto_now_add = False  # times are restored, not made anew
            with archive.open(f"tables/{model._meta.db_table}.jsonl") as lines:
                while batch := list(map(json.loads, itertools.islice(lines, _ROWS_AT_ONCE))):
                    model._base_manager.bulk_create(
                        model(
                            **{name: fields[name].to_python(value) for name, value in row.items()}
                        )
                        for row in batch
                    )
        for statement in connection.ops.sequence_reset_sql(no_style(), tables):
            cursor.execute(statement)
