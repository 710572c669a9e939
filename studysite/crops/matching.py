"""Matches another method's boxes or finished images to photos."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from cropping.common.errors import PhotoError
from cropping.geometry.boxes import Box
from studysite.crops.box_files import Convention, Row, read_boxes
from studysite.crops.photo_finder import PhotoFinder
from studysite.imagesets.models import ImageSet, Member, Photo

UPRIGHT_CORNERS = Convention("x1,y1,x2,y2", "pixels", "upright", "original")
_EXAMPLES = 6
_PERSON = {"person", "persons", "people", "human", "pedestrian"}
_PERSON_NUMBERS = ({"0"}, {"1"})  # YOLO's and COCO's


@dataclass
class Matches:
    image_sets: Sequence[ImageSet]
    origin: str  # for the model card
    crops: dict[Member, Box | Photo] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)

    def examples(self) -> list[tuple[Member, Box | Photo]]:
        """A few crops to check by eye. Turned photos lead, as a wrong convention shows on them."""
        turned = [member for member in self.crops if member.orientation != 1][: _EXAMPLES // 2]
        spread = list(self.crops)[:: max(1, len(self.crops) // _EXAMPLES)]
        members = list(dict.fromkeys(turned + spread))[:_EXAMPLES]
        return [(member, self.crops[member]) for member in members]


def match_boxes(content: bytes, convention: Convention, image_sets: Sequence[ImageSet]) -> Matches:
    """Each photo's box from a file. Of several with scores, that is the best."""
    rows, convention = read_boxes(content, convention)
    finder = PhotoFinder(image_sets, (row.name for row in rows))
    matches = Matches(image_sets, f"Boxes given as {convention}.")
    claims = [
        (f"{row.place} ({row.kind})" if row.kind else row.place, member, box)
        for row, member, box in _boxes(_best(rows, finder), convention, finder, matches.faults)
    ]
    return _one_each(claims, matches)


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
    return _one_each(claims, matches)


def match_people(
    content: bytes, image_sets: Sequence[ImageSet]
) -> tuple[dict[str, list[list[int]]], list[str]]:
    """People's boxes by their photo's digest, and the rows that can't be used."""
    rows, convention = read_boxes(content, UPRIGHT_CORNERS)
    _keep_people(rows)
    finder = PhotoFinder(image_sets, (row.name for row in rows))
    faults: list[str] = []
    boxes: dict[str, list[list[int]]] = defaultdict(list)
    for _, member, box in _boxes(rows, convention, finder, faults):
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


def _best(rows: Sequence[Row], finder: PhotoFinder) -> list[Row]:
    """The rows that no other of their photo and kind beats, even one that can't be used."""
    rivals = defaultdict(list)
    for row in rows:
        if row.score is not None or row.rank is not None:
            with suppress(PhotoError):
                rivals[finder.find(row.name, row.outer_key), row.kind].append(row)
    beaten = {id(row) for group in rivals.values() for row in _beaten(group)}
    return [row for row in rows if id(row) not in beaten]


def _beaten(rivals: Sequence[Row]) -> Iterator[Row]:
    """The rows that a rival beats.

    Ranks are compared with ranks and scores with scores. Only a first rank beats a score.
    """
    ranked = [((-row.rank, -row.order), row) for row in rivals if row.rank is not None]
    scored = [((row.score or 0, -row.order), row) for row in rivals if row.rank is None]
    for group in filter(None, (ranked, scored)):
        best = max(standing for standing, _ in group)
        yield from (row for standing, row in group if standing < best)
    if any(row.rank in (0, 1) for row in rivals):
        yield from (row for _, row in scored)


def _boxes(
    rows: Iterable[Row], convention: Convention, finder: PhotoFinder, faults: list[str]
) -> list[tuple[Row, Member, Box]]:
    """The rows that give a box on a photo. The others are added to `faults`."""
    usable = []
    for row in rows:
        try:
            if row.fault:
                raise PhotoError(row.fault)
            member = finder.find(row.name, row.outer_key)
            usable.append((row, member, _box(row, member, convention)))
        except PhotoError as error:
            faults.append(
                f"{row.place}, {row.name}: {error}" if row.name else f"{row.place}: {error}"
            )
    return usable


def _box(row: Row, member: Member, convention: Convention) -> Box:
    """The row's box in the upright photo's pixels, by any size that the row itself gives."""
    if row.seen_size:
        convention = convention.seen_at(row.seen_size, member.photo.size, member.orientation)
    elif row.size_beside:
        convention = convention.beside(row.size_beside, member.photo.size, member.orientation)
    return convention.box(row.values, member.photo.size, member.orientation)


def _one_each(claims: Iterable[tuple[str, Member, Box | Photo]], matches: Matches) -> Matches:
    """Adds each photo's crop to the matches, or a fault where it is claimed to have two."""
    by_photo = defaultdict(list)
    for where, member, crop in claims:
        by_photo[member.photo_id].append((where, member, crop))
    for (where, member, crop), *others in by_photo.values():
        if differing := [place for place, _, other in others if other != crop]:
            matches.faults.append(f"{where} and {differing[0]}: two crops of {member.name}")
        else:
            matches.crops[member] = crop
    return matches
