"""The files that are kept of a photo, and the photo that methods see when they are read back."""

import hashlib
import io

from django.core.files.storage import default_storage
from PIL import Image

import cropping
from cropping.geometry.boxes import Size
from cropping.images.fingerprints import fingerprint
from cropping.images.photos import shrunk
from studysite.core import files
from studysite.imagesets.models import MASTER, PREVIEW, THUMBNAIL, Photo

MASTER_SIDE, THUMBNAIL_SIDE = 4096, 640
_ROWS_AT_ONCE = 256


def normalise(source: cropping.Photo) -> Photo:
    """Writes the photo's files, and returns its row unsaved."""
    mark = f"{fingerprint(source):016x}"
    with source.borrowed_pixels() as pixels:
        width, height = pixels.size
        photo = Photo(digest=_digest(pixels), width=width, height=height, fingerprint=mark)
        return photo if _is_stored(photo) else _write(photo, source.preview, pixels)


def digest_of(source: cropping.Photo) -> str:
    """The digest that the photo's row has, or would have."""
    with source.borrowed_pixels() as pixels:
        return _digest(pixels)


def _digest(pixels: Image.Image) -> str:
    width, height = pixels.size
    digest = hashlib.sha256(repr(pixels.size).encode())
    for top in range(0, height, _ROWS_AT_ONCE):  # a copy of it all could be 600 MB
        digest.update(pixels.crop((0, top, width, min(top + _ROWS_AT_ONCE, height))).tobytes())
    return digest.hexdigest()


def _is_stored(photo: Photo) -> bool:
    return default_storage.exists(photo.file(THUMBNAIL))  # the last to be written


def _write(photo: Photo, preview: Image.Image, pixels: Image.Image) -> Photo:
    # Without loss, so that the site's boxes are those of `cropstudy crop`.
    files.write_image(photo.file(PREVIEW), preview, compress_level=0)
    master = shrunk(pixels, MASTER_SIDE)
    files.write_image(photo.file(MASTER), master, quality=95, subsampling=0)
    thumbnail = shrunk(master, THUMBNAIL_SIDE, Image.Resampling.BILINEAR, reducing_gap=1.5)
    files.write_image(photo.file(THUMBNAIL), thumbnail, quality=85)
    return photo


def decoded(photo: Photo, rendition: str, at_least: Size | None = None) -> Image.Image:
    image = Image.open(io.BytesIO(files.read(photo.file(rendition))))
    if at_least:
        image.draft(None, at_least)
    image.load()
    image.info = {}
    return image


class StoredPhoto(cropping.Photo):
    def __init__(self, row: Photo) -> None:
        super().__init__(decoded(row, PREVIEW))
        self._preview, self.size, self.row = super().pixels(), row.size, row

    def pixels(self, at_least: Size | None = None) -> Image.Image:
        master = decoded(self.row, MASTER, at_least)
        return master if at_least else master.resize(self.size)
