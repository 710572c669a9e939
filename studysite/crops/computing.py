"""Runs methods on stored photos. A photo that fails does so alone."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from PIL import Image

import cropping
from cropping.common.errors import InputError
from cropping.common.halving import Halving
from cropping.common.parallel import map_ahead
from cropping.geometry.boxes import as_boxes, to_pixels
from cropping.geometry.candidates import parse_aspect
from cropping.methods.base import Batch, Scorer
from cropping.methods.trained import can_be_fused
from studysite.core import files
from studysite.core.stored import delete_files
from studysite.core.troubles import in_plain_words
from studysite.crops.loading import loaded
from studysite.crops.models import Crop, MethodVersion
from studysite.imagesets.models import Photo
from studysite.imagesets.renditions import StoredPhoto
from studysite.work.leases import Lease
from studysite.work.models import DONE, FAILED

_RESULTS = ("corners", "candidate_scores", "person", "heat_map", "state", "holder", "error")


def compute_crops(lease: Lease[Crop]) -> None:
    """Computes and stores a batch of crops, from the scores that are known where it can."""
    photos = Photo.objects.in_bulk({crop.photo_id for crop in lease.rows})
    opened = dict(zip(photos, map_ahead(StoredPhoto, photos.values()), strict=True))
    known = Crop.objects.filter(photo__in=photos, state=DONE, method__people=None)
    stored = {
        (photo, aspect, version): np.frombuffer(scores, "<f8")
        for photo, aspect, version, scores in known.values_list(
            "photo", "aspect", "method__library_version", "candidate_scores"
        )
        if scores
    }
    halving = Halving()
    for rows in _batches(lease.rows):
        halving.map(partial(_compute, photos=opened, stored=stored), rows)
    with lease.storing() as held:
        for crop in held:
            crop.holder = ""
        # One statement for all of them. `bulk_update` takes longer to build than the crops do.
        Crop.objects.bulk_create(
            held, update_conflicts=True, unique_fields=["pk"], update_fields=_RESULTS
        )
        delete_files([crop.heat_map for crop in set(lease.rows) - set(held) if crop.heat_map])


def _batches(crops: Sequence[Crop]) -> Iterator[list[list[Crop]]]:
    """Groups crops as [photo][method], so that a batch's photos share their methods and shape."""
    by_photo, alike = defaultdict(list), defaultdict(list)
    for crop in sorted(crops, key=lambda crop: crop.method_id):
        by_photo[crop.photo_id, crop.aspect].append(crop)
    for (_, aspect), row in by_photo.items():
        alike[aspect, *(crop.method_id for crop in row)].append(row)
    for rows in alike.values():
        size = max(loaded(crop.method_id)[1].batch_size for crop in rows[0])
        yield from (rows[start : start + size] for start in range(0, len(rows), size))


def _compute(
    rows: Sequence[list[Crop]],
    photos: dict[int, StoredPhoto],
    stored: dict[tuple[int, str, str], np.ndarray],
) -> None:
    """Fills in a batch's crops. `stored` holds scores by photo, shape and scorer's version."""
    aspect, keys = rows[0][0].aspect, [row[0].photo_id for row in rows]
    batch = Batch([photos[key] for key in keys], parse_aspect(aspect or None))
    for column in zip(*rows, strict=True):
        version, method = loaded(column[0].method_id)
        for part in _scorers_in(method):
            if all((key, aspect, part.version) in stored for key in keys):
                batch.keep_scores(part, [stored[key, aspect, part.version] for key in keys])
        _crop_or_fail(column, batch, version, method)


def _scorers_in(method: cropping.Method) -> Iterator[Scorer]:
    """A fusion's components, and theirs."""
    for part in method.components:
        yield part
        yield from _scorers_in(part)


def _crop_or_fail(
    crops: Sequence[Crop], batch: Batch, version: MethodVersion, method: cropping.Method
) -> None:
    """Fills in one method's crops. A photo that it refuses spoils no other photo or method."""
    try:
        _crop_column(crops, batch, version, method)
    except InputError as error:
        for crop, photo in zip(crops, batch.photos, strict=True):
            if len(crops) > 1:
                _crop_or_fail([crop], Batch([photo], batch.aspect), version, method)
            else:
                crop.state, crop.error = FAILED, in_plain_words(error)


def _crop_column(
    crops: Sequence[Crop], batch: Batch, version: MethodVersion, method: cropping.Method
) -> None:
    """Fills in one method's crop of each photo in the batch."""
    if version.people:
        # Given boxes must not reach a method whose version says that it detects people.
        photos = [StoredPhoto(crop.photo) for crop in crops]
        for photo in photos:
            if boxes := version.people.boxes.get(photo.row.digest):
                photo.people = as_boxes(boxes)
        batch = Batch(photos, batch.aspect)
    found = method.crop_batch(batch)
    # A scorer that searches its candidates has not scored them all, and so keeps none.
    scores = batch.kept_scores(method) if can_be_fused(method) and not method.components else None
    for index, (crop, (best,)) in enumerate(zip(crops, found, strict=True)):
        crop.corners, crop.state, crop.error = list(best.box), DONE, ""
        if scores:
            crop.candidate_scores = scores[index].astype("<f8").tobytes()
        notes = batch.notes[method.version][index] if method.version in batch.notes else {}
        if notes.get("person") is not None:
            crop.person = to_pixels(notes["person"], batch.photos[index].size).astype(int).tolist()
        if notes.get("heat") is not None:
            heat = Image.fromarray((notes["heat"] * 255).round().astype(np.uint8))
            crop.heat_map = files.write_image(f"heat-maps/{crop.pk}-{crop.holder}.png", heat)
