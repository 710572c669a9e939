"""Recognises a training photo after it has been resized, renamed or saved again."""

import numpy as np
from numpy.typing import NDArray

from cropping.images.photos import Photo

Fingerprints = NDArray[np.uint64]
NO_PHOTOS: Fingerprints = np.empty(0, dtype=np.uint64)
MAX_DIFFERING_BITS = 6  # of 64


def fingerprint(photo: Photo) -> int:
    """The photo's perceptual hash, of 64 bits."""
    import imagehash  # slow to import, and cropping a photo doesn't need it

    return int(str(imagehash.phash(photo.preview)), 16)


def was_trained_on(mark: int, training_photos: Fingerprints) -> bool:
    """Whether a fingerprint is that of one of the training photos, give or take a few bits."""
    return bool((np.bitwise_count(training_photos ^ np.uint64(mark)) <= MAX_DIFFERING_BITS).any())
