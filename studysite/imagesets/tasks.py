"""Reads what was uploaded. A ZIP first becomes one upload for each of its files."""

import itertools
import secrets
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath

from django.core.files.storage import default_storage

from cropping.common.errors import InputError, PhotoError
from cropping.common.parallel import map_ahead
from cropping.images.sources import Entry, is_zip, zip_entries
from studysite.core import files
from studysite.core.stored import delete_files, delete_rows
from studysite.imagesets.importing import Arrival, admit, check, discard_unsaved
from studysite.imagesets.models import ImageSet, Upload
from studysite.work.jobs import Job, declare
from studysite.work.leases import Lease


def read_uploads(lease: Lease[Upload]) -> None:
    """Whatever it writes for an upload that is gone or cancelled by the end is deleted again."""
    found: dict[Upload, list[Arrival | Upload]] = {upload: [] for upload in lease.rows}
    stored: list[Upload] = []
    try:
        _read(found)
        with lease.storing() as held:
            for image_set, uploads in itertools.groupby(held, lambda upload: upload.image_set):
                parts = [part for upload in uploads for part in found[upload]]
                admit(image_set, [part for part in parts if isinstance(part, Arrival)])
                Upload.objects.bulk_create(part for part in parts if isinstance(part, Upload))
            delete_rows(lease.held())
        stored = held
    finally:
        for upload in set(found) - set(stored):
            delete_files([part.file for part in found[upload] if isinstance(part, Upload)])
            # While the set is there, another worker may be about to store the same photos.
            if not ImageSet.objects.filter(pk=upload.image_set_id).exists():
                discard_unsaved(part for part in found[upload] if isinstance(part, Arrival))


def _read(found: dict[Upload, list[Arrival | Upload]]) -> None:
    """Adds to each upload's list as it goes, so that a failure can be cleaned up after."""
    photos = [upload for upload in found if not is_zip(upload.name)]
    entries = (Entry(upload.name, partial(files.read, upload.file)) for upload in photos)
    for upload, arrival in zip(photos, map_ahead(check, entries), strict=True):
        found[upload].append(replace(arrival, folder=upload.folder, replaces=upload.replaces))
    for upload in (upload for upload in found if is_zip(upload.name)):
        try:
            with default_storage.open(upload.file) as archive, zip_entries(archive) as members:
                for member in members:
                    found[upload].append(_unpacked(member, upload))
        except InputError as error:
            found[upload].append(Arrival(upload.name, cause=str(error)))


def _unpacked(member: Entry, upload: Upload) -> Arrival | Upload:
    try:
        content = member.source()
    except PhotoError as error:
        return Arrival(member.name, cause=str(error))
    assert isinstance(content, bytes)
    return Upload(
        image_set_id=upload.image_set_id,
        name=member.name,
        file=files.write(f"{files.UPLOADS}/{secrets.token_hex(16)}", content),
        folder=PurePosixPath(upload.name).stem,
        replaces=upload.replaces,
    )


declare(
    Job(
        "Uploads",
        10,
        lambda: Upload.objects.order_by("pk"),
        read_uploads,
        "image_set__name",
        batch=16,
    )
)
