"""What a box's four numbers mean, and where that puts it on the upright photo."""

import re
from dataclasses import dataclass, replace

import numpy as np

from cropping.common.errors import InputError, PhotoError
from cropping.geometry.boxes import MAX_OVERRUN, Box, Floats, Size, whole_pixels
from cropping.geometry.layouts import to_corners
from cropping.images.exif import QUARTER_TURNS

LAYOUTS = ("x1,y1,x2,y2", "x,y,w,h", "y1,x1,y2,x2", "y,x,h,w")
SIZES = re.compile(r"original|(long:|short:|[1-9]\d*x)[1-9]\d*")
_FAR = 1e9  # outside any photo, and far from overflowing
_UNTURNED = (False, False, False)
# For each EXIF orientation: whether x and y swap, and then whether each is mirrored.
_TURNS = {
    2: (False, True, False),
    3: (False, True, True),
    4: (False, False, True),
    5: (True, False, False),
    6: (True, True, False),
    7: (True, True, True),
    8: (True, False, True),
}


@dataclass(frozen=True)
class Convention:
    """How a file writes its boxes, as the user or the file states it."""

    layout: str
    units: str
    frame: str
    size: str  # "original", "long:N", "short:N" or "WxH"

    def __post_init__(self) -> None:
        if not SIZES.fullmatch(self.size):
            raise InputError("write the size as original, long:1024, short:256 or 224x224")

    def __str__(self) -> str:
        size = "" if self.size == "original" else f", scaled to {self.size}"
        return f"{self.layout} in {self.units} of the {self.frame} photo{size}"

    @property
    def columns(self) -> list[str]:
        return self.layout.replace("1", "").split(",")

    def box(self, values: Floats, size: Size, orientation: int) -> Box:
        """The box in pixels of the upright photo. A slight overrun is clipped."""
        if self.units == "pixels" and values.max() <= 1:
            raise PhotoError("the box is empty, or is in fractions")
        corners, slack = self._upright(values.clip(-_FAR, _FAR), size, orientation)
        written = ",".join(f"{edge:.0f}" for edge in corners.ravel())
        if (corners[0] < -slack).any() or (corners[1] > size + slack).any():
            raise PhotoError(f"the box overruns the photo ({written} on {size[0]} x {size[1]})")
        if (np.diff(corners.clip(0, size), axis=0) < 1).any():
            raise PhotoError(f"the box is empty (its corners are {written})")
        return whole_pixels(corners.ravel(), size)

    def seen_at(self, seen: Size, size: Size, orientation: int) -> "Convention":
        """This convention at the size that a file states for a photo, which must fit its shape."""
        stated = f"{seen[0]}x{seen[1]}"
        is_turned = orientation in QUARTER_TURNS
        framed = size[::-1] if is_turned and self.frame == "stored" else size
        if self.size == stated or _has_shape(seen, framed):
            return replace(self, size=stated)
        if self.units == "fractions":
            advice = "the box was drawn on another version of it"
        elif is_turned and _has_shape(seen, framed[::-1]):
            advice = f"choose the frame {'upright' if self.frame == 'stored' else 'stored'}"
        else:
            advice = f"if the photo was stretched to that, choose the size {stated}"
        raise PhotoError(
            f"the file says that it is {seen[0]} x {seen[1]}, but the {self.frame} photo is"
            f" {framed[0]} x {framed[1]}; {advice}"
        )

    def beside(self, stated: Size, size: Size, orientation: int) -> "Convention":
        """Like `seen_at`, for a size in a table, which may be the original's and not that seen."""
        seen = self.seen_at(stated, size, orientation)
        if sorted(stated) == sorted(size):
            return self
        framed = size if _has_shape(stated, size) else size[::-1]
        if self.size != "original" and np.abs(self._extent(framed) - stated).max() > 1:
            raise PhotoError(
                f"the file says that it is {stated[0]} x {stated[1]}, which is not the size"
                f" {self.size}; choose the size original, or remove the width and height"
            )
        return seen

    def has_size(self, values: Floats, size: Size) -> bool:
        """Whether a box has this width and height, give or take rounding."""
        sides = values[2:] if "w" in self.columns else values[2:] - values[:2]
        return bool(np.abs(sides - (size[::-1] if self.layout[0] == "y" else size)).max() < 2)

    def _upright(self, values: Floats, size: Size, orientation: int) -> tuple[Floats, Floats]:
        """Two corners in pixels of the upright photo, and how far each axis may overrun."""
        swaps, *mirrors = _TURNS.get(orientation if self.frame == "stored" else 1, _UNTURNED)
        extent = self._extent(size[::-1] if swaps else size)
        corners = to_corners(values, self.layout).reshape(2, 2) / extent
        if swaps:
            corners, extent = corners[:, ::-1], extent[::-1]
        corners = np.where(mirrors, 1 - corners[::-1], corners) * size
        # Fractions are often rounded to three places.
        slack = (
            np.divide(size, 1000) if self.units == "fractions" else MAX_OVERRUN * (size / extent)
        )
        return corners.round(6), np.maximum(slack, MAX_OVERRUN).round(6)

    def _extent(self, size: Size) -> Floats:
        """The numbers that the photo's whole width and height have in this convention."""
        if self.units == "fractions":
            return np.ones(2)
        side, _, length = self.size.rpartition(":")
        if side:
            return np.multiply(size, int(length) / (max if side == "long" else min)(size))
        return np.array(size if length == "original" else length.split("x"), dtype=float)


UPRIGHT_CORNERS = Convention("x1,y1,x2,y2", "pixels", "upright", "original")


def _has_shape(seen: Size, size: Size) -> bool:
    """Whether scaling `size` gives `seen`, give or take rounding."""
    scale = max(seen) / max(size)
    return all(abs(side * scale - scaled) <= 1 for side, scaled in zip(size, seen, strict=True))
