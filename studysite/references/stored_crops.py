"""The crops that the installation has of a method, to be judged."""

from collections.abc import Mapping, Sequence

from django.db.models import QuerySet

from cropping.common.errors import InputError
from cropping.evaluation.given import GivenCrops, cropped_shapes
from studysite.crops.datasets import is_by_annotators
from studysite.crops.detector import check_people_are_known
from studysite.crops.models import COMPUTED, IMAGES, URGENT, Crop, MethodVersion
from studysite.crops.requesting import crops_of, is_usable, photo_batches, request_crops
from studysite.imagesets.models import ImageSet, Photo, Reference
from studysite.references.same_photos import SamePhotos
from studysite.references.summaries import Benchmark
from studysite.stats.wording import counted
from studysite.work.models import DONE


def check_has_boxes(version: MethodVersion) -> None:
    if version.kind == IMAGES:
        raise InputError(
            f"{version} was imported as finished images, which have no boxes to measure; import its"
            " boxes instead"
        )


def stored_crops(
    version: MethodVersion, benchmark: Benchmark, photos: Mapping[str, Photo]
) -> GivenCrops:
    """The version's crops of the samples, whose stored `photos` are given by name."""
    check_has_boxes(version)
    given = GivenCrops(
        version.name,
        version.card.title,
        training_photos=version.training_photos,
        is_by_annotators=is_by_annotators(version),
    )
    shapes, stand_ins = benchmark.shapes, 0
    of_shape = {
        aspect: {crop.photo_id: crop for crop in crops_of([version], aspect)} for aspect in shapes
    }
    for sample in (sample for sample in benchmark.samples if sample.name in photos):
        for aspect in cropped_shapes(sample):
            crop = of_shape[aspect].get(photos[sample.name].pk)
            if crop and crop.state != DONE:
                given.faults[sample.name] = f"{version} could not crop it"
            elif crop and crop.box and is_usable(crop, version, aspect, shapes):
                given.boxes[sample.name, aspect] = crop.box
                stand_ins += bool(crop.aspect and not aspect)
    if stand_ins:
        given.remarks.append(
            f"For {version}, crops of a fixed shape stand in for free ones on"
            f" {counted(stand_ins, 'photo')}."
        )
    return given


def imported_crops(version: MethodVersion, benchmark: Benchmark) -> GivenCrops:
    """An imported method's crops of a dataset whose photos are files."""
    check_has_boxes(version)
    cropped = Photo.objects.filter(pk__in=version.crops.values("photo"))
    same = SamePhotos([sample for sample in benchmark.samples if len(sample.crops)], cropped)
    given = stored_crops(version, benchmark, same.photos)
    cause = f"the photo of its name that {version} has is another picture, or of another size"
    given.faults |= dict.fromkeys(same.mistakable, cause)
    return given


def wanted_crops(
    image_set: ImageSet, versions: Sequence[MethodVersion], aspect: str
) -> QuerySet[Crop]:
    """Of the crops that workers compute for an evaluation, those that were asked for."""
    computed = [version for version in versions if version.kind == COMPUTED and version.pk]
    return crops_of(computed, aspect).filter(photo__in=referenced_photos(image_set, aspect))


def referenced_photos(image_set: ImageSet, aspect: str) -> "QuerySet[Reference, int]":
    return image_set.references.of_members().filter(aspect=aspect).values_list("photo", flat=True)


def check_can_crop(image_set: ImageSet, versions: Sequence[MethodVersion], aspect: str) -> None:
    """Refuses methods whose crops for an evaluation would need a detector that is missing."""
    check_people_are_known(versions, referenced_photos(image_set, aspect), [aspect])


def ask_for_crops(image_set: ImageSet, versions: Sequence[MethodVersion], aspect: str) -> None:
    """Asks for the missing crops of the photos that have references at this shape."""
    photos = list(referenced_photos(image_set, aspect))
    for batch in photo_batches(photos, versions):
        request_crops(batch, versions, aspect, URGENT, part_of=len(photos))
