"""Asks for a draft to be brought up to date or opened, and waits for that."""

from collections.abc import Iterable

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F

from cropping.common.errors import InputError
from studysite.core.stored import delete_rows
from studysite.crops.models import URGENT, Crop
from studysite.imagesets.models import Member, Upload
from studysite.studies.lifecycle import check_is_draft, locked
from studysite.studies.models import Preparation, Study
from studysite.studies.models.study import DRAFT
from studysite.studies.preparing import CHANGED_MEANWHILE, carry_out, check_no_uploads
from studysite.work.leases import UNTRIED
from studysite.work.models import DONE, PENDING
from studysite.work.reconciler import send_soon
from studysite.work.waiting import wait_for

MOST_PHOTOS_OF_A_SMALL_DRAFT = 500  # in its sets; it is prepared in the time that a page takes


@transaction.atomic
def ask_to_prepare(study: Study) -> None:
    """Marks a draft as out of date, and calls off its opening if that is under way.

    Whatever changes a draft's settings or sets calls this in the same transaction.
    """
    check_is_draft(locked(study))
    was_opening = Preparation.objects.filter(study=study, opens=True, state=PENDING).exists()
    _ask(study, opens=False, opener=None)
    if was_opening:
        study.log(f"{CHANGED_MEANWHILE.capitalize()}.")


@transaction.atomic
def ask_to_open(study: Study, user: User | None = None, confirmed: str = "") -> None:
    """Asks for a draft to be brought up to date, and then opened if it is ready.

    It does nothing to a study that has been opened, or is being opened. A draft that has left its
    preregistration opens only if the fingerprint of its design is `confirmed`.
    """
    is_opening = Preparation.objects.filter(study=study, opens=True, state=PENDING)
    if locked(study).state == DRAFT and not is_opening.exists():
        check_no_uploads(study)
        _ask(study, opens=True, opener=user, confirmed=confirmed)


@transaction.atomic
def ask_to_prepare_all(studies: Iterable[Study]) -> list[Study]:
    """Marks those of the studies that are still drafts as out of date, and returns them."""
    drafts = [study for study in studies if locked(study).state == DRAFT]
    for draft in drafts:
        ask_to_prepare(draft)
    return drafts


@transaction.atomic
def discard_stimuli(draft: Study) -> None:
    """Deletes all that was rendered for a draft, and overtakes a preparation that counts on it."""
    Preparation.objects.filter(study=draft).update(step=F("step") + 1)
    delete_rows(draft.stimuli.all())


def prepare_now(study: Study) -> None:
    """Does what was asked for the draft, in this process. A refusal is raised."""
    carry_out(study.pk)
    if refused := Preparation.objects.filter(study=study).exclude(refusal="").first():
        raise InputError(refused.refusal)


def prepare_if_small(study: Study) -> None:
    """For a page: a small draft is prepared at once, and a large one is left to a worker."""
    if is_small(study):
        prepare_now(study)


def is_small(study: Study) -> bool:
    """Whether both its sets and what it has drawn from earlier ones are small."""
    members = Member.objects.filter(image_set__study=study)
    return (
        max(members.count() * len(study.shapes), study.stimuli.count())
        <= MOST_PHOTOS_OF_A_SMALL_DRAFT
    )


def is_prepared(study: Study) -> bool:
    """Whether all that was asked for it has been done, so that its stimuli fit its settings."""
    return not Preparation.objects.filter(study=study).exclude(state=DONE).exists()


def check_is_prepared(study: Study) -> None:
    if not is_prepared(study):
        raise InputError("the draft is still being prepared")


def open_study(study: Study, user: User | None = None, confirmed: str = "") -> None:
    """Opens a draft that is ready, in this process."""
    ask_to_open(study, user, confirmed)
    prepare_now(study)


def open_when_ready(study: Study, confirmed: str = "") -> Study:
    """Opens a draft once it has its crops and options, and makes them here if no worker is up."""
    uploads = Upload.objects.filter(image_set__study=study, state=PENDING)
    stimuli = study.stimuli.filter(state=PENDING)
    crops = Crop.objects.filter(
        state=PENDING,
        priority=URGENT,
        method__arm__study=study,
        aspect__in=study.shapes,
        photo__in=stimuli.values("photo"),
    )
    for _ in range(2):  # a photo whose crop failed is replaced in the second round, if allowed
        ask_to_prepare(study)
        prepare_now(study)
        wait_for(lambda: uploads.count() + crops.count() + stimuli.count(), "preparing")
    open_study(study, confirmed=confirmed)
    return Study.objects.get(pk=study.pk)


def _ask(study: Study, opens: bool, opener: User | None, confirmed: str = "") -> None:
    preparation, _ = Preparation.objects.get_or_create(study=study)
    Preparation.objects.filter(pk=preparation.pk).update(
        **UNTRIED,
        step=F("step") + 1,
        opens=opens,
        opener=opener,
        confirmed=confirmed,
        has_photos=False,
        refusal="",
    )
    send_soon()
