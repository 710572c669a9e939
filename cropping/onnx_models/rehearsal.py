"""Tries a model and its stated convention on a few photos, before it becomes a method."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cropping.common.errors import InputError, PhotoError
from cropping.geometry.boxes import Box, Size, sides, whole_pixels
from cropping.geometry.layouts import SHORT_NAMES
from cropping.images.photos import Photo
from cropping.onnx_models.conventions import ModelConvention
from cropping.onnx_models.process import ModelProcess
from cropping.onnx_models.proposals import Proposals
from cropping.onnx_models.signatures import Outputs, Result

MAX_BYTES = 500_000_000
# As fractions of the input. A regression often overshoots a little, and that is clipped.
_MOST_OVERRUN, _LEAST_SIDE = 0.1, 0.02
_LARGEST_FRACTION = 2

_Answer = tuple[Proposals, Size]  # the model's own numbers for a photo of that size


@dataclass
class Rehearsal:
    """What a model was found to be, and its box for each photo or why it has none."""

    path: Path
    convention: ModelConvention
    outputs: Outputs
    gives_several: bool
    boxes: list[Box | PhotoError]


def check_size(size: int) -> None:
    """Refuses a model by its file's size, which callers can ask before they read it."""
    if size > MAX_BYTES:
        raise InputError(
            f"that file has {size / 1e6:,.0f} MB, and a model can be up to {MAX_BYTES // 10**6} MB"
        )


def rehearse(
    path: Path, stated: ModelConvention, photos: Sequence[Photo], niceness: int = 0
) -> Rehearsal:
    """Runs an ONNX file on the photos. It is refused unless at least half get a possible box."""
    check_size(path.stat().st_size)
    process = ModelProcess(path, niceness=niceness)
    try:
        signature = process.signature()
        slot, names = signature.photo_input(), [output.name for output in signature.outputs]
        convention = stated.for_input(slot)
        first = convention.array(photos[0], slot)
        results = process.run(first, names)
        outputs = signature.box_outputs(results)
        _check_repeats(
            [results[names.index(name)] for name in outputs.names],
            process.run(first, outputs.names),
        )
        proposed: list[Proposals | PhotoError] = []
        for photo in photos:
            try:
                array = convention.array(photo, slot)
                proposed.append(Proposals.read(process.run(array, outputs.names)))
            except PhotoError as error:
                proposed.append(error)
    finally:
        process.stop()
    pairs = list(zip(proposed, (photo.size for photo in photos), strict=True))
    answers = [(own, size) for own, size in pairs if isinstance(own, Proposals)]
    _check_possible(answers, convention)
    boxes = [_box(own, convention, size) for own, size in pairs]
    failures = [box for box in boxes if isinstance(box, PhotoError)]
    if 2 * len(failures) > len(photos):
        raise InputError(f"most photos got no box, because {failures[0]}")
    gives_several = any(len(own.boxes) > 1 for own, _ in answers)
    return Rehearsal(path, convention, outputs, gives_several, boxes)


def _check_repeats(first: Sequence[Result], second: Sequence[Result]) -> None:
    for one, other in zip(first, second, strict=True):
        assert one.values is not None
        if (
            other.values is None
            or one.shape != other.shape
            or not np.allclose(one.values, other.values, atol=1e-4, equal_nan=True)
        ):
            raise InputError(
                "the model gave two answers for one photo, so its crops could not be repeated;"
                " call `model.eval()` before you export it"
            )


def _box(own: Proposals | PhotoError, convention: ModelConvention, size: Size) -> Box | PhotoError:
    if isinstance(own, PhotoError):
        return own
    try:
        return whole_pixels(own.on_photo(convention, size).boxes[0], size)
    except PhotoError as error:
        return error


def _check_possible(answers: Sequence[_Answer], convention: ModelConvention) -> None:
    """Refuses a convention by which most boxes are impossible, and names the likely cause."""
    impossible = _impossible(answers, convention)
    if 2 * len(impossible) <= len(answers):
        return
    largest = np.median([np.abs(own.boxes[0]).max() for own, _ in answers])
    units = "pixels" if largest > _LARGEST_FRACTION else "fractions"
    layouts = [
        layout
        for layout in SHORT_NAMES
        if 2 * len(_impossible(answers, replace(convention, layout=layout, units=units)))
        <= len(answers)
    ]
    if convention.layout in layouts:
        advice = f"They look like {units}"
    elif layouts:
        advice = f"They would fit {' or '.join(layouts)} in {units}"
    else:
        advice = (
            "No layout fits them: check the size and the scaling, and that the export includes the"
            " model's last steps, such as a sigmoid or the decoding of anchors"
        )
    raise InputError(
        f"as {convention.layout} in {convention.units}, the boxes of {len(impossible)} of"
        f" {len(answers)} photos are empty or reach far outside, such as"
        f" ({impossible[0].best_in_words}). {advice}."
    )


def _impossible(answers: Sequence[_Answer], convention: ModelConvention) -> list[Proposals]:
    """The answers whose best box can't be a crop."""
    found = []
    for own, size in answers:
        corners = convention.in_input(own.boxes[0], size)
        inside = corners.clip(0, 1)
        if np.abs(corners - inside).max() > _MOST_OVERRUN or sides(inside).min() < _LEAST_SIDE:
            found.append(own)
    return found
