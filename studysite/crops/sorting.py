"""Sorts one file's boxes by shape, as the file names the shapes or else as the boxes show them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from cropping.geometry.boxes import Box, Size
from studysite.crops import shapes
from studysite.imagesets.models import Member
from studysite.stats.tables.table import FREE

UNTOLD = ""  # in place of a shape, where the file leaves it open
_MOST_SHAPES = 20  # a column with more only measures each box


class Claim(NamedTuple):
    """A box that a file gives for a photo."""

    place: str  # like "row 3"
    member: Member
    box: Box
    aspect: str  # as the file has it

    @property
    def size(self) -> Size:
        return self.box.width, self.box.height


def by_shape(claims: Sequence[Claim], faults: list[str]) -> dict[str, list[Claim]]:
    """The claims under `FREE` and ratios, or all under `UNTOLD`.

    A box that lacks the shape that its row names is added to `faults`.
    """
    of_photo = defaultdict(list)
    for claim in claims:
        of_photo[claim.member.photo_id].append(claim)
    photos = list(of_photo.values())
    if named := _named_shapes(claims, photos):
        return _as_named(claims, named, faults)
    return _as_shown(photos) or {UNTOLD: list(claims)}


def by_named_shape(claims: Sequence[Claim], faults: list[str]) -> dict[str, list[Claim]]:
    """Like `by_shape`, where a photo may have many boxes of one shape: only a column tells them."""
    cells = list(dict.fromkeys(claim.aspect for claim in claims))
    if len(cells) <= _MOST_SHAPES:
        named = _shapes_by_cell(cells)
        if any(cell and (shape == FREE or ":" in shape) for cell, shape in named.items()):
            return _as_named(claims, named, faults)
    return {UNTOLD: list(claims)}


def _as_shown(photos: Sequence[Sequence[Claim]]) -> dict[str, list[Claim]]:
    """Where most photos have several boxes, those of the shapes that recur, and the rest as free.

    It gives nothing unless that leaves most photos with one box at each shape.
    """
    several = [photo for photo in photos if len({claim.box for claim in photo}) > 1]
    if len(several) < shapes.MOST * len(photos):
        return {}
    shown = shapes.shapes_of_most([[claim.size for claim in photo] for photo in several])
    groups, clear = defaultdict(list), 0
    for photo in photos:
        shape_of = {
            size: shape
            for shape in shown
            for size in shapes.best_of_shape([claim.size for claim in photo], shape)
        }
        boxes = {claim.box: shape_of.get(claim.size, FREE) for claim in photo}
        if len(set(boxes.values())) == len(boxes):
            clear += 1
        for claim in photo:
            groups[boxes[claim.box]].append(claim)
    return groups if clear >= shapes.MOST * len(photos) else {}


def _named_shapes(claims: Sequence[Claim], photos: Sequence[Sequence[Claim]]) -> dict[str, str]:
    """The shape that each `aspect` cell names. Nothing, if they only describe boxes or photos."""
    cells = list(dict.fromkeys(claim.aspect for claim in claims))
    if not any(cells) or len(cells) > _MOST_SHAPES:
        return {}
    named = _shapes_by_cell(cells)
    if any(len({claim.aspect for claim in photo}) > 1 for photo in photos):
        return named
    are_ratios = all(named.get(cell) == FREE or ":" in named.get(cell, "") for cell in cells)
    return named if are_ratios and all(_fits(c, named[c.aspect]) for c in claims) else {}


def _shapes_by_cell(cells: Sequence[str]) -> dict[str, str]:
    """The shapes that these cells name, with one spelling for each."""
    named: dict[str, str] = {}
    for cell in cells:
        if shape := shapes.shape_named(cell):
            alike = (
                known
                for known in named.values()
                if FREE not in (known, shape) and shapes.are_alike(known, shape)
            )
            named[cell] = next(alike, shape)
    return named


def _as_named(
    claims: Sequence[Claim], named: dict[str, str], faults: list[str]
) -> dict[str, list[Claim]]:
    groups = defaultdict(list)
    for claim in claims:
        where = f"{claim.place}, {claim.member.name}"
        if not (shape := named.get(claim.aspect)):
            faults.append(f"{where}: {claim.aspect!r} is no shape; write it like 16:9, or {FREE}")
        elif _fits(claim, shape):
            groups[shape].append(claim)
        else:
            faults.append(
                f"{where}: its box is {claim.box.width} x {claim.box.height}, not {shape}"
            )
    return groups


def _fits(claim: Claim, shape: str) -> bool:
    return shape == FREE or shapes.is_of_shape(claim.size, shape)
