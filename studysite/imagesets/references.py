"""Stores a set's reference crops."""

from collections.abc import Iterable

from django.db import IntegrityError, transaction
from django.dispatch import Signal

from cropping.common.errors import InputError
from studysite.core.batches import write_batches
from studysite.imagesets.models import ImageSet, Reference, ReferenceSource

references_stored = Signal()  # with `image_set_id`, inside each transaction that stores some
_ROWS_A_WRITE = 250


def store_references(source: ReferenceSource, references: Iterable[Reference]) -> None:
    """Gives the source's set these references, each in place of its photo's at that shape.

    The source is saved with the first of them. Sources that are left with none are deleted.
    """
    image_set = ImageSet.objects.filter(pk=source.image_set_id)
    try:
        for batch in write_batches(references, _ROWS_A_WRITE):
            with transaction.atomic():
                image_set.note_change()  # first, because it locks the set
                if not source.pk:
                    source.save()
                _replace(source, batch)
                references_stored.send(Reference, image_set_id=source.image_set_id)
    except IntegrityError as error:
        raise InputError(
            "the set, a photo or these references were deleted while they were being stored"
        ) from error


def _replace(source: ReferenceSource, references: list[Reference]) -> None:
    for reference in references:
        reference.image_set_id, reference.source = source.image_set_id, source
    Reference.objects.bulk_create(
        references,
        update_conflicts=True,
        unique_fields=["image_set", "photo", "aspect"],
        update_fields=["boxes", "source", "drawn_in"],
    )
    ReferenceSource.objects.filter(image_set=source.image_set_id, references=None).delete()
