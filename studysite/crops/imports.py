"""Stores another method's boxes or finished images as a version."""

from collections.abc import Sequence

from django.db import transaction

from cropping.boxes import Box
from cropping.cards import Card
from cropping.errors import InputError
from studysite.crops import catalogue
from studysite.crops.matching import Matches, match_people
from studysite.crops.models import BOXES, IMAGES, Crop, MethodVersion, People
from studysite.imagesets.models import ImageSet
from studysite.work.models import DONE


@transaction.atomic
def save_method(
    name: str, matches: Matches, title: str = "", description: str = ""
) -> MethodVersion:
    """The method's crops of other sets carry over, so that sets can be imported one by one."""
    name = catalogue.check_name(name)
    if not matches.crops:
        raise InputError("nothing matched a photo, so there is nothing to import")
    crops = {
        member.photo_id: Crop(corners=list(crop)) if isinstance(crop, Box) else Crop(image=crop)
        for member, crop in matches.crops.items()
    }
    kind = IMAGES if any(crop.image_id for crop in crops.values()) else BOXES
    sets = ", ".join(image_set.name for image_set in matches.image_sets)
    origin = f"Imported for {sets}, not computed by cropstudy. {matches.origin}"
    training = description or "Not stated."
    if earlier := MethodVersion.objects.filter(name=name, kind=kind).order_by("pk").last():
        kept = earlier.crops.exclude(photo__members__image_set__in=matches.image_sets)
        for photo, corners, image in kept.values_list("photo", "corners", "image"):
            crops[photo] = Crop(corners=corners, image_id=image)
        title = title or earlier.card.title
        if kept.exists():
            origin = _joined(earlier.card.architecture, origin)
            training = _joined(earlier.card.training, description)
    content = sorted((photo, crop.corners, crop.image_id) for photo, crop in crops.items())
    version = catalogue.add_version(
        name, Card(title or name, origin, training), kind=kind, content=content
    )
    for photo, crop in crops.items():
        crop.photo_id, crop.method, crop.state = photo, version, DONE
    Crop.objects.bulk_create(crops.values(), batch_size=1000)
    return version


def import_people(content: bytes, image_sets: Sequence[ImageSet]) -> int:
    boxes, faults = match_people(content, image_sets)
    if faults:
        raise InputError(f"nothing was imported, because of {len(faults)} rows; {faults[0]}")
    return save_people(boxes)


def save_people(boxes: dict[str, list[list[int]]]) -> int:
    earlier = People.objects.last()
    merged = {**(earlier.boxes if earlier else {}), **boxes}
    if boxes and (not earlier or merged != earlier.boxes):
        People.objects.create(boxes=merged)
    return len(merged)


def _joined(*texts: str) -> str:
    return "\n\n".join(dict.fromkeys(part for text in texts for part in text.split("\n\n") if part))
