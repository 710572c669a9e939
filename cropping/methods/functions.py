"""Makes a method of a plain function from a photo to a box."""

import inspect
from collections.abc import Callable, Sequence
from functools import update_wrapper
from typing import Any, overload

import numpy as np

from cropping.common.errors import InputError, PhotoError
from cropping.common.halving import is_out_of_memory
from cropping.geometry.boxes import MAX_OVERRUN, Floats, Size, as_boxes, sides
from cropping.geometry.layouts import CORNERS, SHORT_NAMES, layout_named, to_corners
from cropping.images.photos import Photo
from cropping.methods import registry
from cropping.methods.base import Crop, OneBox
from cropping.weights.cards import Card

Function = Callable[..., Any]

PIXELS, FRACTIONS = "pixels", "fractions"
_LARGEST_FRACTION = 2  # a head without a sigmoid can go past 1
# The parts of a photo's sides that are suspect as the reach of one box, and of several in a row.
_CORNER_OF_ONE, _CORNER_OF_SEVERAL = 1 / 8, 0.45
_IN_A_CORNER = (
    "as if in pixels of a smaller copy; divide by that copy's size and add"
    f' units="{FRACTIONS}", or add units="{PIXELS}" if that is really the crop'
)


class FunctionMethod(OneBox):
    """A method that asks a function for each photo's box. Calling it calls the function."""

    def __init__(
        self, function: Function, name: str, card: Card, layout: str, units: str, revision: int
    ) -> None:
        update_wrapper(self, function, updated=())
        self.function, self.name, self.card = function, name, card
        self.layout, self.units, self.revision = layout, units, revision
        self._takes_aspect = _takes_aspect(function)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    def identity(self) -> tuple[object, ...]:
        return (*super().identity(), self.layout, self.units or PIXELS)

    def propose(self, photo: Photo, aspect: float | None) -> Floats:
        """The function's box in pixels.

        If it finds none, that photo fails alone. An impossible box is an `InputError`, because
        it puts the plausible boxes of other photos in doubt too.
        """
        image = photo.pixels().copy()
        try:
            box = self(image, aspect=aspect) if self._takes_aspect else self(image)
        except Exception as error:
            if is_out_of_memory(error):
                raise
            raise PhotoError(f"{self.name} raised {type(error).__name__}: {error}") from error
        if box is None:
            raise PhotoError(f"{self.name} returned no box")
        try:
            if image.size != photo.size and self.units != FRACTIONS:
                raise InputError("resized the image in place; resize a copy, as `resize` does")
            return self._in_pixels(_four_numbers(box), photo.size)
        except InputError as error:
            width, height = photo.size
            where = f"{photo.path or 'the photo'} ({width} x {height})"
            raise InputError(f"for {where}, {self.name} {error}") from None

    def check_together(self, boxes: Sequence[Floats], sizes: Sequence[Size]) -> None:
        """Refuses different boxes of several photos that all keep to the top left corner."""
        reach = as_boxes(boxes)[:, 2:] / sizes
        differ = len(np.unique(boxes, axis=0)) == len(boxes)
        if not self.units and differ and reach.max() < _CORNER_OF_SEVERAL:
            raise InputError(f"{self.name}'s boxes all lie in the top left corner, {_IN_A_CORNER}")

    def _in_pixels(self, values: Floats, size: Size) -> Floats:
        """The corners that the values stand for. Raises `InputError` if they can't be a crop."""
        extent = np.array([*size, *size])
        in_fractions = self.units == FRACTIONS
        corners = to_corners(values, self.layout) * (extent if in_fractions else 1)
        # Fractions are often rounded to three places.
        slack = np.maximum(extent / 1000 if in_fractions else 0, MAX_OVERRUN)
        clipped = corners.clip(0, extent)
        if not in_fractions and values.any() and np.abs(values).max() <= _LARGEST_FRACTION:
            fault = f'looks like fractions; add units="{FRACTIONS}"'
        elif in_fractions and values.max() > _LARGEST_FRACTION:
            fault = f'is not in fractions from 0 to 1; for pixels, write units="{PIXELS}"'
        elif (sides(corners) >= 1).all() and (np.abs(corners - clipped) > slack).any():
            fault = f"overruns the photo as {self.layout}; check `layout`, or clip the box"
        elif (sides(clipped) < 1).any():
            fault = f"is empty as {self.layout}; if its numbers are others, give `layout`"
        elif not self.units and (corners[2:] / size).max() <= _CORNER_OF_ONE:
            fault = f"lies in the top left corner, {_IN_A_CORNER}"
        else:
            return clipped
        written = ", ".join(f"{value:.5g}" for value in values)
        raise InputError(f"returned ({written}), which {fault}")


@overload
def method(name: Function, /) -> FunctionMethod: ...
@overload
def method(
    name: str = "",
    *,
    title: str = "",
    description: str = "",
    layout: str = CORNERS,
    units: str = "",
    revision: int = 1,
) -> Callable[[Function], FunctionMethod]: ...
def method(
    name: str | Function = "",
    *,
    title: str = "",
    description: str = "",
    layout: str = CORNERS,
    units: str = "",
    revision: int = 1,
) -> FunctionMethod | Callable[[Function], FunctionMethod]:
    """Makes a method of a function that takes an upright sRGB Pillow image and returns a box.

    The box is in pixels unless `units` is "fractions". A function with a parameter `aspect` is
    given the wanted width over height, or None for a free shape. Defining a name again replaces it.
    """
    if not (known_layout := layout_named(layout)):
        raise InputError(f"{layout!r} is not a layout; choose {' or '.join(SHORT_NAMES)}")
    if units not in ("", PIXELS, FRACTIONS):
        raise InputError(f"the units are {PIXELS!r} or {FRACTIONS!r}, and not {units!r}")

    def decorate(function: Function) -> FunctionMethod:
        given = name if isinstance(name, str) else ""
        label = given or getattr(function, "__name__", type(function).__name__)
        card = _card(function, title or label, description)
        made = FunctionMethod(function, label.casefold(), card, known_layout, units, revision)
        registry.register_function(made)
        return made

    return decorate if isinstance(name, str) else decorate(name)


def _takes_aspect(function: Function) -> bool:
    return "aspect" in inspect.signature(function).parameters


def _card(function: Function, title: str, description: str) -> Card:
    docstring = inspect.getdoc(function) if inspect.isfunction(function) else ""
    shapes = (
        "It is told the shape that is wanted."
        if _takes_aspect(function)
        else "For a fixed shape, its box is reshaped about its centre, at the same area."
    )
    text = description or docstring or "A Python function from a photo to a box."
    return Card(title, f"{text}\n\n{shapes}", training="" if description else "Not stated.")


def _four_numbers(box: object) -> Floats:
    """The numbers of one box, whatever holds them."""
    try:
        values = as_boxes(_as_lists(box.box if isinstance(box, Crop) else box))
    except (TypeError, ValueError):
        raise InputError(f"returned a {type(box).__name__} that is not four numbers") from None
    if values.squeeze().shape != (4,):
        raise InputError(f"returned numbers of the shape {values.shape}, and a box has four")
    if not np.isfinite(values).all():
        raise InputError(f"returned {values.ravel().tolist()}, which are not all finite")
    return values.squeeze()


def _as_lists(value: Any) -> Any:
    # Unlike NumPy, `tolist` reads a tensor of any type, on any device, and with a gradient.
    if hasattr(value, "tolist"):
        return value.tolist()
    return [_as_lists(item) for item in value] if isinstance(value, list | tuple) else value
