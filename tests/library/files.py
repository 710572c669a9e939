"""Makes photo files with the faults and tags that no encoder writes."""

import struct
import zlib
from pathlib import Path

from PIL import Image, TiffImagePlugin

from tests.helpers import encoded

CASES = Path(__file__).parent / "cases"


def chunk(kind, body, checksum=None):
    checksum = zlib.crc32(kind + body) if checksum is None else checksum
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", checksum)


def png_with(image, *chunks, at_end=False, **options):
    content = encoded(image, "PNG", **options)
    at = -12 if at_end else 33
    return content[:at] + b"".join(chunks) + content[at:]


def jpeg_with(content, marker, body):
    return content[:2] + struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body + content[2:]


def with_codes(image, kind, primaries, transfer):
    """A HEIF, AVIF or PNG that is tagged with these codes of ITU-T H.273."""
    if kind == "PNG":
        return png_with(image, chunk(b"cICP", bytes([primaries, transfer, 0, 1])))
    content = encoded(image, kind, quality=100)
    at = content.index(b"colrnclx") + 8
    return content[:at] + struct.pack(">HH", primaries, transfer) + content[at + 4 :]


def tiff_with(image, tags, **options):
    """`tags` maps a number to a value, or to a TIFF type and a value."""
    directory = TiffImagePlugin.ImageFileDirectory_v2()
    for tag, value in tags.items():
        if isinstance(value, tuple):
            directory.tagtype[tag], value = value
        directory[tag] = value
    return encoded(image, "TIFF", tiffinfo=directory, **options)


def retyped(content, tag, old_type, new_entry):
    """Replaces the type, count and value of a little-endian TIFF entry."""
    at = content.index(struct.pack("<HH", tag, old_type)) + 2
    return content[:at] + new_entry + content[at + 10 :]


def raw_with_preview(sensor_tags):
    """Laid out like a NEF or an ARW: a preview, whose sub-directory describes the sensor's data."""
    preview = Image.new("RGB", (160, 120))
    length = len(tiff_with(preview, {330: (4, 0)}))
    entries = b"".join(struct.pack("<HHII", tag, 3, 1, value) for tag, value in sensor_tags.items())
    directory = struct.pack("<H", len(sensor_tags)) + entries + bytes(4)
    return tiff_with(preview, {330: (4, length)}) + directory
