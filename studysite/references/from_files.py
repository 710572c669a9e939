"""References from a file of boxes, in which several rows for a photo are several people's crops."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cropping.common.errors import InputError
from studysite.crops import shapes
from studysite.crops.box_files import Convention, Statement, read_boxes
from studysite.crops.matching import Matches, usable_boxes
from studysite.crops.photo_finder import PhotoFinder
from studysite.crops.reference_plans import Plan, plan_references
from studysite.crops.sorting import UNTOLD, Claim, by_named_shape
from studysite.imagesets.models import Reference, ReferenceSource
from studysite.references import changes
from studysite.stats.tables.table import FREE
from studysite.stats.wording import counted, listed

MAX_WORDS, MOST_OF_A_PHOTO = 200, 1000


@dataclass
class FileImport:
    plan: Plan
    matches: Matches  # the faults, and a box of each photo and shape to preview
    seeming_shape: str  # that all the boxes have, though they are taken as free

    def gains(self) -> Iterator[str]:
        yield from changes.gains(self.plan)
        if self.seeming_shape:
            yield (
                f"All the boxes are {self.seeming_shape}. If people had to keep to that, give it as"
                " their shape: only studies of the same shape use them."
            )


def source_words(words: str, file_name: str) -> str:
    """Who made a file's crops, as the user says or else by its name."""
    if len(words) > MAX_WORDS:
        raise InputError(f"the source can be up to {MAX_WORDS} characters")
    words = " ".join((words.strip() or f"The file {file_name}").split()).rstrip(".")
    return "".join(filter(str.isprintable, words))


def plan_file(
    content: bytes, given: Convention | Statement, source: ReferenceSource, aspect: str = ""
) -> FileImport:
    """Reads a file for the source's set. Its shape is `aspect`, or as its rows say, or free."""
    rows, convention = read_boxes(content, given)
    finder = PhotoFinder([source.image_set], (row.name for row in rows))
    matches = Matches([source.image_set], f"Boxes given as {convention}.")
    claims = [
        Claim(row.place, member, box, row.aspect)
        for row, member, box in usable_boxes(rows, convention, finder, matches.faults)
    ]
    by_shape = _by_shape(claims, aspect, matches.faults)
    references = []
    for shape, of_shape in by_shape.items():
        boxes = defaultdict(list)
        for claim in of_shape:
            boxes[claim.member].append(list(claim.box))
            matches.by_shape.setdefault(shape, {}).setdefault(claim.member, claim.box)
        for member, of_photo in boxes.items():
            if len(of_photo) > MOST_OF_A_PHOTO:
                raise InputError(
                    f"{member.name} has {len(of_photo):,} boxes, and a photo can have up to"
                    f" {MOST_OF_A_PHOTO:,} reference crops at one shape"
                )
            references.append(Reference(photo=member.photo, aspect=shape, boxes=of_photo))
    untold = by_shape.get(UNTOLD, [])
    sizes = [claim.size for claim in untold], [claim.member.photo.size for claim in untold]
    return FileImport(plan_references(source, references), matches, shapes.shape_of(*sizes))


def _by_shape(claims: Sequence[Claim], aspect: str, faults: list[str]) -> dict[str, list[Claim]]:
    by_shape = by_named_shape(claims, faults)
    if not aspect.strip():
        return by_shape
    shape = shapes.stored_shape(aspect)
    named = [each for each in by_shape if each != UNTOLD]
    if not all(shapes.are_alike(shapes.stored_shape(each), shape) for each in named):
        raise InputError(
            f"the file has boxes at {listed(named)}, so they can't all be {aspect}; give no shape,"
            " and each keeps its own"
        )
    usable = [claim for of_shape in by_shape.values() for claim in of_shape]
    if others := [claim for claim in usable if not shapes.is_of_shape(claim.size, shape)]:
        first = others[0]
        raise InputError(
            f"{counted(len(others), 'crop')} would not be {shape}, such as that in {first.place},"
            f" which is {first.box.width} x {first.box.height}"
        )
    return {shape or FREE: usable}
