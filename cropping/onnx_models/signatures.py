"""What a model takes and gives: which input is the photo, and which outputs are the boxes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from cropping.common.errors import InputError
from cropping.geometry.boxes import Floats, Size

MAX_BOXES = 100_000
_FLOATS = {"float": "float32", "float16": "float16", "double": "float64"}
_PIXEL_TYPES = _FLOATS | {"uint8": "uint8"}
_SLOTS_LISTED = 8


class Slot(NamedTuple):
    """An input or an output, as the model declares it. A length that can vary is not a number."""

    name: str
    type: str  # like "tensor(float)"
    shape: Sequence[int | str | None]

    @property
    def element(self) -> str:
        return self.type.removeprefix("tensor(").removesuffix(")")

    def __str__(self) -> str:
        lengths = ", ".join(str(n) if isinstance(n, int) else "?" for n in self.shape)
        return f"{self.name[:60]} ({_FLOATS.get(self.element, self.element)} [{lengths}])"


class Result(NamedTuple):
    """What an output held for one photo."""

    shape: tuple[int, ...]
    values: Floats | None  # flat; None if they are too many, or not numbers

    @property
    def is_list(self) -> bool:
        """Whether it is numbers along at most one axis."""
        return self.values is not None and sum(length != 1 for length in self.shape) <= 1

    def has_rows_of(self, *lengths: int) -> bool:
        """Whether it is rows of one of these lengths, along at most one axis."""
        rows = Result(self.shape[:-1], self.values)
        return rows.is_list and bool(self.shape) and self.shape[-1] in lengths


class PhotoInput(NamedTuple):
    """The array that a model takes a photo as."""

    dtype: str
    has_batch: bool
    channels_first: bool
    width: int | None  # None if it can vary
    height: int | None

    @property
    def size(self) -> Size | None:
        return (self.width, self.height) if self.width and self.height else None


class Outputs(NamedTuple):
    """The names of the outputs that are read. With no `scores`, they may be a fifth column."""

    boxes: str
    scores: str = ""

    @property
    def names(self) -> list[str]:
        return [self.boxes, self.scores] if self.scores else [self.boxes]


class Signature(NamedTuple):
    inputs: list[Slot]
    outputs: list[Slot]

    def photo_input(self) -> PhotoInput:
        """The one input, which has to be one photo in three colours."""
        if len(self.inputs) != 1:
            raise self._refusal("the model must take one photo and nothing else")
        (slot,) = self.inputs
        shape = [n if isinstance(n, int) and n > 0 else None for n in slot.shape]
        if slot.element not in _PIXEL_TYPES:
            raise self._refusal("the model must take its photo as floats or as uint8")
        if len(shape) not in (3, 4) or (shape[-3] == 3) == (shape[-1] == 3):
            raise self._refusal(
                "the model must take a photo in three colours, like [1, 3, H, W] or [1, H, W, 3]"
            )
        if shape[:-3] not in ([], [1], [None]):
            raise self._refusal("the model must take one photo at a time, so export a batch of 1")
        channels_first = shape[-3] == 3
        height, width = shape[-2:] if channels_first else shape[-3:-1]
        return PhotoInput(
            _PIXEL_TYPES[slot.element], len(shape) == 4, channels_first, width, height
        )

    def box_outputs(self, results: Sequence[Result]) -> Outputs:
        """Tells the boxes and their scores by the shapes that all outputs had for a photo.

        Outputs that can be neither, such as a heat map or whole-numbered labels, are passed over.
        """
        named = {slot.name: result for slot, result in zip(self.outputs, results, strict=True)}
        boxes = [name for name, result in named.items() if result.has_rows_of(4, 5)]
        floats = [slot.name for slot in self.outputs if slot.element in _FLOATS]
        pairs = [
            Outputs(box, score)
            for box in boxes
            for score in floats
            if box != score and _are_scores_of(named[score], named[box])
        ]
        if len(pairs) == 1 and set(boxes) & set(floats) <= set(pairs[0]):
            return pairs[0]
        if not pairs and len(boxes) == 1:
            shape = named[boxes[0]].shape
            if shape[-1] == 5 or math.prod(shape) == 4:
                return Outputs(boxes[0])
        seen = [
            slot._replace(shape=result.shape)
            for slot, result in zip(self.outputs, results, strict=True)
        ]
        raise self._replace(outputs=seen)._refusal(
            "it is not clear which box the model means; it must give one box [4], boxes [N, 4]"
            f" with scores [N], or boxes with a score each [N, 5], for N up to {MAX_BOXES:,}"
        )

    def _refusal(self, cause: str) -> InputError:
        inputs, outputs = (
            ", ".join(map(str, slots[:_SLOTS_LISTED])) or "none"
            for slots in (self.inputs, self.outputs)
        )
        return InputError(f"{cause}. Its inputs: {inputs}. Its outputs: {outputs}.")


def _are_scores_of(scores: Result, boxes: Result) -> bool:
    is_one_each = math.prod(boxes.shape) == 4 * math.prod(scores.shape)
    return scores.is_list and boxes.has_rows_of(4) and is_one_each
