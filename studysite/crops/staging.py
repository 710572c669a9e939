"""Imported crops are written bit by bit to a version with no name, and then all shown at once."""

import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from cropping.weights.cards import Card
from studysite.core.batches import delete_in_batches, write_batches
from studysite.crops import own_methods
from studysite.crops.models import BOXES, IMAGES, Crop, MethodVersion
from studysite.work.models import DONE

_ABANDONED_AFTER = timedelta(days=1)

CropRow = tuple[int, str, list[int] | None, int | None]  # photo, shape, corners, finished image


class Stage(NamedTuple):
    version: MethodVersion  # of no method yet, so nothing reads it
    rows: list[CropRow]

    def publish(self, name: str, card: Card) -> MethodVersion:
        """Makes these crops the method's current version, or an earlier one that is the same."""
        return own_methods.add_version(name, card, self.rows, staged=self.version)


@contextmanager
def staged(crops: Iterable[Crop], notes_shapes: bool = False) -> Iterator[Stage]:
    """Stores copies of the crops, and deletes them again unless the block publishes them.

    Enter it outside a transaction. Of a photo's several shapes, the newest has to come last.
    """
    rows = [(crop.photo_id, crop.aspect, crop.corners, crop.image_id) for crop in crops]
    rows.sort(key=lambda row: row[0])
    version = MethodVersion.objects.create(
        name="",
        digest=secrets.token_hex(32),
        kind=IMAGES if any(image for *_, image in rows) else BOXES,
        notes_shapes=notes_shapes,
    )
    try:
        for batch in write_batches(rows):
            copies = [_crop(version, row) for row in batch]
            Crop.objects.bulk_create(copies, ignore_conflicts=True)
        yield Stage(version, rows)
    finally:
        _drop(_unpublished().filter(pk=version.pk))


def drop_abandoned_stages() -> None:
    """Deletes the crops of imports whose process was killed."""
    _drop(_unpublished().filter(created__lt=timezone.now() - _ABANDONED_AFTER))


def _crop(version: MethodVersion, row: CropRow) -> Crop:
    photo, shape, corners, image = row
    return Crop(
        method=version, photo_id=photo, aspect=shape, corners=corners, image_id=image, state=DONE
    )


def _unpublished() -> QuerySet[MethodVersion]:
    return MethodVersion.objects.filter(name="")


def _drop(versions: QuerySet[MethodVersion]) -> None:
    delete_in_batches(Crop.objects.filter(method__in=versions))
    delete_in_batches(versions)
