"""Matches another method's boxes or finished images to photos."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from cropping.common.errors import PhotoError
from cropping.geometry.boxes import Box
from studysite.crops.box_files import UPRIGHT_CORNERS as UPRIGHT_CORNERS
from studysite.crops.box_files import Convention, Row, Statement, read_boxes
from studysite.crops.box_files.ranking import best_rows
from studysite.crops.photo_finder import PhotoFinder
from studysite.crops.sorting import UNTOLD, Claim, by_shape
from studysite.imagesets.models import ImageSet, Member, Photo

_EXAMPLES = 6
_PERSON = {"person", "persons", "people", "human", "pedestrian"}
_PERSON_NUMBERS = ({"0"}, {"1"})  # YOLO's and COCO's


class Example(NamedTuple):
    member: Member
    crop: Box | Photo
    shape: str


@dataclass
class Matches:
    image_sets: Sequence[ImageSet]
    origin: str  # for the model card
    by_shape: dict[str, dict[Member, Box | Photo]] = field(default_factory=dict)  # or `UNTOLD`
    faults: list[str] = field(default_factory=list)

    passed_over: int = 0  # boxes that lost to a better rank or score

    @property
    def crops(self) -> dict[Member, Box | Photo]:
        """One crop of each photo that was matched."""
        return {member: crop for crops in self.by_shape.values() for member, crop in crops.items()}

    def examples(self) -> list[Example]:
        """A few crops to check by eye. Turned photos lead, as a wrong convention shows on them."""
        examples = []
        for shape, crops in self.by_shape.items():
            count = math.ceil(_EXAMPLES / len(self.by_shape))
            turned = [member for member in crops if member.orientation != 1][: math.ceil(count / 2)]
            spread = list(crops)[:: max(1, len(crops) // count)]
            members = list(dict.fromkeys(turned + spread))[:count]
            examples += [Example(member, crops[member], shape) for member in members]
        return examples


def match_boxes(
    content: bytes, given: Convention | Statement, image_sets: Sequence[ImageSet]
) -> Matches:
    """Each photo's box at each shape from a file. Of several with scores, that is the best."""
    rows, convention = read_boxes(content, given)
    finder = PhotoFinder(image_sets, (row.name for row in rows))
    matches = Matches(image_sets, f"Boxes given as {convention}.")
    best = best_rows(rows, lambda row: finder.find(row.name, row.outer_key))
    matches.passed_over = len(rows) - len(best)
    claims = [
        Claim(f"{row.place} ({row.kind})" if row.kind else row.place, member, box, row.aspect)
        for row, member, box in usable_boxes(best, convention, finder, matches.faults)
    ]
    for shape, of_shape in by_shape(claims, matches.faults).items():
        _add_one_each(
            [(claim.place, claim.member, claim.box) for claim in of_shape], shape, matches
        )
    return matches


def match_images(finished: ImageSet, image_sets: Sequence[ImageSet]) -> Matches:
    """Each photo's finished image, by their names."""
    images = list(finished.members.select_related("photo").order_by("name"))
    finder = PhotoFinder(image_sets, (image.name for image in images))
    matches = Matches(image_sets, "Finished images.")
    matches.faults += [
        f"{rejected.name}: {rejected.cause}" for rejected in finished.rejections.all()
    ]
    claims = []
    for image in images:
        try:
            claims.append((image.name, finder.find(image.name), image.photo))
        except PhotoError as error:
            matches.faults.append(f"{image.name}: {error}")
    _add_one_each(claims, UNTOLD, matches)
    return matches


def match_people(
    content: bytes, image_sets: Sequence[ImageSet]
) -> tuple[dict[str, list[list[int]]], list[str]]:
    """People's boxes by their photo's digest, and the rows that can't be used."""
    rows, convention = read_boxes(content, UPRIGHT_CORNERS)
    _keep_people(rows)
    finder = PhotoFinder(image_sets, (row.name for row in rows))
    faults: list[str] = []
    boxes: dict[str, list[list[int]]] = defaultdict(list)
    for _, member, box in usable_boxes(rows, convention, finder, faults):
        if list(box) not in boxes[member.photo.digest]:
            boxes[member.photo.digest].append(list(box))
    return dict(boxes), faults


def _keep_people(rows: Sequence[Row]) -> None:
    """Gives a fault to each row that has labels and is not known to be a person."""
    if {label for row in rows for label in row.labels} in _PERSON_NUMBERS:
        return
    for row in rows:
        if row.labels and _PERSON.isdisjoint(label.casefold() for label in row.labels):
            row.fault = f"it is labelled {' '.join(row.labels)}, not person"
    if not any(label.casefold() in _PERSON for row in rows for label in row.labels):
        for row in rows:
            if row.labels:
                row.fault += "; label people as person, or give only people and no labels"


def usable_boxes(
    rows: Iterable[Row], convention: Convention, finder: PhotoFinder, faults: list[str]
) -> list[tuple[Row, Member, Box]]:
    """The rows that give a box on a photo. The others are added to `faults`."""
    usable = []
    for row in rows:
        try:
            if row.fault:
                raise PhotoError(row.fault)
            member = finder.find(row.name, row.outer_key)
            usable.append((row, member, row.box(convention, member.photo.size, member.orientation)))
        except PhotoError as error:
            faults.append(row.describe_fault(error))
    return usable


def _add_one_each(
    claims: Iterable[tuple[str, Member, Box | Photo]], shape: str, matches: Matches
) -> None:
    """Adds each photo's crop of a shape to the matches, or a fault where it has two."""
    by_photo = defaultdict(list)
    for where, member, crop in claims:
        by_photo[member.photo_id].append((where, member, crop))
    for (where, member, crop), *others in by_photo.values():
        if differing := [place for place, _, other in others if other != crop]:
            fault = f"{where} and {differing[0]}: two crops of {member.name}"
            matches.faults.append(f"{fault} at the shape {shape}" if shape else fault)
        else:
            matches.by_shape.setdefault(shape, {})[member] = crop
