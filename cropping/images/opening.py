"""Opens a file by what its first bytes say that it is. No pixels are decoded."""

from typing import IO

from PIL import Image, UnidentifiedImageError

from cropping.common.errors import PhotoError
from cropping.images import heif, jpeg, png, tiff, webp
from cropping.images.raw import is_raw
from cropping.images.splicing import read_at

# Naming the formats keeps uploads away from Pillow's exotic decoders, and from Ghostscript.
_PLAIN_FORMATS = ("WEBP", "GIF", "BMP")
_HEIF_BRANDS = (b"hei", b"hev", b"avi", b"mif", b"msf")


def open_image(stream: IO[bytes]) -> Image.Image:
    """Opens a photo's file, or raises a `PhotoError` that says why it is not one."""
    if is_raw(stream):
        raise PhotoError("a camera's RAW file; export it as a JPEG or TIFF first")
    header = read_at(stream, 0, 12)
    stream.seek(0)
    if header.startswith(jpeg.SIGNATURE):
        kind, opener = "JPEG", jpeg.open_jpeg
    elif header.startswith(png.SIGNATURE):
        kind, opener = "PNG", png.open_png
    elif header.startswith(tiff.SIGNATURES):
        kind, opener = "TIFF", tiff.open_tiff
    elif header[4:8] == b"ftyp" and header[8:11] in _HEIF_BRANDS:
        kind, opener = "HEIC or AVIF", heif.open_heif
    elif header[8:] == b"WEBP":
        return _open_plain(webp.with_whole_chunks(stream))
    else:
        return _open_plain(stream)
    try:
        return opener(stream)
    except (UnidentifiedImageError, SyntaxError) as error:  # Pillow's two words for one thing
        raise PhotoError(f"damaged or truncated, or a kind of {kind} that can't be read") from error


def _open_plain(stream: IO[bytes]) -> Image.Image:
    try:
        return Image.open(stream, formats=_PLAIN_FORMATS)
    except UnidentifiedImageError as error:
        raise PhotoError(
            "not a photo that can be read (JPEG, PNG, HEIC, WebP, AVIF, TIFF, GIF or BMP)"
        ) from error
