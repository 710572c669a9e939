"""Stores another method's boxes or finished images as a version, beside the crops that it has."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from django.db import transaction

from cropping.common.errors import InputError
from cropping.geometry.boxes import Box
from cropping.geometry.candidates import parse_aspect
from cropping.weights.cards import Card
from studysite.crops import own_methods, shapes
from studysite.crops.matching import Matches, match_people
from studysite.crops.models import COMPUTED, Crop, Method, MethodVersion, People
from studysite.crops.staging import staged
from studysite.imagesets.models import ImageSet, Member
from studysite.stats.tables.table import FREE
from studysite.stats.wording import counted, listed

_FEWEST_TO_SUSPECT = 5


@dataclass
class Import:
    """What storing some matches under a name would do."""

    name: str
    matches: Matches
    stated_aspect: str
    afresh: bool
    earlier: MethodVersion | None
    new: list[Crop]
    kept: list[Crop] = field(default_factory=list)
    replaced: list[Crop] = field(default_factory=list)

    def effects(self) -> Iterator[str]:
        """Says what would be added, replaced and kept."""
        yield f"{self.name} gets {_by_shape(self.new)}."
        if passed_over := self.matches.passed_over:
            yield (
                f"Rows that lose to a better rank or score: {passed_over:,}. If those are other"
                " shapes, name each row's in a column called aspect."
            )
        if self.earlier and self.earlier.kind == COMPUTED:
            yield "They take the place of its weights."
        if self.replaced:
            yield f"They replace {_by_shape(self.replaced)}."
        if self.kept:
            yield f"From its last version, it keeps {_by_shape(self.kept)}."
        if self.earlier and (self.replaced or self.earlier.kind == COMPUTED):
            yield "Opened studies keep theirs, and the method's page can go back to that version."

    def missing(self) -> list[str]:
        """The photos of the chosen sets that will have no crop of a shape that is imported."""
        imported = list(dict.fromkeys(crop.aspect for crop in self.new)) or [""]
        members = Member.objects.filter(image_set__in=self.matches.image_sets).order_by("pk")
        photos, missing = list(members.values_list("photo", "image_set__name", "name")), []
        for shape in imported:
            cropped = {
                crop.photo_id
                for crop in self.kept + self.new
                if (_serves(crop, shape) if shape else not crop.aspect)
            }
            suffix = f" ({shape or FREE})" if len(imported) > 1 else ""
            missing += [
                f"{image_set}/{name}{suffix}"
                for photo, image_set, name in photos
                if photo not in cropped
            ]
        return missing


def plan_import(name: str, matches: Matches, aspect: str = "", afresh: bool = False) -> Import:
    """Works out which of the method's crops these matches would replace, and which it would keep.

    A new crop replaces only that photo's crop of the same shape, unless all start `afresh`.
    The shape is `aspect`, or else as the file has it, or else the one that all the crops have.
    """
    name = own_methods.check_name(name)
    earlier = _current_version(name)
    stored = _imported_crops(earlier)
    plan = Import(name, matches, aspect, afresh, earlier, _new_crops(matches, aspect, stored))
    new_shapes = defaultdict(list)
    for crop in plan.new:
        new_shapes[crop.photo_id].append(crop.aspect)
    for old in stored:
        if afresh or any(shapes.are_alike(old.aspect, new) for new in new_shapes[old.photo_id]):
            plan.replaced.append(old)
        else:
            plan.kept.append(old)
    return plan


def save_method(
    name: str,
    matches: Matches,
    title: str = "",
    description: str = "",
    aspect: str = "",
    afresh: bool = False,
) -> MethodVersion:
    """Plans an import and stores it, for a caller that need not ask first."""
    return save_import(plan_import(name, matches, aspect, afresh), title, description)


def save_import(plan: Import, title: str = "", description: str = "") -> MethodVersion:
    """Stores what was planned as the version for new studies.

    If the method has had another version since, it plans again, so two imports are both kept.
    """
    if not plan.new:
        raise InputError("nothing matched a photo, so there is nothing to import")
    while True:
        card = _card(plan, title, description)
        with staged(plan.kept + plan.new, notes_shapes=True) as stage, transaction.atomic():
            own_methods.locked_method(plan.name)
            if _current_version(plan.name) == plan.earlier:
                return stage.publish(plan.name, card)
            transaction.set_rollback(True)  # a method that has been renamed is not made again yet
        plan = plan_import(plan.name, plan.matches, plan.stated_aspect, plan.afresh)


def _current_version(name: str) -> MethodVersion | None:
    method = Method.objects.filter(name=name, current__erased=False).first()
    return method.current if method else None


def _card(plan: Import, title: str, description: str) -> Card:
    matches = plan.matches
    sets = sorted({member.image_set_id for member in matches.crops})
    names = ", ".join(ImageSet.objects.filter(pk__in=sets).values_list("name", flat=True))
    origin = f"Imported for {names}, not computed by cropstudy. {matches.origin}"
    training = description or "Not stated."
    if plan.earlier and plan.earlier.kind != COMPUTED:
        title = title or plan.earlier.card.title
        if plan.kept:
            origin = _joined(plan.earlier.card.architecture, origin)
            training = _joined(plan.earlier.card.training, description)
    return Card(title or plan.name, origin, training)


def import_people(content: bytes, image_sets: Sequence[ImageSet]) -> tuple[str, list[str]]:
    """Stores the rows that can be used. Returns what it did, and the other rows' faults."""
    boxes, faults = match_people(content, image_sets)
    if not boxes:
        raise InputError(f"nothing was imported, because no row can be used: {listed(faults, 3)}")
    save_people(boxes)
    return f"{counted(len(boxes), 'photo')} got people from this file.", faults


def save_people(boxes: dict[str, list[list[int]]]) -> None:
    """Puts these boxes in force for their photos, and keeps those of other photos."""
    earlier = People.objects.last()
    merged = {**(earlier.boxes if earlier else {}), **boxes}
    if boxes and (not earlier or merged != earlier.boxes):
        with transaction.atomic():
            People.objects.create(boxes=merged)
            ImageSet.objects.note_change()  # of all, as a study keeps photos that left its sets


def _new_crops(matches: Matches, aspect: str, stored: Sequence[Crop]) -> list[Crop]:
    """The matches as crops, each with its shape."""
    by_shape = matches.by_shape
    if aspect:
        if len(matches.crops) < sum(map(len, by_shape.values())):
            raise InputError(
                f"the file has boxes at several shapes ({listed(by_shape)}), so they can't all be"
                f" {aspect}; give no shape, and each keeps its own"
            )
        by_shape = {aspect: matches.crops}
    new = []
    for told, of_shape in by_shape.items():
        crops = [
            Crop(photo=member.photo, corners=list(crop))
            if isinstance(crop, Box)
            else Crop(photo=member.photo, image=crop)
            for member, crop in of_shape.items()
        ]
        photos = {crop.photo_id for crop in crops}
        earlier = [old for old in stored if old.photo_id in photos]
        shape = _stated_shape(crops, told) if told else _likely_shape(crops, earlier)
        for crop in crops:
            crop.aspect = shape
        new += crops
    return new


def _shown_shape(crops: Sequence[Crop]) -> str:
    return shapes.shape_of([crop.size for crop in crops], [crop.photo.size for crop in crops])


def _likely_shape(new: Sequence[Crop], earlier: Sequence[Crop]) -> str:
    """The shape that the crops show, read beside the same photos' `earlier` crops."""
    free = [old for old in earlier if not old.aspect]
    if shape := _shown_shape(new):
        # Free crops that all happened to have this shape are being corrected, not added to.
        is_correction = len(free) == len(earlier) == len(new) and all(
            _serves(old, shape) for old in free
        )
        return "" if is_correction else shape
    for shape in sorted({old.aspect for old in earlier} - {""}):
        others = [crop for crop in new if not _serves(crop, shape)]
        if not others:
            return shape
        if len(others) <= (1 - shapes.MOST) * len(new):
            raise InputError(
                f"most of these crops are {shape}, like some that the method has, but that of"
                f" {others[0].photo} is not; mend it, or give their shape as {FREE}"
            )
    _check_not_meant_as_fixed(new, free)
    return ""


def _check_not_meant_as_fixed(new: Sequence[Crop], free: Sequence[Crop]) -> None:
    """Refuses to replace free crops of many shapes by crops that mostly have one."""

    def shapes_of_most(crops: Sequence[Crop]) -> set[str]:
        return set(shapes.shapes_of_most([[crop.size] for crop in crops]))

    if len(free) >= _FEWEST_TO_SUSPECT and (fixed := shapes_of_most(new) - shapes_of_most(free)):
        shape = fixed.pop()
        raise InputError(
            f"these crops are all or mostly {shape}, and would replace free ones; give their shape"
            f" as {shape} or as {FREE}"
        )


def _stated_shape(crops: Sequence[Crop], aspect: str) -> str:
    """The shape that was asked for, as it is stored. It refuses crops that don't have it."""
    aspect = aspect.replace(" ", "").casefold()
    if aspect == FREE:
        return ""
    parse_aspect(aspect)
    if others := [crop for crop in crops if not _serves(crop, aspect)]:
        raise InputError(
            f"{counted(len(others), 'crop')} would not be {aspect}, such as that of"
            f" {others[0].photo}, which is {others[0].size[0]} x {others[0].size[1]}"
        )
    return aspect


def _imported_crops(version: MethodVersion | None) -> list[Crop]:
    if not version or version.kind == COMPUTED:
        return []
    crops = list(version.crops.select_related("photo", "image").order_by("pk"))
    if not version.notes_shapes and not any(crop.aspect for crop in crops):
        shape = _shown_shape(crops)
        for crop in crops:
            crop.aspect = shape
    return crops


def _serves(crop: Crop, shape: str) -> bool:
    return shapes.is_of_shape(crop.size, shape)


def _by_shape(crops: Sequence[Crop]) -> str:
    counts = Counter(crop.aspect for crop in crops)
    return listed(
        f"{counted(count, 'crop')} {f'at {shape}' if shape else 'of free shape'}"
        for shape, count in counts.items()
    )


def _joined(*texts: str) -> str:
    """The texts' paragraphs, each once."""
    return "\n\n".join(dict.fromkeys(part for text in texts for part in text.split("\n\n") if part))
