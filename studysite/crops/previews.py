"""Some imported boxes drawn on their photos, for checking a convention from the terminal."""

import math

from PIL import Image, ImageDraw

from cropping.geometry.boxes import Box, to_fractions, to_pixels
from studysite.crops.matching import Matches
from studysite.imagesets.models import THUMBNAIL
from studysite.imagesets.renditions import THUMBNAIL_SIDE, decoded

_COLUMNS = 3


def draw_examples(matches: Matches) -> Image.Image:
    """A contact sheet of the matches' examples, each with its box."""
    examples, side = matches.examples(), THUMBNAIL_SIDE + 10
    rows = math.ceil(len(examples) / _COLUMNS)
    sheet = Image.new("RGB", (_COLUMNS * side, rows * side), "grey")
    for index, (member, box, shape) in enumerate(examples):
        assert isinstance(box, Box)
        image = decoded(member.photo, THUMBNAIL)
        corners = to_pixels(to_fractions(box, member.photo.size), image.size).tolist()
        ImageDraw.Draw(image).rectangle(corners, outline="yellow", width=4)
        ImageDraw.Draw(image).text(
            (6, 6), shape, "yellow", font_size=20, stroke_width=1, stroke_fill="black"
        )
        sheet.paste(image, (index % _COLUMNS * side, index // _COLUMNS * side))
    return sheet
