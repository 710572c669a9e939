"""Tells cameras' RAW files by their content. Most would open as TIFFs, and give their previews."""

import re
from contextlib import suppress
from typing import IO

from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import ImageFileDirectory_v2 as Directory

from cropping.images import tiff
from cropping.images.splicing import read_at

_SIGNATURES = re.compile(
    rb"II\*\0.{4}CR\x02 | .{4}ftypcrx | II.{4}HEAPCCDR"  # Canon
    rb"| IIR[OS] | MMOR | IIU\0"  # Olympus, Panasonic
    rb"| FUJIFILM | FOVb | \0MRM | II\*\0.{4}IIII",  # Fujifilm, Sigma, Minolta, Phase One
    re.DOTALL | re.VERBOSE,
)
_SENSOR_COLOURS = (32803, 34892)  # a colour filter array, linear raw
_SENSOR_COMPRESSIONS = (32767, 32769, 32770, 34713, 65000, 65535)  # the makers' own
_MAX_DIRECTORIES = 16


def is_raw(stream: IO[bytes]) -> bool:
    header = read_at(stream, 0, 16)
    if _SIGNATURES.match(header):
        return True
    if header.startswith(tiff.SIGNATURES):
        with suppress(Exception):  # tags too broken to tell by; the decoder will judge the file
            return _has_sensor_data(stream, header if header[2] == 43 else header[:8])
    return False


def _has_sensor_data(stream: IO[bytes], header: bytes) -> bool:
    first = _directory(stream, header, Directory(header).next)
    # A TIFF that was developed from a DNG may keep its tags, but is no preview.
    if tiff.is_preview(first) and Tag.DNGVersion in first:
        return True
    directories = [first]
    for tags in directories:
        if (
            tags.get(Tag.PhotometricInterpretation) in _SENSOR_COLOURS
            or tags.get(Tag.Compression) in _SENSOR_COMPRESSIONS
        ):
            return True
        children = tags.get(Tag.SubIFDs, ())
        offsets = [*filter(None, (*children, tags.next))][: _MAX_DIRECTORIES - len(directories)]
        directories += [_directory(stream, header, offset) for offset in offsets]
    return False


def _directory(stream: IO[bytes], header: bytes, offset: int) -> Directory:
    tags = Directory(header)
    stream.seek(offset)
    tags.load(stream)
    return tags
