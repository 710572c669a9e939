"""A photo is deleted, with its files and its crops, when nothing holds it any longer."""

from django.db import transaction
from django.db.models import CASCADE, PROTECT, RESTRICT, Exists, OuterRef, QuerySet

from studysite.core.batches import write_batches
from studysite.core.stored import delete_rows, referrers
from studysite.imagesets.models import ImageSet, Photo

_PHOTOS_A_WRITE = 25  # each takes its crops with it


def delete_image_set(image_set: ImageSet) -> None:
    """Its photos go too, but for those that another set, a method or a study still has."""
    delete_rows(ImageSet.objects.filter(pk=image_set.pk))
    transaction.on_commit(drop_unused_photos)


def drop_unused_photos() -> None:
    """Deleting a photo's crops can free a finished image, so this goes on until none is left."""
    while unused := list(unused_photos().values_list("pk", flat=True)):
        for photos in write_batches(unused, _PHOTOS_A_WRITE):
            with transaction.atomic():
                list(Photo.objects.select_for_update().filter(pk__in=photos))
                delete_rows(unused_photos().filter(pk__in=photos))


def unused_photos() -> QuerySet[Photo]:
    """The photos that no set, study or method holds."""
    photos = Photo.objects.all()
    for key in (*referrers(Photo, PROTECT), *referrers(Photo, RESTRICT)):
        holders = key.model.objects.filter(**{key.name: OuterRef("pk")})
        for own in (own for own in referrers(Photo, CASCADE) if own.model is key.model):
            holders = holders.exclude(**{own.name: OuterRef("pk")})  # it goes with the photo
        photos = photos.filter(~Exists(holders))
    return photos
