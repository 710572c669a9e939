"""However a file says what its colours mean, as an ICC profile.

`cicp` is a pair of codes from ITU-T H.273: the primaries, and the transfer function.
"""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from cropping.geometry.boxes import Floats
from cropping.images.exif import says_adobe_rgb
from cropping.images.icc import Chromaticities, grey_profile, rgb_profile

_D65, _C = (0.3127, 0.3290), (0.310, 0.316)
_SRGB = (*_D65, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06)
_ADOBE_RGB = (*_D65, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06)
_SMPTE_170 = (*_D65, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070)
_P3 = (0.680, 0.320, 0.265, 0.690, 0.150, 0.060)
_PRIMARIES = {
    4: (*_C, 0.67, 0.33, 0.21, 0.71, 0.14, 0.08),
    5: (*_D65, 0.64, 0.33, 0.29, 0.60, 0.15, 0.06),
    6: _SMPTE_170,
    7: _SMPTE_170,
    8: (*_C, 0.681, 0.319, 0.243, 0.692, 0.145, 0.049),
    9: (*_D65, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046),
    11: (0.314, 0.351, *_P3),
    12: (*_D65, *_P3),
    22: (*_D65, 0.630, 0.340, 0.295, 0.605, 0.155, 0.077),
}
_UNSPECIFIED, _PQ, _HLG = 2, 16, 18
_GAMMAS = {4: 2.2, 5: 2.8, 8: 1.0, 17: 2.6}  # the rest, like BT.709's, are shown as sRGB's
_ADOBE_GAMMA = 563 / 256
_WHITE_NITS = 203  # of a sheet of paper in HDR (ITU-R BT.2408)
_KNEE = 0.5  # HDR is unchanged up to this share of white

_LEVELS = np.linspace(0, 1, 256)
_SRGB_LIGHT = np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4)


def profile_from_tags(image: Image.Image) -> bytes | None:
    """An ICC profile from a file's other colour tags, or None if they say sRGB or nothing."""
    chromaticities, light = next(_spaces(image), (_SRGB, _SRGB_LIGHT))
    if chromaticities is _SRGB and light is _SRGB_LIGHT:
        return None
    is_grey = Image.getmodebase(image.mode) == "L" and image.mode != "P"
    return grey_profile(light) if is_grey else rgb_profile(chromaticities, light)


def is_hdr(image: Image.Image) -> bool:
    return "cicp" in image.info and image.info["cicp"][1] in (_PQ, _HLG)


def _spaces(image: Image.Image) -> Iterator[tuple[Chromaticities, Floats]]:
    """The chromaticities and tone curve that each tag gives, the most trusted first."""
    primaries, transfer = image.info.get("cicp", (_UNSPECIFIED, _UNSPECIFIED))
    if (primaries, transfer) != (_UNSPECIFIED, _UNSPECIFIED):
        yield _PRIMARIES.get(primaries, _SRGB), _light(transfer)
    if "srgb" in image.info:
        yield _SRGB, _SRGB_LIGHT
    if space := _png_space(image.info.get("chromaticity", ()), image.info.get("gamma", 0)):
        yield space
    if says_adobe_rgb(image):
        yield _ADOBE_RGB, _LEVELS**_ADOBE_GAMMA


def _png_space(points: Chromaticities, gamma: float) -> tuple[Chromaticities, Floats] | None:
    """The colour space of a PNG's cHRM and gAMA chunks, where they make sense."""
    has_points, has_gamma = _is_gamut(points), 0.1 <= gamma <= 10
    if not has_points and not has_gamma:
        return None
    if not has_points or np.allclose(points, _SRGB, atol=0.005):
        points = _SRGB
    # A gamma of 1/2.2 is how these chunks spell sRGB.
    if not has_gamma or (points is _SRGB and abs(gamma * 2.2 - 1) < 0.02):
        return points, _SRGB_LIGHT
    return points, _LEVELS ** (1 / gamma)


def _is_gamut(points: Chromaticities) -> bool:
    """Whether white lies within a triangle of three primaries."""
    if len(points) != 8 or max(points) > 1:
        return False
    x, y = (np.reshape(points[2:], (3, 2)) - points[:2]).T
    turns = x * np.roll(y, -1) - y * np.roll(x, -1)
    return bool((turns > 0).all() or (turns < 0).all())


def _light(transfer: int) -> Floats:
    """The linear light at each stored level, under a transfer function."""
    if transfer == _PQ:
        return _tone_mapped(_pq_nits())
    if transfer == _HLG:
        return _tone_mapped(_hlg_nits())
    return _LEVELS ** _GAMMAS[transfer] if transfer in _GAMMAS else _SRGB_LIGHT


def _pq_nits() -> Floats:
    """The luminance of each level under PQ (ITU-R BT.2100)."""
    root = _LEVELS ** (32 / 2523)
    return 10_000 * ((root - 107 / 128).clip(min=0) / ((2413 - 2392 * root) / 128)) ** (8192 / 1305)


def _hlg_nits() -> Floats:
    """The luminance of each level under HLG (ITU-R BT.2100).

    It is for a display of 1,000 nits, with its gamma applied by channel.
    """
    bright = (np.exp((_LEVELS - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return 1000 * np.where(_LEVELS <= 0.5, _LEVELS**2 / 3, bright) ** 1.2


def _tone_mapped(nits: Floats) -> Floats:
    """Maps HDR luminance to linear light from 0 to 1.

    Shadows and midtones keep their light, and highlights approach white without clipping.
    """
    light = nits / _WHITE_NITS
    excess, room = (light - _KNEE).clip(min=0), 1 - _KNEE
    return light.clip(max=_KNEE) + room * excess / (excess + room)
