"""Pictures and styles as parts of one HTML file, which then needs no other."""

import base64
import io

from django.conf import settings
from django.utils.safestring import SafeString, mark_safe
from PIL import Image

from cropping.images.photos import shrunk
from studysite.core import files


def data_url(content: bytes, kind: str) -> str:
    """An address that holds an image of this kind, such as `jpeg`."""
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def small_picture(stored: str, side: int, quality: int) -> str:
    """A stored image as such an address, with no side longer than this, and with no metadata."""
    image = shrunk(Image.open(io.BytesIO(files.read(stored))), side)
    image.info, encoded = {}, io.BytesIO()
    image.save(encoded, "WEBP", quality=quality, method=2)
    return data_url(encoded.getvalue(), "webp")


def style_of(*names: str) -> SafeString:
    """The text of these static style sheets."""
    sheets = [settings.ASSETS / "static" / name for name in names]
    return mark_safe("".join(sheet.read_text(encoding="utf-8") for sheet in sheets))


def at_equal_area(width: float, height: float, side: int) -> tuple[int, int]:
    """The size at which a picture of this shape has the area of a square with this side."""
    root = (width / height) ** 0.5
    return max(1, round(side * root)), max(1, round(side / root))
