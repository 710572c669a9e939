"""Many photos through some methods, decoding ahead of the network, in flat memory."""

import io
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

from PIL import Image

from cropping.common.errors import InputError, PhotoError
from cropping.common.halving import Halving
from cropping.common.parallel import map_ahead
from cropping.common.writing import replacing
from cropping.geometry.boxes import Floats, as_boxes, box_fault, clip_slight_overruns
from cropping.geometry.candidates import parse_aspect
from cropping.images.photos import Photo, PhotoLike, as_photo
from cropping.images.sources import Entry, PhotoFolder, without_suffix
from cropping.methods.base import Batch, Crop, Method, Scorer

Source = TypeVar("Source")


@dataclass
class Outcome(Generic[Source]):
    """One photo with its crops by method name, best first, or why it could not be read."""

    source: Source
    photo: Photo | None = None
    error: PhotoError | None = None
    crops: dict[str, list[Crop]] = field(default_factory=dict)


def open_many(
    sources: Iterable[Source], opener: Callable[[Source], PhotoLike] | None = None
) -> Iterator[Outcome[Source]]:
    """Each photo with its preview decoded, in order. A photo that can't be read fails alone."""

    def attempt(source: Source) -> Outcome[Source]:
        try:
            photo = as_photo(opener(source) if opener else source)  # type: ignore[arg-type]
            photo.preview  # noqa: B018  (decodes it here, in the thread)
        except PhotoError as error:
            # A new error, since the traceback holds on to whatever had been decoded.
            return Outcome(source, error=PhotoError(str(error)))
        return Outcome(source, photo)

    return map_ahead(attempt, sources)


def crop_many(
    sources: Iterable[Source],
    methods: Sequence[Method],
    aspect: str | float | None = None,
    k: int = 1,
    opener: Callable[[Source], PhotoLike] | None = None,
) -> Iterator[Outcome[Source]]:
    """Crops each photo with each method, in order. Methods share their networks' work.

    A batch that runs out of memory is halved.
    """
    ratio = parse_aspect(aspect)
    _check_names(methods)

    def crop_together(outcomes: Sequence[Outcome[Source]]) -> None:
        batch = Batch([outcome.photo for outcome in outcomes if outcome.photo], ratio)
        for method in methods:
            for outcome, crops in zip(outcomes, method.crop_batch(batch, k), strict=True):
                outcome.crops[method.name] = crops

    batch_size = max(method.batch_size for method in methods)
    opened, halving = open_many(sources, opener), Halving()
    while outcomes := list(itertools.islice(opened, batch_size)):
        halving.map(crop_together, [outcome for outcome in outcomes if outcome.photo])
        yield from outcomes


def _check_names(methods: Sequence[Method]) -> None:
    """An outcome holds its crops by name, so one method must not hide another's."""
    named: dict[str, Method] = {}
    for method in methods:
        first = named.setdefault(method.name, method)
        is_same = type(first) is type(method) and first.version == method.version
        if first is not method and not (method.name and is_same):
            raise InputError(
                f"two of the methods are named {method.name!r}; give each its own `name`"
            )


class CropWriter:
    """Saves an outcome's crops as `name.method.jpg`, or as PNG where the photo was not a JPEG."""

    def __init__(self, folder: Path, names: Iterable[str]) -> None:
        self._folder = folder
        self._stems = Counter(without_suffix(name).casefold() for name in names)
        folder.mkdir(parents=True, exist_ok=True)

    def __call__(self, outcome: Outcome[Entry]) -> Outcome[Entry]:
        if not outcome.photo:
            return outcome
        name = outcome.source.name
        stem = name if self._stems[without_suffix(name).casefold()] > 1 else without_suffix(name)
        suffix = "png" if outcome.photo.format in ("PNG", "TIFF", "GIF", "BMP") else "jpg"
        with outcome.photo.borrowed_pixels() as pixels:
            for method, crops in outcome.crops.items():
                label = re.sub(r"[^\w.=-]+", "_", method)
                for rank, crop in enumerate(crops, start=1):
                    ending = f"{rank}.{suffix}" if len(crops) > 1 else suffix
                    _save(pixels.crop(crop.box), self._folder / f"{stem}.{label}.{ending}")
        return outcome


def _save(image: Image.Image, path: Path) -> None:
    # Through memory, since Pillow doesn't notice when a full disk takes only part of a write.
    content = io.BytesIO()
    image.save(content, "PNG" if path.suffix == ".png" else "JPEG", quality=95, compress_level=1)
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(content.getbuffer())


def score_rows(
    scorer: Scorer, names: Sequence[str], boxes: Floats, images: Path
) -> list[float | str]:
    """Each row's score, or why it has none. A photo is decoded once, wherever its rows are."""
    folder, rows_of = PhotoFolder(images), defaultdict(list)
    for row, name in enumerate(names):
        rows_of[name].append(row)
    found: dict[int, float | str] = {}
    for outcome in open_many(rows_of, folder.find):
        rows, photo = rows_of[outcome.source], outcome.photo
        if not photo:
            found |= dict.fromkeys(rows, str(outcome.error))
            continue
        clipped = dict(zip(rows, clip_slight_overruns(boxes[rows], photo.size), strict=True))
        found |= {row: fault for row in rows if (fault := box_fault(clipped[row], photo.size))}
        if sound := [row for row in rows if row not in found]:
            given = as_boxes([clipped[row] for row in sound])
            scores = scorer.score_batch(Batch([photo], given_boxes=[given]))[0]
            found |= dict(zip(sound, scores.tolist(), strict=True))
    return [found[row] for row in range(len(names))]
