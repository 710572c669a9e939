"""Some imported boxes drawn on their photos, for checking a convention from the terminal."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image, ImageDraw

import cropping
from cropping.geometry.boxes import Box, Floats, to_fractions, to_pixels
from cropping.images.photos import shrunk
from studysite.crops.matching import Matches
from studysite.imagesets.models import THUMBNAIL
from studysite.imagesets.renditions import THUMBNAIL_SIDE, decoded

_COLUMNS = 3


class Drawing(NamedTuple):
    thumbnail: Image.Image
    fractions: Floats  # of its box
    label: str = ""

    @classmethod
    def of(cls, photo: cropping.Photo, box: Box) -> "Drawing":
        pixels = photo.pixels(at_least=(THUMBNAIL_SIDE, THUMBNAIL_SIDE))
        return cls(shrunk(pixels, THUMBNAIL_SIDE), to_fractions(box, photo.size))


def draw_examples(matches: Matches) -> Image.Image:
    """A contact sheet of the matches' examples, each with its box."""
    drawings = []
    for member, box, shape in matches.examples():
        assert isinstance(box, Box)
        fractions = to_fractions(box, member.photo.size)
        drawings.append(Drawing(decoded(member.photo, THUMBNAIL), fractions, shape))
    return contact_sheet(drawings)


def contact_sheet(drawings: Sequence[Drawing]) -> Image.Image:
    """The thumbnails in rows, each with its box and its label."""
    side, rows = THUMBNAIL_SIDE + 10, math.ceil(len(drawings) / _COLUMNS)
    sheet = Image.new("RGB", (_COLUMNS * side, rows * side), "grey")
    for index, (thumbnail, fractions, label) in enumerate(drawings):
        image = thumbnail.copy()
        corners = to_pixels(fractions, image.size).tolist()
        ImageDraw.Draw(image).rectangle(corners, outline="yellow", width=4)
        ImageDraw.Draw(image).text(
            (6, 6), label, "yellow", font_size=20, stroke_width=1, stroke_fill="black"
        )
        sheet.paste(image, (index % _COLUMNS * side, index // _COLUMNS * side))
    return sheet
