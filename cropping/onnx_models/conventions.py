"""How a model sees a photo and writes a box, as its author states it."""

import re
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from cropping.common.errors import InputError
from cropping.geometry.boxes import Floats, Size
from cropping.geometry.layouts import SHORT_NAMES, to_corners
from cropping.images.photos import Photo
from cropping.onnx_models.signatures import PhotoInput

MAX_SIDE = 2048
UNITS = ("fractions", "pixels")
_STRIDE = 32  # most backbones need sides that are multiples of it


class Scaling(NamedTuple):
    words: str
    mean: tuple[float, ...]  # of red, green and blue from 0 to 255, or of all three
    spread: tuple[float, ...]


SCALINGS = {
    "imagenet": Scaling(
        "standardised by ImageNet's mean and deviation",
        (123.675, 116.28, 103.53),
        (58.395, 57.12, 57.375),
    ),
    "0-1": Scaling("from 0 to 1", (0,), (255,)),
    "-1..1": Scaling("from -1 to 1", (127.5,), (127.5,)),
    "0-255": Scaling("from 0 to 255", (0,), (1,)),
}
FITS = {
    "stretch": "stretched to",
    "pad": "centred and padded with black to",
    "pad-corner": "padded with black at the right or bottom to",
}


class Placing(NamedTuple):
    """Where a photo lies in a model's input, in pixels of that input."""

    frame: Size
    size: Size
    corner: Size = (0, 0)

    def on_photo(self, corners: Floats) -> Floats:
        """Boxes in fractions of the input, as fractions of the photo."""
        pixels = corners * np.tile(self.frame, 2)
        return (pixels - np.tile(self.corner, 2)) / np.tile(self.size, 2)


@dataclass(frozen=True)
class ModelConvention:
    """An empty `size` or `scaling` stands for the default, which `for_input` fills in."""

    layout: str
    units: str  # of the input, with any padding
    size: str = ""  # "WxH", "short:N" or "long:N"
    scaling: str = ""
    fit: str = "stretch"
    bgr: bool = False

    def __post_init__(self) -> None:
        choices = {
            "layout": SHORT_NAMES,
            "units": UNITS,
            "scaling": ["", *SCALINGS],
            "fit": FITS,
        }
        for part, known in choices.items():
            if getattr(self, part) not in known:
                raise InputError(f"the {part} must be {' or '.join(filter(None, known))}")
        if not re.fullmatch(r"|(long:|short:|[1-9][0-9]{0,5}x)[1-9][0-9]{0,5}", self.size):
            raise InputError("write the size as 224x224 (width first), short:256 or long:512")
        if any(int(side) > MAX_SIDE for side in re.findall(r"\d+", self.size)):
            raise InputError(f"a model's input can be up to {MAX_SIDE} pixels a side")
        if ":" in self.size and self.fit != "stretch":
            raise InputError(f"at the size {self.size}, a photo keeps its shape and is not padded")

    def __str__(self) -> str:
        side, _, length = self.size.rpartition(":")
        seen = f"{FITS[self.fit]} {self.size.replace('x', ' x ')} pixels"
        if side:
            seen = f"with a {side} side of {length} pixels and sides in multiples of {_STRIDE}"
        return (
            f"It sees the upright photo {seen}, as {'BGR' if self.bgr else 'RGB'} values"
            f" {SCALINGS[self.scaling].words}. Its boxes are read as {self.layout} in {self.units}"
            " of that input."
        )

    def for_input(self, slot: PhotoInput) -> "ModelConvention":
        """This convention with its defaults filled in. It is refused if the input can't take it."""
        own = f"{slot.width or 'W'}x{slot.height or 'H'}"
        if not self.size and not slot.size:
            raise InputError("the model takes photos of any size, so state the size it learned at")
        size = self.size or own
        sides = size.split("x") if "x" in size else ["", ""]
        for fixed, side in zip((slot.width, slot.height), sides, strict=True):
            if fixed and str(fixed) != side:
                raise InputError(f"the model takes only the size {own} (width first), not {size}")
        if slot.dtype == "uint8" and self.scaling not in ("", "0-255"):
            raise InputError("the model takes uint8, so its scaling can only be 0-255")
        scaling = self.scaling or ("0-255" if slot.dtype == "uint8" else "imagenet")
        return replace(self, size=size, scaling=scaling)

    def placing(self, photo: Size) -> Placing:
        """Where a photo of this size goes in the input."""
        side, _, length = self.size.rpartition(":")
        if side:
            scale = int(length) / (min if side == "short" else max)(photo)
            strides = (np.multiply(photo, scale) / _STRIDE).round().clip(1, MAX_SIDE // _STRIDE)
            frame = _whole(strides * _STRIDE)
        else:
            frame = _whole(np.array(length.split("x"), dtype=float))
        if self.fit == "stretch":
            return Placing(frame, frame)
        size = _whole(np.multiply(photo, np.divide(frame, photo).min()).round().clip(min=1))
        corner = _whole(np.subtract(frame, size) // 2) if self.fit == "pad" else (0, 0)
        return Placing(frame, size, corner)

    def array(self, photo: Photo, slot: PhotoInput) -> NDArray[Any]:
        """The photo as the model takes it."""
        frame, size, corner = self.placing(photo.size)
        # Not from the preview, since resizing twice blurs more than the author's own code did.
        source = photo.pixels(at_least=(4 * size[0], 4 * size[1]))
        image = Image.new("RGB", frame)
        image.paste(source.resize(size, Image.Resampling.BILINEAR), corner)
        _, mean, spread = SCALINGS[self.scaling]
        values = (np.asarray(image) - np.array(mean, "float32")) / np.array(spread, "float32")
        if self.bgr:
            values = values[..., ::-1]
        if slot.channels_first:
            values = values.transpose(2, 0, 1)
        return (values[None] if slot.has_batch else values).astype(slot.dtype)

    def in_input(self, numbers: Floats, photo: Size) -> Floats:
        """The model's boxes for a photo of this size, as corners in fractions of the input."""
        extent = self.placing(photo).frame if self.units == "pixels" else (1, 1)
        return to_corners(numbers, self.layout) / np.tile(extent, 2)


def size_named(text: str) -> str:
    """A size as people type it, like `224`, `224 X 224` or `Short:256`, as a convention has it."""
    size = re.sub("[×*,]", "x", "".join(text.casefold().split()))
    return f"{size}x{size}" if size.isdecimal() else size


def _whole(pair: NDArray[Any]) -> Size:
    return int(pair[0]), int(pair[1])
