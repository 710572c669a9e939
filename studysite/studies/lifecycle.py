"""A study's lock, and the changes of state that take no work."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F

from cropping.common.errors import InputError
from studysite.studies.models import Study
from studysite.studies.models.study import DRAFT, OPEN, PAUSED


class StudyDeleted(InputError):
    def __init__(self) -> None:
        super().__init__("the study has just been deleted")


def check_not_deleted(study: Study) -> None:
    """Refuses a study that has gone. After reading its rows, this shows that they were whole."""
    if not Study.objects.filter(pk=study.pk).exists():
        raise StudyDeleted


def locked(study: Study | int, *only: str) -> Study:
    """The study as it is now, with all fields or `only` these, locked for this transaction.

    Whatever changes its design, who takes part, or who counts, holds this lock.
    """
    pk = study if isinstance(study, int) else study.pk
    rows = Study.objects.select_for_update(no_key=True)
    try:
        return (rows.only(*only) if only else rows).get(pk=pk)
    except Study.DoesNotExist as error:
        raise StudyDeleted from error


def check_is_draft(study: Study) -> None:
    """Refuses a study that has opened. Before a change, give it the `locked` study."""
    if study.state != DRAFT:
        raise InputError("the study has opened, so its design can't change; clone it instead")


def note_change(study: Study) -> None:
    """Records that who counts may have changed, so that results are worked out again."""
    Study.objects.filter(pk=study.pk).update(revision=F("revision") + 1)


@transaction.atomic
def set_paused(study: Study, paused: bool, user: User | None = None) -> None:
    """Pauses an open study, or resumes a paused one. Any other is left as it is."""
    study = locked(study)
    if study.state == (OPEN if paused else PAUSED):
        study.state = PAUSED if paused else OPEN
        study.save(update_fields=["state"])
        study.log("Paused." if paused else "Resumed.", user)
