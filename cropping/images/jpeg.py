"""JPEGs whose pixels are whole, though their metadata is broken or their end marker is lost."""

import hashlib
import re
from collections.abc import Iterator
from typing import IO

from PIL import Image

from cropping.images.splicing import Piece, length_of, read_at, spliced

SIGNATURE = b"\xff\xd8\xff"
END = b"\xff\xd9"
_SCAN, _FRAMES, _APPLICATIONS = 0xDA, (0xC0, 0xC1, 0xC2), range(0xE0, 0xF0)
_SEGMENT = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")
# The segments that say what the stored colours mean, and the length of a whole one.
_COLOUR_SEGMENTS = {b"JFIF\0": 14, b"Adobe": 12, b"ICC_PROFILE\0": 15}
# It starts with a 1, where a decoder makes up 0s. And it has every restart marker, since a decoder
# skips whatever comes before the one that it expects.
_NOISE = b"".join(bytes([*range(0xAA, 0, -1), 0xFF, restart]) for restart in range(0xD0, 0xD8))
_ROWS_AT_ONCE = 256


def open_jpeg(stream: IO[bytes]) -> Image.Image:
    """Opens a JPEG, without its metadata if that can't be parsed."""
    try:
        return Image.open(stream, formats=["JPEG"])
    except Exception:  # Pillow parses metadata as it opens, and fails in many ways
        return _open_without_metadata(stream)


def _open_without_metadata(stream: IO[bytes]) -> Image.Image:
    content = read_at(stream, 0, -1)
    pieces: list[Piece] = [range(2)]
    exif = b""
    for marker, start, body in _segments(content):
        if marker == _SCAN:
            pieces.append(range(start, len(content)))
            break
        if marker not in _APPLICATIONS or _describes_colour(body):
            pieces.append(range(start, start + 4 + len(body)))
        elif body.startswith(b"Exif\0\0"):
            exif = exif or body
    image = Image.open(spliced(stream, pieces), formats=["JPEG"])
    image.info["exif"] = exif
    return image


def _describes_colour(body: bytes) -> bool:
    return any(
        body.startswith(name) and len(body) >= length for name, length in _COLOUR_SEGMENTS.items()
    )


def with_end_marker(stream: IO[bytes]) -> IO[bytes]:
    return spliced(stream, [range(length_of(stream)), END])


def lacks_only_end_marker(stream: IO[bytes]) -> bool:
    """Whether every pixel is in the file. This decodes it twice.

    Given an end marker, a decoder makes up whatever is missing. But a photo that is whole comes
    out the same whatever follows it.
    """
    content = read_at(stream, 0, -1)
    if content.endswith(bytes(64)):  # room that a download set aside, and never filled
        content = content.rstrip(b"\0")
    kept = range(len(content.removesuffix(b"\xff")))
    return _has_every_scan(content) and not _runs_on(stream, kept)


def ends_early(image: Image.Image, stream: IO[bytes]) -> bool:
    """Whether the end marker of a decoded JPEG comes before its last pixels.

    A decoder fills what is missing with mid-grey, so other photos need no second look.
    """
    corner = image.crop((image.width - 1, image.height - 1, *image.size))
    if not set(corner.tobytes()) <= {127, 128}:
        return False
    content = read_at(stream, 0, -1)
    *_, (_, start, body) = _segments(content)
    end = content.find(END, start + 4 + len(body))
    return end >= 0 and _runs_on(stream, range(end), small=True)


def _runs_on(stream: IO[bytes], kept: range, small: bool = False) -> bool:
    """Whether the pixels depend on what follows the part of the file that is kept."""
    plain, noisy = (_digest(spliced(stream, [kept, tail]), small) for tail in (END, _NOISE + END))
    return plain != noisy


def _has_every_scan(content: bytes) -> bool:
    """Whether the scans' headers promise the last bit of each coefficient of each channel."""
    missing: set[tuple[int, int]] = set()
    for marker, _, body in _segments(content):
        if marker in _FRAMES:
            missing = {(channel, index) for channel in body[6::3] for index in range(64)}
        elif marker == _SCAN and body[-1] & 0x0F == 0:
            indices = range(body[-3], body[-2] + 1)
            missing -= {(channel, index) for channel in body[1:-3:2] for index in indices}
    return not missing


def _segments(content: bytes) -> Iterator[tuple[int, int, bytes]]:
    """The marker, position and body of each segment of the first frame."""
    position = 2
    while (match := _SEGMENT.search(content, position)) and match[0] != END:
        position = match.end() + int.from_bytes(content[match.end() : match.end() + 2])
        yield match[0][1], match.start(), content[match.end() + 2 : position]


def _digest(stream: IO[bytes], small: bool) -> bytes:
    image, digest = open_jpeg(stream), hashlib.sha256()
    if small:
        image.draft(None, (1, 1))
    for top in range(0, image.height, _ROWS_AT_ONCE):
        digest.update(image.crop((0, top, image.width, top + _ROWS_AT_ONCE)).tobytes())
    return digest.digest()
