"""Renders a photo's options, blind: one resize, one encoder, equal pixel counts, random names."""

import hashlib
import random
import secrets
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from cropping.geometry.boxes import Box, area, iou, to_fractions
from cropping.geometry.candidates import parse_aspect
from studysite.core import files
from studysite.crops.models import Crop, MethodVersion
from studysite.crops.requesting import is_usable
from studysite.imagesets.models import MASTER, Photo
from studysite.imagesets.renditions import decoded
from studysite.stats.tables.table import CHECK
from studysite.studies.merging import merged
from studysite.studies.models import Stimulus, Study
from studysite.studies.models.options import Option, Picture, option_file
from studysite.studies.scrambling import scrambled
from studysite.trials.base import INTACT
from studysite.work.models import DONE

MIN_PIXELS, MAX_PIXELS = 90_000, 1_200_000
_INTACT_SIDE, _MARGIN, _TILES_TO_DRAW_ON = 0.55, 0.04, 300  # of a check to draw on
OUTDATED = "the draft changed while it was being rendered"


class Cutting(NamedTuple):
    """A part of an image, in its pixels."""

    image: Image.Image
    box: tuple[float, float, float, float]

    @classmethod
    def of(cls, image: Image.Image, fractions: Any = (0, 0, 1, 1)) -> "Cutting":
        x1, y1, x2, y2 = np.multiply(fractions, (*image.size, *image.size)).tolist()
        return cls(image, (x1, y1, x2, y2))


def recipe_of(study: Study, role: str, shape: str) -> str:
    """A hash of all the settings that a stimulus of this role and shape is rendered by."""
    versions = [(method.name, method.digest) for method in study.methods]
    settings: tuple[object, ...] = (versions, shape, study.merge_iou, study.seed)
    if role == CHECK:
        settings += (study.trial_size,)
    if not shape and len(study.shapes) > 1:
        settings += ("no fixed shape stands in",)
    if not study.task.shows_options:
        settings += ("the photo alone",)
    return hashlib.sha256(repr(settings).encode()).hexdigest()


def rendered(stimulus: Stimulus, study: Study, crops: dict[str, Crop]) -> dict[str, Any]:
    """Stores the stimulus's pictures, and returns its new fields. `crops` are by method.

    It needs no database.
    """
    if stimulus.recipe != recipe_of(study, stimulus.role, stimulus.aspect):
        return {"problem": OUTDATED}
    photo = stimulus.photo
    rng = random.Random(f"{study.seed} {photo.digest}")
    if stimulus.role == CHECK and study.task.shows_options:
        return _check(study, photo, crops, decoded(photo, MASTER), rng)
    if stimulus.role == CHECK:
        return _check_to_draw_on(photo, stimulus.aspect, rng)
    problems = [
        _problem(method, crops.get(method.name), stimulus.aspect, study) for method in study.methods
    ]
    if any(problems):
        return {"problem": "; ".join(filter(None, problems))}
    master, groups = decoded(photo, MASTER), merged_methods(study, crops)
    drawn = [rng.choice(group) for group in groups]
    cuttings = [_cutting(crops[name], photo, master) for name in drawn]
    pixels = _pixels(cuttings)
    options = [
        Option(
            **_stored(_resized(cutting, pixels)), methods=group, drawn=name, box=crops[name].corners
        )
        for cutting, group, name in zip(cuttings, groups, drawn, strict=True)
    ]
    if not study.task.shows_options:
        return {"options": options, "reference": _stored(_large(master))}
    return {
        "options": options,
        "reference": _reference(master, pixels),
        "is_enlarged": any(area(cutting.box) < MIN_PIXELS for cutting in cuttings),
    }


def merged_methods(study: Study, crops: dict[str, Crop]) -> list[list[str]]:
    """The methods of each of a photo's options. `crops` are by method."""
    # Crops that nobody sees split no votes, and each has to be scored by its own box.
    threshold = study.merge_iou if study.task.shows_options else 1
    return merged(list(study.titles), lambda a, b: _overlap(crops[a], crops[b]), threshold)


def _problem(method: MethodVersion, crop: Crop | None, shape: str, study: Study) -> str:
    """Why this crop can't be shown, or nothing if it can."""
    if not crop or crop.state != DONE:
        at_shape = f" at {shape}" if shape else ""
        cause = f" ({crop.trouble})" if crop and crop.trouble else ""
        return f"{method} has no crop{at_shape}{cause}"
    if is_usable(crop, method, shape, study.shapes):
        return ""
    return f"{method}'s crop is not {shape}" if shape else f"{method} has no crop of free shape"


def _overlap(first: Crop, second: Crop) -> float:
    """The IoU of two boxes. A finished image overlaps only what shows that very image."""
    if first.corners and second.corners:
        return float(iou(first.corners, second.corners))
    return 1 if _whole_image(first) == _whole_image(second) else 0


def _whole_image(crop: Crop) -> int | None:
    """The stored image that a crop shows all of: its finished image, or its uncropped photo."""
    if crop.image_id:
        return crop.image_id
    return crop.photo_id if crop.box == Box(0, 0, *crop.photo.size) else None


def _cutting(crop: Crop, photo: Photo, master: Image.Image) -> Cutting:
    if crop.image:
        return Cutting.of(decoded(crop.image, MASTER))
    return Cutting.of(master, to_fractions(crop.corners or (), photo.size))


def _check(
    study: Study, photo: Photo, crops: dict[str, Crop], master: Image.Image, rng: random.Random
) -> dict[str, Any]:
    """Renders a check: options of the number and shapes of a trial's, all but one scrambled.

    They are cut from the middle, so that the check shows off no method's crop.
    """
    made = {name: crop for name, crop in crops.items() if crop.state == DONE}
    names = rng.sample(list(study.titles), study.trial_size)
    groups = merged(
        names,
        lambda a, b: _overlap(made[a], made[b]) if a in made and b in made else 0,
        study.merge_iou,
    )
    real = [
        _cutting(made[name], photo, master) if name in made else Cutting.of(master)
        for name, *_ in groups
    ]
    cuttings = [_middle(master, cutting) for cutting in real]
    if len(cuttings) < 2:
        cuttings *= 2
    rng.shuffle(cuttings)
    pixels = _pixels(real)
    intact, *others = (_resized(cutting, pixels) for cutting in cuttings)
    images = {INTACT: intact}
    for number, image in enumerate(others, start=1):
        images[f"ruined-{number}"] = scrambled(image, rng)
    options = [
        Option(**_stored(image), methods=[name], drawn=name, box=None)
        for name, image in images.items()
    ]
    return {"options": options, "reference": _reference(master, pixels)}


def _check_to_draw_on(photo: Photo, shape: str, rng: random.Random) -> dict[str, Any]:
    """Renders a photo that is scrambled but for one box of that shape, which is its one option."""
    whole = _large(decoded(photo, MASTER))
    ratio = parse_aspect(shape or None) or whole.width / whole.height
    wider = ratio / (whole.width / whole.height)
    across, down = _INTACT_SIDE * min(wider, 1), _INTACT_SIDE * min(1 / wider, 1)
    # In a corner, so that neither the middle nor the whole photo passes.
    left, top = (rng.choice((_MARGIN, 1 - _MARGIN - side)) for side in (across, down))
    fractions = np.array([left, top, left + across, top + down])
    x1, y1, x2, y2 = (fractions * (*whole.size, *whole.size)).round().astype(int).tolist()
    intact = whole.crop((x1, y1, max(x2, x1 + 1), max(y2, y1 + 1)))
    jigsaw = scrambled(whole, rng, _TILES_TO_DRAW_ON)
    jigsaw.paste(intact, (x1, y1))
    box = (fractions * (*photo.size, *photo.size)).round().astype(int).tolist()
    option = Option(**_stored(intact), methods=[INTACT], drawn=INTACT, box=box)
    return {"options": [option], "reference": _stored(jigsaw)}


def _large(master: Image.Image) -> Image.Image:
    """The whole photo, with as many pixels as a picture may have."""
    whole = Cutting.of(master)
    return _resized(whole, _pixels([whole]))


def _middle(master: Image.Image, like: Cutting) -> Cutting:
    """The largest centred cutting of that shape."""
    x1, y1, x2, y2 = like.box
    wider = (x2 - x1) / (y2 - y1) / (master.width / master.height)
    across, down = min(wider, 1) / 2, min(1 / wider, 1) / 2
    return Cutting.of(master, (0.5 - across, 0.5 - down, 0.5 + across, 0.5 + down))


def _pixels(cuttings: Sequence[Cutting]) -> float:
    """How many pixels each option gets: those of the smallest, within limits."""
    smallest = min(float(area(cutting.box)) for cutting in cuttings)
    return min(max(smallest, MIN_PIXELS), MAX_PIXELS)


def _reference(master: Image.Image, pixels: float) -> Picture:
    """Stores the whole photo anew. Sharing a file would give the uncropped option away."""
    return _stored(_resized(Cutting.of(master), pixels * 0.8))


def _resized(cutting: Cutting, pixels: float) -> Image.Image:
    x1, y1, x2, y2 = cutting.box
    scale = (pixels / float(area(cutting.box))) ** 0.5
    width, height = (min(max(1, int(side * scale + 1e-6)), 16_000) for side in (x2 - x1, y2 - y1))
    return cutting.image.resize(
        (width, height), Image.Resampling.LANCZOS, cutting.box, reducing_gap=2
    )


def _stored(image: Image.Image) -> Picture:
    token = secrets.token_hex(16)
    files.write_image(option_file(token), image, quality=88)
    return {"file": token, "size": list(image.size)}
