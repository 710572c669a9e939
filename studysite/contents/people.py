"""Who is in a photo: by the boxes that were given, or else by the detector."""

from collections.abc import Iterable
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet

from cropping.geometry.boxes import Box, Size, to_fractions, to_pixels
from cropping.methods.people import NoDetector, detect, main_subject, missing_detector
from studysite.contents.models import Detection
from studysite.core.batches import update_in_batches, write_batches
from studysite.crops.detector import has_detector
from studysite.crops.loading import loader
from studysite.crops.models import People
from studysite.imagesets.models import ImageSet, ImageSetQuerySet, Photo
from studysite.imagesets.renditions import StoredPhoto
from studysite.stats.tables.photos import GIVEN, MODEL_LABELLED
from studysite.stats.wording import counted
from studysite.work.leases import UNTRIED, Lease
from studysite.work.models import DONE, FAILED, PENDING
from studysite.work.reconciler import send_soon


class PeopleShown(NamedTuple):
    """The people of a photo that somebody, or the detector, has looked at."""

    boxes: list[list[int]]
    source: str  # GIVEN or MODEL_LABELLED

    def main_person(self, size: Size) -> Box | None:
        if not self.boxes or (main := main_subject(to_fractions(self.boxes, size))) is None:
            return None
        return Box(*map(int, to_pixels(main, size)))


class Census(NamedTuple):
    """How many of a set's photos are in each state."""

    given: int
    found: int
    nobody: int
    unknown: int

    def __str__(self) -> str:
        return (
            f"People's boxes were given for {counted(self.given, 'photo')}. The detector found"
            f" people in {self.found:,} and nobody in {self.nobody:,} ({MODEL_LABELLED})."
            f" Not known: {self.unknown:,}."
        )


def photos_of(image_set: ImageSet) -> QuerySet[Photo]:
    return Photo.objects.filter(members__image_set=image_set)


def people_in(photos: QuerySet[Photo]) -> dict[int, PeopleShown]:
    """By photo, its people. One that nobody has looked at is missing."""
    in_force = People.objects.last()
    given = in_force.boxes if in_force else {}
    people = {}
    for pk, digest, detected in photos.values_list("pk", "digest", "detection__boxes"):
        if digest in given:
            people[pk] = PeopleShown(given[digest], GIVEN)
        elif detected is not None:
            people[pk] = PeopleShown(detected, MODEL_LABELLED)
    return people


def census(image_set: ImageSet) -> Census:
    people = people_in(photos_of(image_set)).values()
    detected = [bool(each.boxes) for each in people if each.source == MODEL_LABELLED]
    unknown = image_set.members.count() - len(people)
    return Census(len(people) - len(detected), sum(detected), detected.count(False), unknown)


def unfinished_detections(image_set: ImageSet) -> QuerySet[Detection]:
    return Detection.objects.filter(photo__members__image_set=image_set).exclude(state=DONE)


def request_detections(image_set: ImageSet) -> int:
    """Has the detector look at the set's photos whose people are not known, and counts them."""
    photos = photos_of(image_set)
    unknown = sorted({*photos.values_list("pk", flat=True)} - {*people_in(photos)})
    if unknown and not has_detector():
        raise missing_detector(f"in {counted(len(unknown), 'photo')}")
    for batch in write_batches(unknown):
        with transaction.atomic():
            rows = [Detection(photo_id=photo) for photo in batch]
            Detection.objects.bulk_create(rows, ignore_conflicts=True)
            given_up = Detection.objects.filter(photo__in=batch).exclude(state__in=[PENDING, DONE])
            given_up.update(**UNTRIED)
    send_soon()
    return len(unknown)


def detect_people(lease: Lease[Detection]) -> None:
    """Runs the detector on a batch. If it can't be loaded, all that wait for it fail at once."""
    try:
        found = {row.pk: _detected(row.photo) for row in lease.rows}
    except NoDetector as error:
        waiting = Detection.objects.filter(state=PENDING)
        update_in_batches(waiting, state=FAILED, holder="", error=str(error))
        return
    with lease.storing() as held:
        for row in held:
            lease.finish(row, boxes=found[row.pk])
        _sets_of_studies_with(row.photo_id for row in held).note_change()


def _detected(photo: Photo) -> list[list[int]]:
    boxes = (Box(*map(round, box)) for box in detect(StoredPhoto(photo), loader().device).tolist())
    return [list(box) for box in boxes if box.width and box.height]


def _sets_of_studies_with(photos: Iterable[int]) -> ImageSetQuerySet:
    """Not the photos' own sets, because a study keeps a photo that has left its set."""
    return ImageSet.objects.filter(study__stimuli__photo__in=list(photos))
