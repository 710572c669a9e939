"""Matches another method's boxes or finished images to photos."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from cropping.boxes import Box, Floats, whole_pixels
from cropping.errors import PhotoError
from cropping.sources import NameIndex, clean_name, without_suffix
from studysite.crops.box_files import Convention, read_boxes
from studysite.imagesets.models import ImageSet, Member, Photo

UPRIGHT_CORNERS = Convention("x1,y1,x2,y2", "pixels", "upright", "original")
_EXAMPLES = 6


@dataclass
class Matches:
    image_sets: Sequence[ImageSet]
    origin: str  # for the model card
    crops: dict[Member, Box | Photo] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)

    def examples(self) -> list[tuple[Member, Box | Photo]]:
        """A wrong convention shows first on photos that are stored turned."""
        turned = [member for member in self.crops if member.orientation != 1][: _EXAMPLES // 2]
        spread = list(self.crops)[:: max(1, len(self.crops) // _EXAMPLES)]
        return [(one, self.crops[one]) for one in list(dict.fromkeys(turned + spread))[:_EXAMPLES]]


class PhotoFinder:
    def __init__(self, image_sets: Sequence[ImageSet]) -> None:
        members = Member.objects.filter(image_set__in=image_sets).select_related("photo")
        names = {image_set.pk: image_set.name for image_set in image_sets}
        self.members = {
            f"{names[one.image_set_id]}/{one.name}": one for one in members.order_by("pk")
        }
        self._index = NameIndex(self.members, "the chosen sets")
        self._own_names = {without_suffix(one.name).casefold() for one in self.members.values()}

    def find(self, name: str) -> Member:
        """A method may have written its own folders before the name, and its own suffix after."""
        parts = clean_name(name).split("/")
        for start in range(len(parts)):
            ending = "/".join(parts[start:])
            is_whole = not start or any(
                without_suffix("/".join(parts[at:])).casefold() in self._own_names
                for at in (start, start + 1)
            )
            for spelling in (ending, without_suffix(ending)) if is_whole else ():
                if spelling in self._index:
                    return self._index.find(spelling)
        return self._index.find(name)


def match_boxes(content: bytes, convention: Convention, image_sets: Sequence[ImageSet]) -> Matches:
    finder, matches = PhotoFinder(image_sets), Matches(image_sets, f"Boxes given as {convention}.")
    found = _boxes(content, convention, finder, matches.faults)
    return _one_each(found, finder, matches)


def match_images(finished: ImageSet, image_sets: Sequence[ImageSet]) -> Matches:
    finder, matches = PhotoFinder(image_sets), Matches(image_sets, "Finished images.")
    matches.faults += [f"{one.name}: {one.cause}" for one in finished.rejections.all()]
    found = []
    for image in finished.members.select_related("photo").order_by("name"):
        try:
            found.append((image.name, finder.find(image.name), image.photo))
        except PhotoError as error:
            matches.faults.append(f"{image.name}: {error}")
    return _one_each(found, finder, matches)


def match_people(
    content: bytes, image_sets: Sequence[ImageSet]
) -> tuple[dict[str, list[list[int]]], list[str]]:
    """People's boxes by their photo's digest, and the rows that can't be used."""
    faults: list[str] = []
    boxes = defaultdict(list)
    for _, member, box in _boxes(content, UPRIGHT_CORNERS, PhotoFinder(image_sets), faults):
        boxes[member.photo.digest].append(list(box))
    return dict(boxes), faults


def _boxes(
    content: bytes, convention: Convention, finder: PhotoFinder, faults: list[str]
) -> list[tuple[str, Member, Box]]:
    found = []
    for row, name, values in read_boxes(content, convention):
        try:
            member = finder.find(name)
            found.append((f"row {row}", member, _box(values, member, convention)))
        except PhotoError as error:
            faults.append(f"row {row}, {name}: {error}")
    return found


def _box(values: Floats | None, member: Member, convention: Convention) -> Box:
    size = member.photo.size
    if values is None:
        raise PhotoError("the box is empty")
    if convention.units == "pixels" and values.max() <= 1:
        raise PhotoError("the box is empty, or is in fractions")
    corners, slack = convention.upright(values, size, member.orientation)
    written = ",".join(f"{edge:.0f}" for edge in corners)
    if (corners[2:] - corners[:2] < 1).any():
        raise PhotoError(f"the box is empty (its corners are {written})")
    if (corners[:2] < -slack).any() or (corners[2:] > np.add(size, slack)).any():
        raise PhotoError(f"the box overruns the photo ({written} on {size[0]} x {size[1]})")
    return whole_pixels(corners, size)


def _one_each(
    found: Iterable[tuple[str, Member, Box | Photo]], finder: PhotoFinder, matches: Matches
) -> Matches:
    by_photo = defaultdict(list)
    for where, member, crop in found:
        by_photo[member.photo_id].append((where, member, crop))
    for (where, member, crop), *others in by_photo.values():
        if differing := [place for place, _, other in others if other != crop]:
            matches.faults.append(f"{where} and {differing[0]}: two crops of {member.name}")
        else:
            matches.crops[member] = crop
    matched = {member.photo_id for member in matches.crops}
    matches.missing = [name for name, one in finder.members.items() if one.photo_id not in matched]
    return matches
