"""A set with its references, as something to judge methods on."""

from collections import defaultdict

from cropping.common.errors import InputError
from cropping.datasets import Dataset, Sample
from cropping.geometry.boxes import as_boxes
from studysite.crops.datasets import HUMAN
from studysite.crops.models import Crop
from studysite.imagesets.models import ImageSet, Photo
from studysite.imagesets.renditions import StoredPhoto
from studysite.references.summaries import Benchmark, chosen_shape


def shapes_of(image_set: ImageSet) -> list[str]:
    """The shapes at which its photos have references. The free one is empty, and first."""
    return sorted(set(image_set.references.of_members().values_list("aspect", flat=True)))


def lacks_its_datasets_references(image_set: ImageSet) -> bool:
    """Whether it came from a dataset, and has no references. Earlier releases stored none."""
    of_annotators = Crop.objects.filter(method__name=HUMAN, photo__members__image_set=image_set)
    return not image_set.references.exists() and of_annotators.exists()


def set_benchmark(
    image_set: ImageSet, aspect: str | None = None
) -> tuple[Benchmark, dict[str, Photo]]:
    """The set at all its references' shapes or at one, and its photos by their samples' names."""
    if not (shapes := shapes_of(image_set)):
        remedy = "give it some with import_references"
        if lacks_its_datasets_references(image_set):
            remedy = (
                f"take those of its dataset with: cropstudy import_references '{image_set}' DATASET"
            )
        raise InputError(f"the set {image_set} has no reference crops; {remedy}")
    references = image_set.references.of_members().order_by("aspect")
    if aspect is not None:
        references = references.filter(aspect=chosen_shape(aspect, shapes, image_set.name))
    of_photo: dict[int, list[tuple[str, list[int]]]] = defaultdict(list)
    used = set()
    for photo, shape, boxes, source in references.values_list("photo", "aspect", "boxes", "source"):
        of_photo[photo] += [(shape, box) for box in boxes]
        used.add(source)
    samples, photos, left_out = [], {}, {}
    # In the order of their import, so that a dataset's set is resampled as the dataset is.
    for member in image_set.members.select_related("photo").order_by("pk"):
        if crops := of_photo.get(member.photo_id):
            photos[member.name] = member.photo
            samples.append(
                Sample(
                    member.name,
                    size=member.photo.size,
                    orientation=member.orientation,
                    crops=as_boxes([box for _, box in crops]),
                    aspects={"crops": [shape for shape, _ in crops]},
                    fingerprint=int(member.photo.fingerprint, 16),
                )
            )
        else:
            left_out[member.name] = "it has no reference crop"
    sources = list(image_set.reference_sources.filter(pk__in=used).order_by("pk"))
    dataset = Dataset(
        image_set.name,
        samples,
        same_annotators=len(sources) == 1 and sources[0].same_annotators,
        is_simulated=any(source.simulated for source in sources),
    )
    benchmark = Benchmark(
        dataset,
        "all",
        samples,
        left_out,
        lambda sample: StoredPhoto(photos[sample.name]),
        list(dict.fromkeys(map(str, sources))),
    )
    return benchmark, photos
