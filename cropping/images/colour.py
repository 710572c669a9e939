"""Any of Pillow's pixel formats, as 8-bit sRGB on white."""

import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

from cropping.images.colour_tags import is_hdr, profile_from_tags

_MODE_OF_PROFILE = {"RGB": "RGB", "GRAY": "L", "CMYK": "CMYK"}
# Video puts black at 16 and white at 235.
_FULL_RANGE = [round(level) for level in np.interp(range(256), (16, 235), (0, 255))]


def profile_of(image: Image.Image) -> bytes | None:
    """The ICC profile of a file's pixels. Like browsers, this ignores one that is damaged."""
    embedded = image.info.get("icc_profile")
    if isinstance(embedded, bytes) and not is_hdr(image) and _mode_of_profile(embedded):
        return embedded
    return profile_from_tags(image)


def to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """Converts an image to 8-bit sRGB on white, without any of the original's metadata."""
    is_narrow = image.info.get("narrow_range")
    if image.mode == "LAB":  # which needs no profile, and may still carry that of its source
        profile = None
    if image.mode.startswith(("I", "F")):
        image = _to_eight_bits(image)
    alpha = None
    if image.has_transparency_data:
        image = image.convert("LA" if image.mode in ("1", "L", "LA") else "RGBA")
        alpha = image.getchannel("A")
    if image.mode not in ("L", "RGB", "CMYK"):
        image = image.convert("L" if image.mode in ("1", "LA") else "RGB")
    if is_narrow:
        image = image.point(_FULL_RANGE * len(image.getbands()))
    if profile and (transform := _transform_to_srgb(profile, image.mode)):
        # In place where it can be, since a third copy of a large photo could be 800 MB.
        image = transform.apply(image, image if image.mode == "RGB" else None)
    if image.mode != "RGB":
        image = image.convert("RGB")
    if alpha:
        image = Image.composite(image, Image.new("RGB", image.size, "white"), alpha)
    image.info = {}
    return image


def _to_eight_bits(image: Image.Image) -> Image.Image:
    # Pillow's own conversion clips everything above 255 to white.
    values = np.nan_to_num(np.array(image, dtype=np.float32), copy=False)
    peak = float(values.max())
    if image.mode.startswith("I;16"):
        white = 65535.0
    else:  # 32-bit and floating-point files don't say what white is
        white = next((level for level in (1.0, 255.0, 65535.0) if peak <= level), peak)
    clear = image.info.get("transparency")
    alpha = None if clear is None else Image.fromarray(values != clear)
    values *= 255 / white
    grey = Image.fromarray(values.round(out=values).clip(0, 255, out=values).astype(np.uint8))
    if alpha:
        grey.putalpha(alpha)
    return grey


@lru_cache(maxsize=16)
def _mode_of_profile(profile: bytes) -> str | None:
    """The mode of the pixels that an ICC profile can convert, if any."""
    try:
        space = ImageCms.ImageCmsProfile(io.BytesIO(profile)).profile.xcolor_space
        if mode := _MODE_OF_PROFILE.get(space.strip()):
            _build_transform(profile, mode)
    except (OSError, ValueError, ImageCms.PyCMSError):
        return None
    return mode


@lru_cache(maxsize=16)
def _build_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform:
    source, srgb = ImageCms.ImageCmsProfile(io.BytesIO(profile)), ImageCms.createProfile("sRGB")
    return ImageCms.buildTransform(source, srgb, mode, "RGB", flags=ImageCms.Flags.NOCACHE)


@lru_cache(maxsize=16)
def _transform_to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """The transform from a profile to sRGB, or None if nothing needs converting.

    Like browsers, this ignores a profile of other channels.
    """
    if _mode_of_profile(profile) != mode:
        return None
    transform = _build_transform(profile, mode)
    return None if mode == "RGB" and _changes_nothing(transform) else transform


def _changes_nothing(transform: ImageCms.ImageCmsTransform) -> bool:
    # Most cameras embed sRGB itself, and converting it would take longer than decoding.
    levels = np.linspace(0, 255, 16).astype(np.uint8)
    colours = np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(64, 64, 3)
    converted = np.asarray(transform.apply(Image.fromarray(colours)), dtype=int)
    return bool(np.abs(converted - colours).max() <= 1)
