"""What giving a set some reference crops would add and replace."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from studysite.crops.shapes import are_alike, stored_shape
from studysite.imagesets.models import Reference, ReferenceSource


@dataclass
class Plan:
    source: ReferenceSource  # not yet saved
    new: list[Reference]
    replaced: list[Reference]


def plan_references(source: ReferenceSource, references: Iterable[Reference]) -> Plan:
    """New references replace only those of the same photo and shape."""
    stored = Reference.objects.filter(image_set=source.image_set_id)
    new = one_a_shape(source.image_set_id, references)
    replaced = [old for old in stored.order_by("pk") if (old.photo_id, old.aspect) in new]
    return Plan(source, list(new.values()), replaced)


def one_a_shape(
    image_set: int, references: Iterable[Reference]
) -> dict[tuple[int, str], Reference]:
    """The references by photo and shape. A shape is spelt as the set has it: 16:9, or 1.78."""
    stored = Reference.objects.filter(image_set=image_set).order_by("aspect")
    shapes = list(stored.values_list("aspect", flat=True).distinct())

    @cache
    def spelling(aspect: str) -> str:
        shapes.append(stored_shape(aspect))
        return next(shape for shape in shapes if are_alike(shape, shapes[-1]))

    merged: dict[tuple[int, str], Reference] = {}
    for reference in references:
        reference.aspect = spelling(reference.aspect)
        first = merged.setdefault((reference.photo_id, reference.aspect), reference)
        if first is not reference:
            first.boxes += reference.boxes
            first.drawn_in += reference.drawn_in
    return merged
