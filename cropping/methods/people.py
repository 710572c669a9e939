"""Finds the main person of a photo (Zhang et al. 2022, supplement, section 2)."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from cropping.common.errors import InputError, PhotoError
from cropping.common.installed import has_extra, how_to_get
from cropping.geometry.boxes import (
    Floats,
    area,
    box_fault,
    centres,
    clip_slight_overruns,
    to_fractions,
)
from cropping.images.photos import Photo, shrunk
from cropping.images.sources import Entry, NameIndex

DETECTOR = "facebook/detr-resnet-50"
DETECTOR_SIDE = 480
MIN_CONFIDENCE = 0.9
CENTRALITY_WEIGHT = 0.1
CARD_TEXT = (
    f"People are found by {DETECTOR} at confidence {MIN_CONFIDENCE}, unless their boxes are given."
    " The main one is the largest, with a small bonus for being near the centre."
)


class NoDetector(InputError):
    """The detector can't be loaded here, whatever the photo."""


def main_person(photo: Photo, device: str | None = None) -> Floats | None:
    """The box of the photo's main person, in fractions of it, or None if it shows nobody.

    The detector runs unless `photo.people` is set, and sets it.
    """
    if photo.people is None:
        photo.people = detect(photo, device)
    return main_subject(to_fractions(photo.people, photo.size))


def main_subject(people: Floats) -> Floats | None:
    """Of some people's boxes in fractions, the largest, with a bonus for being central."""
    if not len(people):
        return None
    centrality = 1 - np.hypot(*(centres(people) - 0.5).T)
    return np.asarray(people[np.argmax(area(people) + CENTRALITY_WEIGHT * centrality)])


def with_given_people(
    table: Path | None, entries: Sequence[Entry], are_needed: bool = False
) -> Callable[[Entry], Photo]:
    """An opener for `crop_many` that gives each photo its people from a table.

    Photos that the table doesn't name are left to the detector. If their people `are_needed` and
    it is not installed, that is raised at once.
    """
    people_of = _people_by_photo(table, entries) if table else {}
    if are_needed:
        require_detector([entry.name for entry in entries if entry.name not in people_of])
    if not table:
        return Entry.open

    def open_photo(entry: Entry) -> Photo:
        photo = entry.open()
        if entry.name not in people_of:
            return photo
        photo.people = clip_slight_overruns(people_of[entry.name], photo.size)
        for box in photo.people:
            if fault := box_fault(box, photo.size):
                raise PhotoError(f"in {table.name}, {fault}")
        return photo

    return open_photo


def _people_by_photo(table: Path, entries: Sequence[Entry]) -> dict[str, Floats]:
    from cropping.datasets.own import read_people

    index = NameIndex({entry.name: entry.name for entry in entries}, "the photos")
    return {index.find(name): boxes for name, boxes in read_people(table).items() if name in index}


def require_detector(photos: Sequence[str]) -> None:
    """Raises `NoDetector` if people have to be found in these photos, and it is not installed."""
    if photos and not has_extra("people"):
        others = f" and {len(photos) - 1:,} more" if len(photos) > 1 else ""
        raise missing_detector(f"in {photos[0]}{others}")


def missing_detector(where: str = "in a photo") -> NoDetector:
    """The error for a detector that is not installed, which says how to go on."""
    return NoDetector(
        f"{how_to_get('people', f'finding people {where}')}, or give their boxes in a CSV"
    )


def detect(photo: Photo, device: str | None) -> Floats:
    """The boxes of the people that the detector finds, in pixels."""
    pixels = photo.pixels(at_least=(DETECTOR_SIDE, DETECTOR_SIDE))
    image = shrunk(pixels, 2 * DETECTOR_SIDE, Image.Resampling.BICUBIC)
    objects = _detector(device)(image, threshold=MIN_CONFIDENCE)
    corners = ("xmin", "ymin", "xmax", "ymax")
    boxes = [[item["box"][key] for key in corners] for item in objects if item["label"] == "person"]
    fractions = to_fractions(np.reshape(boxes, (-1, 4)), image.size).clip(0, 1)
    return np.asarray(fractions[area(fractions) > 0] * (*photo.size, *photo.size))


@cache
def _detector(device: str | None) -> Any:
    if not has_extra("people"):
        raise missing_detector()
    import transformers

    from cropping.networks.torch_engine import torch_device

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        detector: Any = transformers.pipeline(
            "object-detection", DETECTOR, device=torch_device(device)
        )
    except OSError as error:
        raise NoDetector(
            f"the detector {DETECTOR} could not be downloaded from huggingface.co; try again,"
            " or give people's boxes in a CSV"
        ) from error
    detector.image_processor.size = {
        "shortest_edge": DETECTOR_SIDE,
        "longest_edge": 2 * DETECTOR_SIDE,
    }
    return detector
