"""Ruins a picture for people, and leaves its file as large as it was."""

import random

from PIL import Image, ImageOps

# JPEG codes blocks of 16 pixels by themselves, so moving, turning or inverting them costs no bytes.
_BLOCK = 16
_TURNS = (
    Image.Transpose.FLIP_TOP_BOTTOM,
    Image.Transpose.ROTATE_90,
    Image.Transpose.ROTATE_180,
    Image.Transpose.ROTATE_270,
)


def scrambled(image: Image.Image, rng: random.Random, tiles: int = 30) -> Image.Image:
    """The picture as a shuffled jigsaw, with every other tile in negative.

    On a phone, shuffling alone hardly shows in a picture of leaves or gravel.
    """
    side = min(round((image.width * image.height / tiles) ** 0.5), *image.size)
    side = side // _BLOCK * _BLOCK or side
    places = [
        (x, y, x + side, y + side)
        for x in range(0, image.width - side + 1, side)
        for y in range(0, image.height - side + 1, side)
    ]
    jigsaw = image.copy()
    for place, origin in zip(places, rng.sample(places, len(places)), strict=True):
        tile = image.crop(origin).transpose(rng.choice(_TURNS))
        is_negative = (place[0] + place[1]) // side % 2 == 0
        jigsaw.paste(ImageOps.invert(tile) if is_negative else tile, place)
    return jigsaw
