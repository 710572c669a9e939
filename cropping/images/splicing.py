"""Shows a decoder an edited file, without copying the file."""

import bisect
import io
import itertools
from collections.abc import Sequence
from typing import IO, Any

Piece = range | bytes  # positions in the file, or new content


def length_of(stream: IO[bytes]) -> int:
    return stream.seek(0, io.SEEK_END)


def read_at(stream: IO[bytes], position: int, count: int) -> bytes:
    stream.seek(position)
    return stream.read(count)


def spliced(stream: IO[bytes], pieces: Sequence[Piece]) -> IO[bytes]:
    """A stream that reads as the pieces, one after another."""
    return io.BufferedReader(_Spliced(stream, pieces))


class _Spliced(io.RawIOBase):
    def __init__(self, stream: IO[bytes], pieces: Sequence[Piece]) -> None:
        self._stream, self._pieces, self._position = stream, pieces, 0
        self._starts = [0, *itertools.accumulate(map(len, pieces))]

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._starts[-1])[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        index = bisect.bisect_right(self._starts, self._position) - 1
        if index >= len(self._pieces):
            return 0
        offset = self._position - self._starts[index]
        part = self._pieces[index][offset : offset + len(buffer)]
        content = read_at(self._stream, part.start, len(part)) if isinstance(part, range) else part
        buffer[: len(content)] = content
        self._position += len(content)
        return len(content)
