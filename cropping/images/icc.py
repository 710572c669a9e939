"""Writes a minimal ICC profile from primaries and a tone curve, for Little CMS to apply."""

import struct

import numpy as np
from numpy.typing import ArrayLike

from cropping.geometry.boxes import Floats

Chromaticities = tuple[float, ...]  # x and y of white, red, green and blue

_D50 = np.array([0.9642, 1.0, 0.8249])  # the white of every profile's connection space
_BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)


def rgb_profile(chromaticities: Chromaticities, light: Floats) -> bytes:
    """An ICC profile for RGB pixels with these primaries and this tone curve.

    `light` is the linear light, from 0 to 1, at evenly spaced stored levels.
    """
    tags = {}
    for channel, primary in zip((b"r", b"g", b"b"), _to_xyz(chromaticities).T, strict=True):
        tags[channel + b"XYZ"] = b"XYZ \0\0\0\0" + _fixed_point(primary)
        tags[channel + b"TRC"] = _curve(light)
    return _profile(b"RGB ", tags)


def grey_profile(light: Floats) -> bytes:
    return _profile(b"GRAY", {b"kTRC": _curve(light)})


def _to_xyz(chromaticities: Chromaticities) -> Floats:
    x, y = np.reshape(chromaticities, (4, 2)).T
    points = np.array([x, y, 1 - x - y])
    white, primaries = points[:, 0] / y[0], points[:, 1:]
    gains = (_BRADFORD @ _D50) / (_BRADFORD @ white)
    adaptation = np.linalg.solve(_BRADFORD, gains[:, None] * _BRADFORD)
    return adaptation @ (primaries * np.linalg.solve(primaries, white))


def _curve(light: Floats) -> bytes:
    levels = (light * 0xFFFF).round().astype(">u2")
    return struct.pack(">4s4xI", b"curv", len(levels)) + levels.tobytes()


def _fixed_point(values: ArrayLike) -> bytes:
    return (np.asarray(values) * 0x10000).round().astype(">i4").tobytes()


def _profile(space: bytes, tags: dict[bytes, bytes]) -> bytes:
    table, offset = struct.pack(">I", len(tags)), 132 + 12 * len(tags)
    for name, content in tags.items():
        table += struct.pack(">4sII", name, offset, len(content))
        offset += len(content)
    header = struct.pack(
        ">I4xI4s4s4s12x4s28x", offset, 0x02100000, b"mntr", space, b"XYZ ", b"acsp"
    )
    return (header + _fixed_point(_D50)).ljust(128, b"\0") + table + b"".join(tags.values())
