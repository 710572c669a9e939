"""The files of a study's dataset: its photos, its tables of labels, and its card."""

import hashlib
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from statistics import mean
from typing import NamedTuple

import numpy as np
from PIL import Image

from cropping.common.errors import InputError
from cropping.datasets import own
from cropping.datasets.samples import TEST, TRAIN, VALIDATION
from cropping.geometry.boxes import Box, Size, iou, to_fractions, to_pixels, whole_pixels
from cropping.tables.reading import CORNERS
from studysite.core import aside, files
from studysite.core.zipping import Member, zipped
from studysite.imagesets.models import MASTER, Photo
from studysite.results.collected import card
from studysite.results.collected.labels import Labels, Subject, labels_of
from studysite.results.reports.files import json_text
from studysite.results.reports.spreadsheets import csv_text
from studysite.studies.lifecycle import check_not_deleted
from studysite.studies.models import Study
from studysite.studies.models.options import TRIAL

_MOST_CROPS_TO_COMPARE = 200  # of one photo, to find the most typical


@dataclass(frozen=True)
class Split:
    """The parts of a study's photos that are kept from training."""

    test: float = 0.2
    validation: float = 0.1
    seed: int | None = None  # the study's, if None

    def __post_init__(self) -> None:
        if self.test + self.validation > 1:
            raise InputError("the test and validation splits together can't exceed all photos")

    def of(self, study: Study, digests: Iterable[str]) -> dict[str, str]:
        """The split of each photo, by its digest."""
        seed = study.seed if self.seed is None else self.seed
        order = sorted(
            digests, key=lambda digest: hashlib.sha256(f"split {seed} {digest}".encode()).digest()
        )
        tested, validated = (round(part * len(order)) for part in (self.test, self.validation))
        names = [TEST] * tested + [VALIDATION] * validated + [TRAIN] * len(order)
        return dict(zip(order, names, strict=False))


class _Exported(NamedTuple):
    """A photo in the dataset. A large one is smaller than its original."""

    file: str
    split: str
    size: Size
    original_size: Size
    dataset: str

    def scaled(self, box: Box) -> Box:
        return whole_pixels(to_pixels(to_fractions(box, self.original_size), self.size), self.size)


class StudyDataset:
    """A study's dataset as it stands now. Raises `InputError` if it would have no labels."""

    def __init__(self, study: Study, split: Split | None = None, group: str | None = None) -> None:
        self.study, self.labels = study, labels_of(study, group)
        stimuli = study.opened_stimuli.filter(role=TRIAL).select_related("photo")
        stimuli = stimuli.defer("options", "reference")
        sources = {stimulus.name: (stimulus.photo, stimulus.dataset) for stimulus in stimuli}
        # Of all the study's photos, so that none changes its split as further answers come.
        self._splits = (split or Split()).of(study, {photo.digest for photo, _ in sources.values()})
        self._sources = {image: sources[image] for image in sorted(self.labels.images)}
        splits = [self._splits[photo.digest] for photo, _ in self._sources.values()]
        self.card = card.DatasetCard(study, self.labels, splits)

    def files(self) -> Iterator[Member]:
        """Yields each file. The photos come first, because the tables need their sizes."""
        photos = {}
        for image, (photo, dataset) in self._sources.items():
            content = files.read(photo.file(MASTER))
            with Image.open(io.BytesIO(content)) as master:
                split = self._splits[photo.digest]
                photos[image] = _Exported(_file_of(photo), split, master.size, photo.size, dataset)
            yield photos[image].file, [content]
        for name, text in (self._tables(photos) | self._descriptions()).items():
            yield name, [text.encode()]
        check_not_deleted(self.study)

    def _tables(self, photos: dict[str, _Exported]) -> dict[str, str]:
        tables = {"photos.csv": _photo_table(photos)}
        for name, columns, rows in (
            (own.CROPS_FILE, CORNERS, _drawn_rows),
            (own.CROPS_FILE, (*CORNERS, "mos", "ratings"), _rated_rows),
            (own.PAIRS_FILE, (*own.PAIR_CORNERS, *own.VOTES), _pair_rows),
        ):
            lines = [
                (photos[image].file, *cells, photos[image].split, aspect, self.study.simulated)
                for (image, aspect), cells in rows(self.labels, photos)
            ]
            if lines:
                tables[name] = csv_text([("image", *columns, *own.OPTIONAL), *lines])
        return tables

    def _descriptions(self) -> dict[str, str]:
        about = {
            "title": self.card.title,
            "origin": self.card.origin(),
            "simulated": self.study.simulated,
        }
        return {own.ABOUT_FILE: json_text(about), "README.md": self.card.markdown()}


def download(study: Study) -> Iterator[bytes]:
    """A study's dataset as a ZIP for a request. If it has no labels, that is raised at once."""
    labels_of(study, first_only=True)
    return aside.output_of(archive, study.pk)


def archive(study_id: int) -> Iterable[bytes]:
    """A study's dataset as a ZIP, in parts."""
    return zipped(StudyDataset(Study.objects.get(pk=study_id)).files())


def _file_of(photo: Photo) -> str:
    """A name that is safe on any disk, and the same in every export."""
    return f"photos/{photo.digest[:16]}.jpg"


def _photo_table(photos: dict[str, _Exported]) -> str:
    sizes = ("width", "height", "original_width", "original_height")
    rows = [
        (photo.file, image, photo.dataset, photo.split, *photo.size, *photo.original_size)
        for image, photo in photos.items()
    ]
    return csv_text([("image", "name", "dataset", "split", *sizes), *rows])


Rows = Iterator[tuple[Subject, tuple[object, ...]]]


def _drawn_rows(labels: Labels, photos: dict[str, _Exported]) -> Rows:
    """The drawn crops. Where one has to stand for a photo, it is the first: the most typical."""
    for subject, crops in sorted(labels.crops.items()):
        boxes = np.array(crops)
        likeness = iou(boxes[:, None], boxes[None, :_MOST_CROPS_TO_COMPARE]).sum(axis=1)
        for index in np.argsort(-likeness, kind="stable"):
            yield subject, photos[subject.image].scaled(crops[index])


def _rated_rows(labels: Labels, photos: dict[str, _Exported]) -> Rows:
    for (subject, box), ratings in sorted(labels.ratings.items()):
        yield subject, (*photos[subject.image].scaled(box), round(mean(ratings), 4), len(ratings))


def _pair_rows(labels: Labels, photos: dict[str, _Exported]) -> Rows:
    pairs = {(subject, min(a, b), max(a, b)) for subject, a, b in labels.wins}
    for subject, a, b in sorted(pairs):
        photo = photos[subject.image]
        votes = labels.wins[subject, a, b], labels.wins[subject, b, a]
        yield subject, (*photo.scaled(a), *photo.scaled(b), *votes)
