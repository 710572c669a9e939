"""Matches another method's boxes or finished images to photos."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from cropping.boxes import Box
from cropping.errors import PhotoError
from studysite.crops.box_files import Convention, Row, read_boxes
from studysite.crops.photo_finder import PhotoFinder
from studysite.imagesets.models import ImageSet, Member, Photo

UPRIGHT_CORNERS = Convention("x1,y1,x2,y2", "pixels", "upright", "original")
_EXAMPLES = 6
_PERSON = "person"


@dataclass
class Matches:
    image_sets: Sequence[ImageSet]
    origin: str  # for the model card
    crops: dict[Member, Box | Photo] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)

    def examples(self) -> list[tuple[Member, Box | Photo]]:
        """A wrong convention shows first on photos that are stored turned."""
        turned = [member for member in self.crops if member.orientation != 1][: _EXAMPLES // 2]
        spread = list(self.crops)[:: max(1, len(self.crops) // _EXAMPLES)]
        return [(one, self.crops[one]) for one in list(dict.fromkeys(turned + spread))[:_EXAMPLES]]


def match_boxes(content: bytes, convention: Convention, image_sets: Sequence[ImageSet]) -> Matches:
    """Each photo's box from a file. Of several with scores, that is the best."""
    rows, convention = read_boxes(content, convention)
    finder = PhotoFinder(image_sets, (row.name for row in rows))
    matches = Matches(image_sets, f"Boxes given as {convention}.")
    found = [
        (f"{row.place} ({row.kind})" if row.kind else row.place, member, box)
        for row, member, box in _boxes(_best(rows, finder), convention, finder, matches.faults)
    ]
    return _one_each(found, matches)


def match_images(finished: ImageSet, image_sets: Sequence[ImageSet]) -> Matches:
    """Each photo's finished image, by their names."""
    images = list(finished.members.select_related("photo").order_by("name"))
    finder = PhotoFinder(image_sets, (image.name for image in images))
    matches = Matches(image_sets, "Finished images.")
    matches.faults += [f"{one.name}: {one.cause}" for one in finished.rejections.all()]
    found = []
    for image in images:
        try:
            found.append((image.name, finder.find(image.name), image.photo))
        except PhotoError as error:
            matches.faults.append(f"{image.name}: {error}")
    return _one_each(found, matches)


def match_people(
    content: bytes, image_sets: Sequence[ImageSet]
) -> tuple[dict[str, list[list[int]]], list[str]]:
    """People's boxes by their photo's digest, and the rows that can't be used."""
    rows, convention = read_boxes(content, UPRIGHT_CORNERS)
    if any(row.kind.casefold() == _PERSON for row in rows):
        for row in rows:
            if row.kind.casefold() not in ("", _PERSON):
                row.fault = f"it is labelled {row.kind}, not {_PERSON}"
    finder = PhotoFinder(image_sets, (row.name for row in rows))
    faults: list[str] = []
    boxes: dict[str, list[list[int]]] = defaultdict(list)
    for _, member, box in _boxes(rows, convention, finder, faults):
        if list(box) not in boxes[member.photo.digest]:
            boxes[member.photo.digest].append(list(box))
    return dict(boxes), faults


def _best(rows: Sequence[Row], finder: PhotoFinder) -> list[Row]:
    """The rows that no other of their photo and kind outscores, even one that can't be used."""
    scored = defaultdict(list)
    for at, row in enumerate(rows):
        if row.score is not None:
            with suppress(PhotoError):
                scored[finder.find(row.name), row.kind].append(((row.score, -row.order), at))
    beaten: set[int] = set()
    for rivals in scored.values():
        best, _ = max(rivals)
        beaten.update(at for score, at in rivals if score < best)
    return [row for at, row in enumerate(rows) if at not in beaten]


def _boxes(
    rows: Iterable[Row], convention: Convention, finder: PhotoFinder, faults: list[str]
) -> list[tuple[Row, Member, Box]]:
    """The rows that give a box on a photo. The others are added to `faults`."""
    found = []
    for row in rows:
        try:
            if row.fault:
                raise PhotoError(row.fault)
            member = finder.find(row.name)
            found.append((row, member, _box(row, member, convention)))
        except PhotoError as error:
            faults.append(
                f"{row.place}, {row.name}: {error}" if row.name else f"{row.place}: {error}"
            )
    return found


def _box(row: Row, member: Member, convention: Convention) -> Box:
    if row.seen_size:
        convention = convention.seen_at(row.seen_size, member.photo.size, member.orientation)
    return convention.box(row.values, member.photo.size, member.orientation)


def _one_each(found: Iterable[tuple[str, Member, Box | Photo]], matches: Matches) -> Matches:
    by_photo = defaultdict(list)
    for where, member, crop in found:
        by_photo[member.photo_id].append((where, member, crop))
    for (where, member, crop), *others in by_photo.values():
        if differing := [place for place, _, other in others if other != crop]:
            matches.faults.append(f"{where} and {differing[0]}: two crops of {member.name}")
        else:
            matches.crops[member] = crop
    return matches
