"""A published dataset becomes an image set, and its annotators' crops the method `human`."""

from collections import defaultdict
from functools import partial
from pathlib import Path

from django.core.files.storage import default_storage

from cropping.datasets import read_dataset
from cropping.geometry.boxes import Box, whole_pixels
from cropping.images.sources import Entry, clean_name, unpack_zip
from studysite.core import files
from studysite.core.stored import delete_rows
from studysite.crops.imports import save_method, save_people
from studysite.crops.matching import Matches
from studysite.crops.models import DatasetUpload
from studysite.crops.sorting import UNTOLD
from studysite.imagesets.importing import Arrival, admit, import_entries
from studysite.imagesets.models import ImageSet, Member, Photo
from studysite.work.leases import Lease

HUMAN = "human"
SPLITS = ("test", "val", "train", "all")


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
        origin = "The first annotator's crop, or else the box rated highest."
        matches = Matches([image_set], origin, crops)
        title = "Human (simulated labels)" if dataset.is_simulated else "Human"
        save_method(HUMAN, matches, title, f"Cropped by the annotators of {dataset.marked_title}.")
    save_people(people)
    return skipped + arrivals
