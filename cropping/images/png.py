"""Opens a PNG with its pixels and its metadata apart, so that no fault in the latter is fatal."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from PIL import Image, PngImagePlugin

from cropping.images.splicing import read_at, spliced

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")
_TAG_CHUNKS = (b"cICP", b"iCCP", b"sRGB", b"gAMA", b"cHRM", b"eXIf")
_TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
_ORIENTING_TEXTS = (b"exif", b"Raw profile type exif", b"XML:com.adobe.xmp")
_COLOUR_TYPE_AT, _MAX_PALETTE = 25, 256
_TRANSPARENCY_BYTES = {b"\0": 2, b"\2": 6}  # of grey and RGB

# Colour profiles with lookup tables pass Pillow's limit of 1 MB.
PngImagePlugin.MAX_TEXT_CHUNK = 16 * 2**20


def open_png(stream: IO[bytes]) -> Image.Image:
    """Opens a PNG, leaving out any metadata that is damaged.

    Its `info` also has the tags that follow the pixels, and `cicp` and `narrow_range`.
    """
    pieces = [range(len(SIGNATURE))]
    tag_chunks: dict[bytes, tuple[bytes, range]] = {}
    for kind, body in _chunks(stream):
        if kind == b"tRNS" and not _is_sound_transparency(stream, body):
            continue
        if kind in _PIXEL_CHUNKS:
            start = pieces.pop().start if pieces[-1].stop == body.start - 8 else body.start - 8
            pieces.append(range(start, body.stop + 4))
        elif kind in _TAG_CHUNKS:
            tag_chunks[kind] = kind, body
        elif kind in _TEXT_CHUNKS:
            keyword = read_at(stream, body.start, 80).partition(b"\0")[0]
            if keyword in _ORIENTING_TEXTS:
                tag_chunks[keyword] = kind, body
    tags = PngImagePlugin.PngStream(stream)
    for kind, body in tag_chunks.values():
        stream.seek(body.start)
        if kind != b"cICP":
            with suppress(Exception):  # each chunk's parser has exceptions of its own
                tags.call(kind, body.start, len(body))
        elif len(body) == 4 and len(codes := stream.read(4)) == 4:
            tags.im_info["cicp"] = tuple(codes[:2])
            tags.im_info["narrow_range"] = codes[3] == 0
    image = Image.open(spliced(stream, pieces), formats=["PNG"])
    image.info |= tags.im_info
    return image


def _is_sound_transparency(stream: IO[bytes], body: range) -> bool:
    """Whether a tRNS chunk has its checksum, and a length that fits the colour type."""
    needed = _TRANSPARENCY_BYTES.get(read_at(stream, _COLOUR_TYPE_AT, 1), 0)
    if not needed <= len(body) <= _MAX_PALETTE:
        return False
    chunk = read_at(stream, body.start - 4, len(body) + 8)
    return zlib.crc32(chunk[:-4]) == int.from_bytes(chunk[-4:])


def _chunks(stream: IO[bytes]) -> Iterator[tuple[bytes, range]]:
    position, kind = len(SIGNATURE), b""
    while kind != b"IEND" and len(header := read_at(stream, position, 8)) == 8:
        kind, body = header[4:], range(position + 8, position + 8 + int.from_bytes(header[:4]))
        if not kind.isalnum():
            return
        yield kind, body
        position = body.stop + 4
