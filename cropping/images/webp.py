"""Mends a WebP that was cut within the metadata that follows its pixels."""

from typing import IO

from cropping.images.splicing import length_of, read_at, spliced

_METADATA = (b"EXIF", b"XMP ")
_FIRST_CHUNK = 12


def with_whole_chunks(stream: IO[bytes]) -> IO[bytes]:
    """The file with the stated lengths of what is left of it, if only metadata was lost."""
    length, position = length_of(stream), _FIRST_CHUNK
    is_cut = length < 8 + int.from_bytes(read_at(stream, 4, 4), "little")
    while is_cut and len(header := read_at(stream, position, 8)) == 8:
        size = int.from_bytes(header[4:], "little")
        end = position + 8 + size + size % 2
        if end > length and header[:4] in _METADATA:
            left = (length - position - 8) // 2 * 2  # a chunk's length is even
            body = range(position + 8, position + 8 + left)
            start = b"RIFF" + (body.stop - 8).to_bytes(4, "little")
            return spliced(
                stream, [start, range(8, position + 4), left.to_bytes(4, "little"), body]
            )
        position = end
    stream.seek(0)
    return stream
