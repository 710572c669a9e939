"""Stores the example images of a study's instructions."""

import secrets
from collections.abc import Mapping, Sequence
from datetime import timedelta
from pathlib import Path, PurePosixPath

from django.utils import timezone

import cropping
from cropping.common.errors import InputError
from cropping.images.photos import shrunk
from studysite.core import files
from studysite.core.stored import delete_rows
from studysite.studies.models import Example, Study

MAX_EXAMPLES, MAX_CAPTION, MAX_BYTES, LONGEST_SIDE = 6, 300, 25 * 10**6, 1200
GONE = "its image is no longer stored; choose it again"
_KEPT_UNUSED_FOR = timedelta(days=1)


def store_example(source: Path | bytes) -> Example:
    """Stores an image upright, in sRGB and without metadata, as an example of no study yet."""
    pixels = cropping.Photo(source).pixels(at_least=(LONGEST_SIDE, LONGEST_SIDE))
    image = shrunk(pixels, LONGEST_SIDE)
    example = Example(token=secrets.token_hex(16), width=image.width, height=image.height)
    files.write_image(example.file, image, quality=90, subsampling=0)
    example.save()
    return example


def check_bytes(count: int) -> None:
    if count > MAX_BYTES:
        raise InputError(f"an example's file can have up to {MAX_BYTES // 10**6} MB")


def stored_example(file: str) -> Example | None:
    """The example that has this stored file."""
    example = Example.objects.filter(token=PurePosixPath(file).stem).first()
    return example if example and example.file == file else None


def set_examples(draft: Study, wanted: Sequence[Mapping[str, str]]) -> None:
    """Gives a locked draft these stored images with these captions, and deletes its others.

    An image that is another study's is copied, so that each can be deleted by itself.
    """
    kept: list[int] = []
    for position, entry in enumerate(wanted):
        if not (example := stored_example(entry["image"])):
            raise InputError(f"example {position + 1}: {GONE}")
        if example.study_id not in (None, draft.pk) or example.pk in kept:
            example = _copy_of(example)
        example.study, example.position, example.caption = draft, position, entry["caption"]
        example.save()
        kept.append(example.pk)
    delete_rows(draft.examples.exclude(pk__in=kept))


def drop_unused_examples() -> None:
    """Deletes the images that came with a form which was never saved."""
    delete_rows(Example.objects.filter(study=None, created__lt=timezone.now() - _KEPT_UNUSED_FOR))


def _copy_of(example: Example) -> Example:
    copy = Example(token=secrets.token_hex(16), width=example.width, height=example.height)
    files.write(copy.file, files.read(example.file))
    return copy
