"""Renders a photo's options, blind: one resize, one encoder, equal pixel counts, random names."""

import random
import secrets
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from PIL import Image

from cropping.boxes import Box, area, iou, to_fractions
from cropping.candidates import parse_aspect
from studysite import files
from studysite.crops.models import Crop
from studysite.imagesets.models import Photo
from studysite.imagesets.renditions import MASTER, decoded
from studysite.stats.table import CHECK
from studysite.studies.merging import merged
from studysite.studies.models import Stimulus, Study
from studysite.studies.models.options import Option, Picture
from studysite.work.models import DONE

MIN_PIXELS, MAX_PIXELS = 90_000, 1_200_000
INTACT = "intact"
_RUINED_CORNERS = ((0, 0, 0.3, 0.2), (0.75, 0.7, 1, 1), (0, 0.8, 0.2, 1))
_ASPECT_TOLERANCE = 0.03


class Cutting(NamedTuple):
    image: Image.Image
    box: tuple[float, float, float, float]

    @classmethod
    def of(cls, image: Image.Image, fractions: Any = (0, 0, 1, 1)) -> "Cutting":
        x1, y1, x2, y2 = np.multiply(fractions, (*image.size, *image.size)).tolist()
        return cls(image, (x1, y1, x2, y2))


def option_file(token: str) -> str:
    return f"options/{token}.jpg"


def rendered(stimulus: Stimulus, study: Study, crops: dict[str, Crop]) -> dict[str, Any]:
    """The stimulus's new fields. `crops` are by method. It needs no database."""
    photo = stimulus.photo
    if stimulus.role == CHECK:
        return _check(decoded(photo, MASTER))
    if problems := [
        found for name in study.titles if (found := _problem(name, crops.get(name), study))
    ]:
        return {"problem": "; ".join(problems)}
    master, rng = decoded(photo, MASTER), random.Random(f"{study.seed} {photo.digest}")
    groups = merged_methods(study, crops)
    drawn = [rng.choice(group) for group in groups]
    cuttings = [_cutting(crops[name], photo, master) for name in drawn]
    labels = [(group, name, crops[name].corners) for group, name in zip(groups, drawn, strict=True)]
    return _options(master, cuttings, labels, min(float(area(one.box)) for one in cuttings))


def merged_methods(study: Study, crops: dict[str, Crop]) -> list[list[str]]:
    """The methods of each of a photo's options. `crops` are by method."""
    return merged(list(study.titles), lambda a, b: _overlap(crops[a], crops[b]), study.merge_iou)


def files_of(stimuli: QuerySet[Stimulus]) -> list[str]:
    return [
        option_file(picture["file"])
        for reference, options in stimuli.values_list("reference", "options")
        for picture in (reference, *options)
        if picture
    ]


def discard(stimuli: Sequence[int]) -> None:
    for start in range(0, len(stimuli), 500):
        some = Stimulus.objects.filter(pk__in=stimuli[start : start + 500])
        for name in files_of(some):
            transaction.on_commit(partial(default_storage.delete, name))
        some.delete()


def _problem(name: str, crop: Crop | None, study: Study) -> str:
    if not crop or crop.state != DONE:
        return f"{name} has no crop" + (f" ({crop.error})" if crop and crop.error else "")
    # A computed crop was made for the study's shape. An imported one has to have it.
    return (
        ""
        if crop.aspect or has_shape(crop, study.aspect)
        else f"{name}'s crop is not {study.aspect}"
    )


def has_shape(crop: Crop, aspect: str) -> bool:
    wanted, shape = parse_aspect(aspect or None), crop.image or crop.box
    if not wanted or not shape:
        return True
    slack = _ASPECT_TOLERANCE + 1 / min(shape.width, shape.height)
    return bool(abs(np.log(shape.width / shape.height / wanted)) <= slack)


def _overlap(first: Crop, second: Crop) -> float:
    if first.corners and second.corners:
        return float(iou(first.corners, second.corners))
    # A finished image is the same only as itself, or as the whole photo if it is that photo.
    shown = [
        one.image_id or (one.box == Box(0, 0, *one.photo.size) and one.photo_id)
        for one in (first, second)
    ]
    return float(shown[0] == shown[1])


def _cutting(crop: Crop, photo: Photo, master: Image.Image) -> Cutting:
    if crop.image:
        return Cutting.of(decoded(crop.image, MASTER))
    return Cutting.of(master, to_fractions(crop.corners or (), photo.size))


def _check(master: Image.Image) -> dict[str, Any]:
    whole = Cutting.of(master)
    ruined = []
    for corner in _RUINED_CORNERS:
        box = Cutting.of(master, corner).box
        blocks = master.resize((6, 4), Image.Resampling.BOX, box)
        size = (round(box[2] - box[0]), round(box[3] - box[1]))
        ruined.append(Cutting.of(blocks.resize(size, Image.Resampling.NEAREST)))
    names = [INTACT, *(f"ruined-{number}" for number in (1, 2, 3))]
    labels = [([name], name, None) for name in names]
    return _options(master, [whole, *ruined], labels, float(area(whole.box)) / 2)


def _options(
    master: Image.Image,
    cuttings: list[Cutting],
    labels: Sequence[tuple[list[str], str, Any]],
    smallest: float,
) -> dict[str, Any]:
    pixels = min(max(smallest, MIN_PIXELS), MAX_PIXELS)
    options = [
        Option(**_picture(cutting, pixels), methods=methods, drawn=drawn, box=box)
        for cutting, (methods, drawn, box) in zip(cuttings, labels, strict=True)
    ]
    # The reference is a file of its own, or its address would give the uncropped option away.
    reference = _picture(Cutting.of(master), pixels * 0.8)
    return {"options": options, "reference": reference, "is_enlarged": smallest < MIN_PIXELS}


def _picture(cutting: Cutting, pixels: float) -> Picture:
    x1, y1, x2, y2 = cutting.box
    scale = (pixels / float(area(cutting.box))) ** 0.5
    width, height = (min(max(1, int(side * scale + 1e-6)), 16_000) for side in (x2 - x1, y2 - y1))
    image = cutting.image.resize(
        (width, height), Image.Resampling.LANCZOS, cutting.box, reducing_gap=2
    )
    token = secrets.token_hex(16)
    files.write_image(option_file(token), image, quality=88)
    return {"file": token, "size": [width, height]}
