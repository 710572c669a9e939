"""Adds files to an image set. A file that can't be used is reported, and the rest go on."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from django.core.files.base import File
from django.core.files.storage import default_storage
from django.db import IntegrityError, transaction
from django.dispatch import Signal

from cropping.common.errors import InputError, PhotoError
from cropping.common.parallel import map_ahead
from cropping.images.sources import Entry
from studysite.core import files
from studysite.core.stored import delete_files
from studysite.imagesets.models import (
    MAX_NAME,
    THUMBNAIL,
    ImageSet,
    Member,
    Photo,
    Rejection,
    Remark,
)
from studysite.imagesets.removing import drop_unused_photos
from studysite.imagesets.renditions import normalise
from studysite.work.reconciler import send_soon

photos_added = Signal()  # with `photos`, inside the transaction that adds them
_AT_ONCE = 32
_LARGE_BYTES = 100 * 10**6


@dataclass
class Arrival:
    name: str
    photo: Photo | None = None
    orientation: int = 1
    cause: str = ""  # why it was left out
    folder: str = ""  # that it came in, which tells it from another photo of its name
    replaces: bool = False  # that photo, instead
    remark: str = ""  # what became of it, if its name was taken


def checked_set_name(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= 100 or not name.isprintable():
        raise InputError("an image set needs a name of up to 100 characters")
    return name


def image_set_named(name: str, holds_crops: bool = False) -> ImageSet:
    name = checked_set_name(name)
    image_set = find_image_set(name) or ImageSet.objects.create(name=name, holds_crops=holds_crops)
    if image_set.holds_crops != holds_crops:
        raise InputError(f"the name {image_set} is taken by another kind of set")
    return image_set


def find_image_set(name: str) -> ImageSet | None:
    wanted = " ".join(name.split()).casefold()
    return next(
        (image_set for image_set in ImageSet.objects.all() if image_set.name.casefold() == wanted),
        None,
    )


def existing_image_set(name: str) -> ImageSet:
    if image_set := find_image_set(name):
        return image_set
    known = ", ".join(ImageSet.objects.values_list("name", flat=True)) or "none yet"
    raise InputError(f"there is no image set named {name!r}; the sets are: {known}")


def store_upload(image_set: ImageSet, name: str, file: "File[bytes]", replaces: bool) -> None:
    """Keeps a file for a worker to read."""
    stored = files.keep_upload(file)
    try:
        image_set.uploads.create(
            name=name, file=stored, replaces=replaces, is_large=file.size > _LARGE_BYTES
        )
    except IntegrityError as error:
        default_storage.delete(stored)
        raise InputError(f"the set {image_set} has been deleted") from error
    send_soon()


def import_entries(
    image_set: ImageSet, entries: Iterable[Entry], folder: str = "", replaces: bool = False
) -> Iterator[Arrival]:
    checked = map_ahead(check, entries)
    arrivals = (replace(arrival, folder=folder, replaces=replaces) for arrival in checked)
    while batch := list(itertools.islice(arrivals, _AT_ONCE)):
        try:
            admit(image_set, batch)
        except InputError:
            discard_unsaved(batch)
            raise
        yield from batch


def check(entry: Entry) -> Arrival:
    try:
        if len(entry.name) > MAX_NAME - 10:
            raise PhotoError(f"its name is longer than {MAX_NAME - 10} characters")
        source = entry.open()
        return Arrival(entry.name, normalise(source), source.orientation)
    except PhotoError as error:
        return Arrival(entry.name, cause=str(error))


@transaction.atomic
def admit(image_set: ImageSet, arrivals: list[Arrival]) -> None:
    """Adds checked files to the set, and notes those that were left out.

    Adding a file again under its name changes nothing, so an import can be repeated.
    """
    if not ImageSet.objects.select_for_update().filter(pk=image_set.pk).first():
        raise InputError(f"the set {image_set} has been deleted")
    _save_photos(arrivals)
    added = [
        arrival.photo
        for arrival in arrivals
        if arrival.photo and _add_member(image_set, arrival, arrival.photo)
    ]
    for notes in (image_set.rejections, image_set.remarks):
        notes.filter(name__in=[arrival.name for arrival in arrivals]).delete()
    Remark.objects.bulk_create(
        Remark(image_set=image_set, name=arrival.name, text=arrival.remark)
        for arrival in arrivals
        if arrival.remark
    )
    Rejection.objects.bulk_create(
        Rejection(image_set=image_set, name=arrival.name, cause=arrival.cause)
        for arrival in arrivals
        if arrival.cause
    )
    if not image_set.holds_crops:
        photos_added.send(ImageSet, photos=added)
    if any(arrival.replaces and arrival.remark for arrival in arrivals):
        transaction.on_commit(drop_unused_photos)


def discard_unsaved(arrivals: Iterable[Arrival]) -> None:
    """Deletes the files that were written for photos which got no row after all."""
    digests = {arrival.photo.digest for arrival in arrivals if arrival.photo}
    digests -= set(Photo.objects.filter(digest__in=digests).values_list("digest", flat=True))
    delete_files([name for digest in digests for name in Photo.files_named_by(digest)])


def _save_photos(arrivals: list[Arrival]) -> None:
    """Gives each arrival the row of its pixels."""
    digests = [arrival.photo.digest for arrival in arrivals if arrival.photo]
    rows = Photo.objects.filter(digest__in=digests)
    known = set(rows.select_for_update().values_list("digest", flat=True))
    for arrival in arrivals:
        photo = arrival.photo
        if (
            photo
            and photo.digest not in known
            and not default_storage.exists(photo.file(THUMBNAIL))
        ):
            arrival.photo, arrival.cause = None, "it was being deleted just then; add it again"
    Photo.objects.bulk_create(
        (arrival.photo for arrival in arrivals if arrival.photo), ignore_conflicts=True
    )
    saved = {photo.digest: photo for photo in rows}
    for arrival in arrivals:
        arrival.photo = arrival.photo and saved[arrival.photo.digest]


def _add_member(image_set: ImageSet, arrival: Arrival, photo: Photo) -> bool:
    """Puts the photo in the set under a free name, and says whether the set has gained it."""
    name, members = arrival.name, image_set.members
    spellings = names_meant(name, arrival.folder)
    if same := members.filter(photo=photo).first():
        # A browser puts the folder's name first, which an earlier import may not have.
        is_again = same.name in (*spellings, name.partition("/")[2])
        arrival.cause = "" if is_again else f"a duplicate of {same.name}"
        return False
    if arrival.replaces and (earlier := _namesake(image_set, arrival)):
        name, arrival.remark = earlier.name, f"it replaced {earlier.name}"
        earlier.delete()
    elif members.filter(name=name).exists():
        name = _free_name(image_set, spellings[0])
        arrival.remark = f"another photo has that name, so this one is {name}"
    members.create(photo=photo, name=name, orientation=arrival.orientation)
    return True


def names_meant(name: str, folder: str) -> list[str]:
    """What a file from that folder or ZIP may be called in a set, the likelier first."""
    return [f"{folder}/{name}"[-MAX_NAME + 10 :], name] if folder else [name]


def _namesake(image_set: ImageSet, arrival: Arrival) -> Member | None:
    """The photo of that name or, for a file that came alone, the only one in any folder."""
    for name in names_meant(arrival.name, arrival.folder):
        if member := image_set.members.filter(name=name).first():
            return member
    if arrival.folder or "/" in arrival.name:
        return None
    in_folders = list(image_set.members.filter(name__endswith=f"/{arrival.name}")[:2])
    return in_folders[0] if len(in_folders) == 1 else None


def _free_name(image_set: ImageSet, name: str) -> str:
    suffix = PurePosixPath(name).suffix
    numbered = (f"{name.removesuffix(suffix)} ({number}){suffix}" for number in itertools.count(2))
    names = itertools.chain([name], numbered)
    return next(free for free in names if not image_set.members.filter(name=free).exists())
