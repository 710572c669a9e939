"""ZIPs that are made as they are sent."""

import stat
import zlib
from collections.abc import Iterable
from datetime import datetime
from functools import partial

from stream_zip import NO_COMPRESSION_64, ZIP_64, stream_zip

Member = tuple[str, Iterable[bytes]]  # a file's name, and its content in parts

_DATE = datetime(1980, 1, 1)  # ZIP's earliest, so that the same files give the same archive
_MODE = stat.S_IFREG | 0o600


def zipped(members: Iterable[Member]) -> Iterable[bytes]:
    """The archive, in parts. JPEGs are stored as they are, and the rest is compressed quickly."""
    entries = (
        (name, _DATE, _MODE, NO_COMPRESSION_64 if name.endswith(".jpg") else ZIP_64, content)
        for name, content in members
    )
    compressor = partial(zlib.compressobj, level=1, wbits=-zlib.MAX_WBITS)
    return stream_zip(entries, get_compressobj=compressor, extended_timestamps=False)
