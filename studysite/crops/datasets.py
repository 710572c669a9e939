"""A published dataset becomes an image set with reference crops, and the method `human`."""

from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from django.core.files.storage import default_storage

from cropping.datasets import Dataset, read_dataset
from cropping.geometry.boxes import Box, whole_pixels
from cropping.images.sources import Entry, clean_name, unpack_zip
from studysite.core import files
from studysite.core.stored import delete_rows
from studysite.crops.imports import save_method, save_people
from studysite.crops.matching import Matches
from studysite.crops.models import DatasetUpload, MethodVersion
from studysite.crops.reference_plans import Plan, plan_references
from studysite.crops.sorting import UNTOLD
from studysite.imagesets.importing import Arrival, admit, import_entries
from studysite.imagesets.models import ImageSet, Member, Photo, Reference, ReferenceSource
from studysite.imagesets.references import store_references
from studysite.work.leases import Lease

HUMAN = "human"
SPLITS = ("test", "val", "train", "all")
_ONE_ANNOTATOR = "The first annotator's crop, or else the box rated highest."


def read_dataset_upload(lease: Lease[DatasetUpload]) -> None:
    """Imports an uploaded ZIP of a dataset, and deletes it."""
    (upload,) = lease.rows
    with files.scratch_folder() as folder, default_storage.open(upload.file) as archive:
        # Its name titles the dataset, within what a file system takes.
        name = upload.image_set.name.replace("/", " ").strip(".")[:60]
        unpack_zip(archive, folder / name)
        import_dataset(next(folder.iterdir(), folder), upload.image_set, upload.split)
    with lease.storing():
        delete_rows(lease.held())


def import_dataset(
    source: Path, image_set: ImageSet, split: str = "test", images: Path | None = None
) -> list[Arrival]:
    """Adds a dataset's photos, crops and people, and gives what became of each photo."""
    dataset = read_dataset(source, images, split=split)
    samples = dataset.samples
    skipped = [Arrival(clean_name(name), cause=cause) for name, cause in dataset.skipped.items()]
    admit(image_set, skipped)
    entries = [
        Entry(clean_name(sample.name), partial(Path, sample.path or "")) for sample in samples
    ]
    arrivals = list(import_entries(image_set, entries))
    members = {member.photo_id: member for member in image_set.members.all()}
    crops: dict[str, dict[Member, Box | Photo]] = defaultdict(dict)
    people = {}
    for sample, arrival in zip(samples, arrivals, strict=True):
        if arrival.photo and not arrival.cause:
            for aspect, at_shape in sample.by_shape().items():
                if at_shape.best_crop is not None:
                    box = whole_pixels(at_shape.best_crop, sample.size)
                    crops[aspect or UNTOLD][members[arrival.photo.pk]] = box
            if len(sample.people):
                people[arrival.photo.digest] = sample.people.round().astype(int).tolist()
    if crops:
        matches = Matches([image_set], _ONE_ANNOTATOR, crops)
        title = "Human (simulated labels)" if dataset.is_simulated else "Human"
        save_method(HUMAN, matches, title, f"Cropped by the annotators of {dataset.marked_title}.")
    save_people(people)
    _add_references(dataset, image_set, arrivals)
    return skipped + arrivals


def _add_references(dataset: Dataset, image_set: ImageSet, arrivals: list[Arrival]) -> None:
    """Stores the references that replace none, because nobody was asked about that."""
    photos = {
        sample.name: arrival.photo
        for sample, arrival in zip(dataset.samples, arrivals, strict=True)
        if arrival.photo and not arrival.cause
    }
    plan = plan_dataset_references(dataset, image_set, photos)
    earlier = {(old.photo_id, old.aspect): old.boxes for old in plan.replaced}
    store_references(
        plan.source, (new for new in plan.new if (new.photo_id, new.aspect) not in earlier)
    )
    differing = {
        new.photo_id
        for new in plan.new
        if earlier.get((new.photo_id, new.aspect), new.boxes) != new.boxes
    }
    for arrival in arrivals:
        if arrival.photo and arrival.photo.pk in differing and not arrival.remark:
            arrival.remark = "it keeps its earlier reference crops; import_references replaces them"


def plan_dataset_references(
    dataset: Dataset, image_set: ImageSet, photos: Mapping[str, Photo]
) -> Plan:
    """Every annotator's crop of these photos, given by their samples' names, as references.

    Where people rated boxes and drew none, the box rated highest stands for them.
    """
    references, has_rated = [], False
    for sample in dataset.samples:
        for aspect, at_shape in sample.by_shape().items():
            if sample.name in photos and at_shape.best_crop is not None:
                crops = at_shape.crops if len(at_shape.crops) else [at_shape.best_crop]
                has_rated |= not len(at_shape.crops)
                boxes = [list(whole_pixels(crop, sample.size)) for crop in crops]
                references.append(Reference(photo=photos[sample.name], aspect=aspect, boxes=boxes))
    # The title of a dataset that a study exported has that study's slug.
    title = "a study's exported dataset" if dataset.origin else dataset.title
    source = ReferenceSource(
        image_set=image_set,
        words=f"The boxes rated highest in {title}" if has_rated else f"The annotators of {title}",
        simulated=dataset.is_simulated,
        same_annotators=dataset.same_annotators,
    )
    return plan_references(source, references)


def is_by_annotators(version: MethodVersion) -> bool:
    """Whether a method holds a dataset's own crops, even under another name."""
    return version.name == HUMAN or _ONE_ANNOTATOR in version.card.architecture
