"""Opens a TIFF at its first full-size page, whatever its metadata, and also in 16-bit Lab."""

from contextlib import suppress
from typing import IO

import numpy as np
from PIL import Image, TiffImagePlugin
from PIL.ExifTags import Base as Tag

SIGNATURES = tuple(TiffImagePlugin.PREFIXES)
_WHITE_IS_ZERO, _RGB, _LAB = 0, 2, 8
_MAX_PREVIEWS = 8


class _Tiff(TiffImagePlugin.TiffImageFile):
    """Leaves turning the pixels to the caller, as Pillow does with every other format."""

    is_deep_lab = False

    def _setup(self) -> None:
        tags = self.tag_v2
        for unneeded in (Tag.Orientation, Tag.XResolution, Tag.YResolution):
            if unneeded in tags:
                del tags[unneeded]
        self.is_deep_lab = (
            tags.get(Tag.PhotometricInterpretation) == _LAB
            and tags.get(Tag.BitsPerSample) == (16,) * 3
        )
        if self.is_deep_lab:  # Pillow can take the high bytes of three channels only as RGB
            tags[Tag.PhotometricInterpretation], tags[Tag.SampleFormat] = _RGB, (1,)
        super()._setup()

    def getexif(self) -> Image.Exif:
        """Has nothing for Pillow, which would swap the sides by the orientation."""
        return Image.Exif()

    def load_end(self) -> None:
        """Skips Pillow's parsing and rewriting of EXIF."""


def open_tiff(stream: IO[bytes]) -> Image.Image:
    image = _Tiff(stream)
    if is_preview(image.tag_v2):
        with suppress(Exception):  # there is no other page, or none that can be read
            stream.seek(0)
            pages = _Tiff(stream)
            for page in range(1, _MAX_PREVIEWS + 1):
                pages.seek(page)
                if not is_preview(pages.tag_v2):
                    return pages
    return image


def is_preview(tags: TiffImagePlugin.ImageFileDirectory_v2) -> bool:
    return tags.get(Tag.NewSubfileType) == 1


def in_true_mode(image: Image.Image) -> Image.Image:
    """Mends what Pillow leaves as stored: 16-bit Lab, and grey of 12 bits or with 0 for white."""
    if not isinstance(image, _Tiff):
        return image
    if image.is_deep_lab:
        return Image.frombytes("LAB", image.size, image.tobytes())
    if image.mode.startswith("I;16"):
        if image.tag_v2.get(Tag.BitsPerSample) == (12,):
            levels = np.asarray(image)
            return Image.fromarray(levels << 4 | levels >> 8)
        if image.tag_v2.get(Tag.PhotometricInterpretation) == _WHITE_IS_ZERO:
            return Image.fromarray(~np.asarray(image))
    return image
