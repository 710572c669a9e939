"""Correcting an image set. Studies that were opened keep its name and its photos as they were."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, QuerySet

from cropping.common.errors import InputError
from cropping.images.sources import NameIndex
from studysite.contents.models import PhotoTags
from studysite.core.stored import delete_rows
from studysite.crops.models import COMPUTED, Crop
from studysite.imagesets.importing import checked_set_name, find_image_set, names_meant
from studysite.imagesets.models import ImageSet, Member, Photo, Reference
from studysite.stats.wording import counted, listed
from studysite.studies.drafts import ask_to_prepare_all, prepare_if_small
from studysite.studies.models import Source, Stimulus, Study
from studysite.studies.models.study import DELETED, DRAFT
from studysite.upkeep.deletions import Deletion, refuse_if_used
from studysite.work.models import PENDING


def rename_set(image_set: ImageSet, name: str) -> str:
    """Renames the set, also in its drafts, and says so."""
    name = checked_set_name(name)
    with transaction.atomic():
        if (taken := find_image_set(name)) and taken != image_set:
            raise InputError(f"there is already a set named {taken}")
        drafts = _outdate_drafts(image_set)
        opened = Source.objects.filter(image_set=image_set).exclude(study__state=DRAFT)
        opened.filter(name_at_opening="").update(name_at_opening=image_set.name)
        ImageSet.objects.filter(pk=image_set.pk).update(name=name)
    _prepare_small(drafts)
    return f"The set is named {name}. Studies that were opened keep the name that they had."


def set_deletion(image_set: ImageSet) -> Deletion:
    """What deleting the set would lose, and the way to do it. One in use is refused."""

    def check() -> None:
        remedy = "a draft can be edited, but a study that was opened keeps its sets"
        refuse_if_used(Study.objects.filter(image_sets=image_set), f"the set {image_set}", remedy)

    def carry_out() -> str:
        with transaction.atomic():
            ImageSet.objects.select_for_update().filter(pk=image_set.pk).first()
            check()
            delete_rows(ImageSet.objects.filter(pk=image_set.pk))
        return f"The set {image_set} was deleted."

    check()
    effects = list(losses(image_set.members.all()))
    if tagged := image_set.photo_tags.count():
        effects.append(f"All the set's tags, which {counted(tagged, 'photo')} had, will go.")
    if unread := image_set.uploads.count() + image_set.dataset_uploads.count():
        effects.append(f"{counted(unread, 'uploaded file')} that had not been read will go too.")
    return Deletion(
        image_set.pk, f"Delete the set {image_set}?", effects or ["It is empty."], carry_out
    )


def photo_removal(image_set: ImageSet, members: Sequence[Member]) -> Deletion:
    """What taking photos out of a set and its drafts would lose, and the way to do it."""
    rows = image_set.members.filter(pk__in=[member.pk for member in members])
    names = listed([member.name for member in members], 5)

    def carry_out() -> str:
        with transaction.atomic():
            drafts = _outdate_drafts(image_set)
            rows.delete()
        _prepare_small(drafts)
        return f"{image_set} no longer has {names}."

    subject = [member.pk for member in members]
    return Deletion(subject, f"Remove {names} from {image_set}?", list(losses(rows)), carry_out)


def members_named(image_set: ImageSet, names: Sequence[str]) -> list[Member]:
    index = NameIndex({member.name: member for member in image_set.members.all()}, str(image_set))
    members = []
    for name in names:
        try:
            members.append(index.find(name))
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
    return members


def replacement_losses(image_set: ImageSet, names: Sequence[str], folder: str) -> list[str]:
    """The most that replacing can cost. A file that turns out to be unchanged replaces nothing."""
    members = dict(image_set.members.values_list("name", "pk"))
    replaced = []
    for name in names:
        if namesakes := [members[meant] for meant in names_meant(name, folder) if meant in members]:
            replaced.append(namesakes[0])
    effects = list(losses(image_set.members.filter(pk__in=replaced)))
    return ["If all the files of these names have changed:", *effects] if effects else []


def losses(members: QuerySet[Member]) -> Iterator[str]:
    """What becomes of these photos, and of the crops and references that were imported for them."""
    elsewhere = Member.objects.exclude(pk__in=members).values("photo")
    photos = Photo.objects.filter(members__in=members)
    going = photos.exclude(pk__in=elsewhere)
    opened = Study.objects.filter(stimuli__photo__in=going).exclude(state=DRAFT)
    frozen = Stimulus.objects.exclude(study__state__in=[DRAFT, DELETED]).values("photo")
    of_methods = Crop.objects.exclude(method__family__current=None)  # not half made or deleted
    finished = of_methods.filter(image__in=going).exclude(photo__in=going)
    deleted = going.exclude(pk__in=frozen).exclude(pk__in=finished.values("image"))
    if count := deleted.count():
        yield f"{counted(count, 'photo')} will be deleted for good, with any computed crops."
    if count := deleted.filter(pk__in=PhotoTags.objects.values("photo")).count():
        yield f"The tags of {counted(count, 'deleted photo')} will go too."
    if count := deleted.filter(detection__boxes__isnull=False).count():
        yield f"What the detector found in {counted(count, 'deleted photo')} will go too."
    if count := photos.filter(pk__in=elsewhere).count():
        yield f"{counted(count, 'photo')} will stay in other sets."
    if slugs := sorted(set(opened.values_list("slug", flat=True))):
        count = going.filter(pk__in=frozen).count()
        yield f"{counted(count, 'photo')} will stay only in {listed(slugs, 5)}, as it was frozen."
    if names := sorted(set(finished.values_list("method__family__name", flat=True))):
        yield f"Images that were made into {listed(names)} stay with that method."
    imported = of_methods.filter(photo__in=going).exclude(method__kind=COMPUTED)
    by_method = imported.values_list("method__family__name").annotate(Count("photo", distinct=True))
    for name, count in sorted(by_method):
        yield f"The method {name} will lose its imported crops of {counted(count, 'photo')}."
    of_member = Reference.objects.filter(image_set=OuterRef("image_set"), photo=OuterRef("photo"))
    if count := members.filter(Exists(of_member)).count():
        kept = " Studies that were opened keep theirs." if _were_opened(members) else ""
        yield f"The set will lose the reference crops of {counted(count, 'photo')}.{kept}"


def _were_opened(members: QuerySet[Member]) -> bool:
    """Whether a study of their set was opened with any of these photos."""
    studies = Study.objects.filter(image_sets__in=members.values("image_set")).exclude(state=DRAFT)
    return Stimulus.objects.filter(study__in=studies, photo__in=members.values("photo")).exists()


def left_out_clearing(image_set: ImageSet) -> Deletion:
    """Empties the list of files left out, with the uploads on it that failed or were cancelled."""
    unread = [
        rows.exclude(state=PENDING) for rows in (image_set.uploads, image_set.dataset_uploads)
    ]

    @transaction.atomic
    def carry_out() -> str:
        for rows in (image_set.rejections.all(), image_set.remarks.all(), *unread):
            delete_rows(rows)
        return f"The list of files that were left out of {image_set} is empty."

    effects = []
    if count := sum(rows.count() for rows in unread):
        effects.append(f"{counted(count, 'upload')} that could still be retried will be deleted.")
    return Deletion(image_set.pk, f"Clear the list of {image_set}?", effects, carry_out)


def _outdate_drafts(image_set: ImageSet) -> list[Study]:
    """Asks for the drafts that use the set to be prepared again, and returns them."""
    drafts = Study.objects.filter(state=DRAFT, image_sets=image_set).order_by("pk")
    return ask_to_prepare_all(drafts)


def _prepare_small(drafts: Sequence[Study]) -> None:
    for draft in drafts:
        with suppress(InputError):  # a fault of its own, which opening it will name
            prepare_if_small(draft)
