"""Tells which stored photo each of a dataset's photos is."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from django.db.models import QuerySet

import cropping
from cropping.common.errors import PhotoError
from cropping.common.parallel import map_ahead
from cropping.datasets import Sample
from cropping.images.fingerprints import fingerprint, was_trained_on
from cropping.images.sources import clean_name, without_suffix
from studysite.imagesets.models import Member, Photo
from studysite.imagesets.renditions import digest_of


class SamePhotos:
    """Matches samples to some stored photos.

    A match has the same pixels or else, like a copy that was saved again, the same name, size
    and look. The name alone never does, because many sets have a `1.jpg`.
    """

    def __init__(self, samples: Sequence[Sample], photos: QuerySet[Photo]) -> None:
        self._by_digest = {photo.digest: photo for photo in photos}
        self._sizes = {photo.size for photo in self._by_digest.values()}
        self._by_stem: dict[str, set[Photo]] = defaultdict(set)
        for name, digest in Member.objects.filter(photo__in=photos).values_list(
            "name", "photo__digest"
        ):
            self._by_stem[_stem(name)].add(self._by_digest[digest])
        matches = zip(samples, map_ahead(self._match, samples), strict=True)
        self.photos = {sample.name: photo for sample, photo in matches if photo}
        # The samples that have only a namesake, which is another picture or of another size.
        self.mistakable = [
            sample.name
            for sample in samples
            if sample.name not in self.photos and _stem(sample.name) in self._by_stem
        ]

    def _match(self, sample: Sample) -> Photo | None:
        if not sample.path or sample.size not in self._sizes:
            return None
        with suppress(PhotoError):
            source = cropping.Photo(sample.path)
            if same := self._by_digest.get(digest_of(source)):
                return same
            alike = [
                photo
                for photo in self._by_stem.get(_stem(sample.name), ())
                if photo.size == sample.size and _looks_like(source, photo)
            ]
            if len(alike) == 1:
                return alike[0]
        return None


def _looks_like(source: cropping.Photo, photo: Photo) -> bool:
    return was_trained_on(fingerprint(source), np.array([int(photo.fingerprint, 16)], np.uint64))


def _stem(name: str) -> str:
    return without_suffix(clean_name(name).casefold().rpartition("/")[2])
