"""Some imported boxes drawn on their photos, for checking a convention from the terminal."""

from PIL import Image, ImageDraw

from cropping.geometry.boxes import Box, to_fractions, to_pixels
from studysite.crops.matching import Matches
from studysite.imagesets.models import THUMBNAIL
from studysite.imagesets.renditions import THUMBNAIL_SIDE, decoded

_COLUMNS = 3


def draw_examples(matches: Matches) -> Image.Image:
    examples, side = matches.examples(), THUMBNAIL_SIDE + 10
    sheet = Image.new("RGB", (_COLUMNS * side, -(-len(examples) // _COLUMNS) * side), "grey")
    for index, (member, box) in enumerate(examples):
        assert isinstance(box, Box)
        image = decoded(member.photo, THUMBNAIL)
        corners = to_pixels(to_fractions(box, member.photo.size), image.size).tolist()
        ImageDraw.Draw(image).rectangle(corners, outline="yellow", width=4)
        sheet.paste(image, (index % _COLUMNS * side, index // _COLUMNS * side))
    return sheet
