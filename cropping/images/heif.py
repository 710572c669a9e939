"""Opens HEIC and AVIF, with what Pillow leaves out: colour codes and the clean aperture.

Both are made of nested boxes (ISO/IEC 14496-12 and 23008-12).
"""

import io
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

import pillow_heif
from PIL import Image

from cropping.geometry.boxes import Box, Size, box_fault
from cropping.images.splicing import length_of, read_at, spliced

_FORMATS = ["AVIF", "HEIF"]
# An item's entry has its id and protection, which take 4 or 6 bytes, and then its type.
_METADATA_ITEM = re.compile(rb"(infe(?:\x02.{7}|\x03.{9}))(?:Exif|mime)", re.DOTALL)

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)


def open_heif(stream: IO[bytes]) -> Image.Image:
    """Opens a HEIC or AVIF file.

    Its `info` also has any `cicp` codes, and any `aperture` that is still to be cut out.
    """
    length = length_of(stream)
    span = dict(_boxes(stream, range(length))).get(b"meta", range(0))
    meta = read_at(stream, span.start, len(span))
    try:
        image = Image.open(stream, formats=_FORMATS)
    except Exception:  # a decoder that can't parse EXIF or XMP skips items of an unknown type
        hidden = _METADATA_ITEM.sub(rb"\1skip", meta)
        pieces = (range(span.start), hidden, range(span.stop, length))
        image = Image.open(spliced(stream, pieces), formats=_FORMATS)
    if codes := image.info.get("nclx_profile"):  # libheif also finds those of a grid's tiles
        image.info["cicp"] = codes["color_primaries"], codes["transfer_characteristics"]
    with suppress(LookupError, struct.error, ZeroDivisionError):
        for kind, body in _primary_properties(meta):
            if kind == b"colr" and body.startswith(b"nclx"):
                image.info["cicp"] = struct.unpack_from(">HH", body, 4)
            elif kind == b"clap" and image.format == "AVIF":  # libheif cuts it out itself
                image.info["aperture"] = _aperture(body, image.size)
    return image


def _aperture(clap: bytes, size: Size) -> Box | None:
    """The box of a `clap` property, or None if it does not lie within the image.

    It is given as four fractions: its sides, and how far it is off centre.
    """
    terms = struct.unpack(">4IiIiI", clap)
    width, height, right, down = (terms[at] / terms[at + 1] for at in range(0, 8, 2))
    left, top = int((size[0] - width) / 2 + right), int((size[1] - height) / 2 + down)
    box = Box(left, top, left + round(width), top + round(height))
    return None if box_fault(box, size) else box


def _primary_properties(meta: bytes) -> list[tuple[bytes, bytes]]:
    """The properties of the photo itself, not of its thumbnail, alpha channel or gain map."""
    parts = dict(_children(meta[4:]))
    primary, tables = int.from_bytes(parts[b"pitm"][4:]), dict(_children(parts[b"iprp"]))
    properties, links = _children(tables[b"ipco"]), io.BytesIO(tables[b"ipma"])
    version, flags, count = struct.unpack(">BxxBI", links.read(8))
    item_format = ">IB" if version else ">HB"
    index_format, mask = ("H", 0x7FFF) if flags & 1 else ("B", 0x7F)  # the top bit is a flag
    for _ in range(count):
        item, link_count = _unpack(links, item_format)
        indices = [index & mask for index in _unpack(links, f">{link_count}{index_format}")]
        if item == primary:
            return [properties[index - 1] for index in indices if index]
    return []


def _unpack(stream: IO[bytes], layout: str) -> tuple[int, ...]:
    return struct.unpack(layout, stream.read(struct.calcsize(layout)))


def _children(content: bytes) -> list[tuple[bytes, bytes]]:
    boxes = _boxes(io.BytesIO(content), range(len(content)))
    return [(kind, content[body.start : body.stop]) for kind, body in boxes]


def _boxes(stream: IO[bytes], span: range) -> Iterator[tuple[bytes, range]]:
    """The type of each box within `span`, and where its body lies."""
    position = span.start
    while position + 8 <= span.stop:
        header = read_at(stream, position, 16)
        length, start = int.from_bytes(header[:4]), position + 8
        if length == 1:
            length, start = int.from_bytes(header[8:]), start + 8
        position = min(position + length, span.stop) if length >= 8 else span.stop
        yield header[4:8], range(start, position)
