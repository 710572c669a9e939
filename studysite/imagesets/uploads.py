"""Reads what was uploaded. A ZIP first becomes one upload for each of its files."""

import itertools
import secrets
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath

from django.core.files.storage import default_storage

from cropping.common.errors import InputError, PhotoError
from cropping.common.parallel import map_ahead
from cropping.images.sources import Entry, zip_entries
from studysite.core import files
from studysite.core.stored import delete_files, delete_rows
from studysite.imagesets.importing import Arrival, admit, check, discard_unsaved
from studysite.imagesets.models import ImageSet, Upload
from studysite.work.leases import Lease

_FILES_AT_ONCE = 200  # votes wait for each transaction


def read_uploads(lease: Lease[Upload]) -> None:
    """Adds uploaded photos to their sets. Nothing is kept for a set that was deleted meanwhile."""
    entries = (Entry(upload.name, partial(files.read, upload.file)) for upload in lease.rows)
    arrivals: dict[Upload, Arrival] = {}
    try:
        for upload, arrival in zip(lease.rows, map_ahead(check, entries), strict=True):
            arrivals[upload] = replace(arrival, folder=upload.folder, replaces=upload.replaces)
        with lease.storing() as held:
            for image_set, uploads in itertools.groupby(held, lambda upload: upload.image_set):
                admit(image_set, [arrivals[upload] for upload in uploads])
            delete_rows(lease.held())
    finally:
        # While the set is there, another worker may be about to store the same photos.
        sets = set(ImageSet.objects.values_list("pk", flat=True))
        discard_unsaved(arrivals[upload] for upload in arrivals if upload.image_set_id not in sets)


def unpack_upload(lease: Lease[Upload]) -> None:
    """Turns a ZIP into uploads, a few at a time, and stops early if it is cancelled.

    After a crash it starts again, which does no harm: adding a file twice changes nothing.
    """
    (archive,) = lease.rows
    try:
        with default_storage.open(archive.file) as file, zip_entries(file) as entries:
            if not entries:
                raise InputError("a ZIP with nothing in it")
            remaining = iter(entries)
            while _unpack_next(lease, itertools.islice(remaining, _FILES_AT_ONCE)):
                pass
    except InputError as error:
        _store(lease, [], [Arrival(archive.name, cause=str(error))])
    with lease.storing():
        delete_rows(lease.held())


def _unpack_next(lease: Lease[Upload], entries: Iterator[Entry]) -> bool:
    """Stores those files of the ZIP as uploads, and says whether to go on."""
    (archive,) = lease.rows
    uploads, unreadable, is_stored = [], [], False
    try:
        for entry in entries:
            try:
                uploads.append(_as_upload(entry, archive))
            except PhotoError as error:
                unreadable.append(Arrival(entry.name, cause=str(error)))
        if uploads or unreadable:
            is_stored = _store(lease, uploads, unreadable)
    finally:
        if not is_stored:
            delete_files([upload.file for upload in uploads])
    return is_stored


def _store(lease: Lease[Upload], uploads: list[Upload], unreadable: list[Arrival]) -> bool:
    """Stores them if the ZIP is still held, and says whether it is."""
    with lease.storing() as held:
        if held:
            admit(held[0].image_set, unreadable)
            Upload.objects.bulk_create(uploads)
    return bool(held)


def _as_upload(entry: Entry, archive: Upload) -> Upload:
    """Writes a file of the ZIP to the store, and gives its row unsaved."""
    content = entry.source()
    assert isinstance(content, bytes)
    return Upload(
        image_set_id=archive.image_set_id,
        name=entry.name,
        file=files.write(f"{files.UPLOADS}/{secrets.token_hex(16)}", content),
        folder=PurePosixPath(archive.name).stem,
        replaces=archive.replaces,
    )
