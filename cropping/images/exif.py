"""The two things that are read from EXIF. Where it can't be parsed, it says nothing."""

import warnings
from contextlib import suppress

from PIL import Image
from PIL.ExifTags import IFD, Base, Interop

QUARTER_TURNS = (5, 6, 7, 8)
_TO_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_ADOBE_RGB, _UNCALIBRATED = 2, 0xFFFF

# Pillow warns of each broken tag, with the path of its own source.
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.(Tiff|Jpeg)ImagePlugin")


def orientation_of(image: Image.Image) -> int:
    """The image's EXIF orientation, or 1 if it has none that can be read."""
    with suppress(Exception):  # the parser fails in many ways
        if (tag := _exif(image).get(Base.Orientation)) in _TO_UPRIGHT:
            return int(tag)
    return 1


def upright(image: Image.Image, orientation: int) -> Image.Image:
    return image.transpose(_TO_UPRIGHT[orientation]) if orientation in _TO_UPRIGHT else image


def says_adobe_rgb(image: Image.Image) -> bool:
    """Whether EXIF says that the colours are Adobe RGB.

    Cameras embed no profile for it. They write "uncalibrated" and the index R03, or else 2.
    """
    with suppress(Exception):
        exif = _exif(image)
        space = exif.get_ifd(IFD.Exif).get(Base.ColorSpace)
        if space == _UNCALIBRATED:
            return bool(exif.get_ifd(IFD.Interop).get(Interop.InteropIndex) == "R03")
        return bool(space == _ADOBE_RGB)
    return False


def _exif(image: Image.Image) -> Image.Exif:
    return Image.Image.getexif(image)  # a PNG's own method would decode all its pixels
