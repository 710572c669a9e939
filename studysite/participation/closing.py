"""Closing a study, which makes its results final, and showing its tests before the end."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from cropping.common.errors import InputError
from studysite.participation.models import Visit
from studysite.participation.models.visits import LATE, STOPPED
from studysite.participation.places import filled_places, has_stopped_early, planned_count
from studysite.stats.wording import counted
from studysite.studies.lifecycle import locked, note_change
from studysite.studies.models import Extension, Study
from studysite.studies.models.study import CLOSED, DRAFT, EARLY_CLOSE, EARLY_LOOK
from studysite.work.models import DONE, PENDING


def unfinished_visits(study: Study) -> QuerySet[Visit]:
    """The visits that could still be finished."""
    return study.visits.filter(completed=None, erased=False, screened_out=False).exclude(
        after_close=STOPPED
    )


def count_under_way(study: Study) -> int:
    """How many people have not finished, and have not been idle for long."""
    recently = timezone.now() - timedelta(minutes=study.abandon_minutes)
    return unfinished_visits(study).filter(last_seen__gte=recently).count()


@transaction.atomic
def close_study(study: Study, user: User | None = None, stop: bool = False) -> str:
    """Makes the results final, and says what becomes of those under way.

    They can finish and be paid, unless told to `stop`. Their votes do not count either way.
    """
    study = locked(study)
    if study.state == DRAFT:
        raise InputError(f"the study {study} is a draft, so there is nothing to close")
    people = counted(count_under_way(study), "participant")
    pending = Extension.objects.filter(study=study, state=PENDING)
    no_wave = ""
    if pending.update(state=DONE, holder="", refusal="the study was closed meanwhile"):
        no_wave = f" Wave {study.wave + 1} will not open."
    if study.state != CLOSED:
        _record_close(study, user)
        end_counting(study)
    if not stop:
        fate = f"{people} under way can finish and be paid, but will not count."
        return f"{study} is closed. {fate}{no_wave}"
    if unfinished_visits(study).update(after_close=STOPPED, can_undo=False):
        study.log("Unfinished visits were stopped.", user)
    return f"{study} is closed, and nobody can go on. This stopped {people} under way.{no_wave}"


def end_counting(study: Study) -> None:
    """Lets those under way finish without changing any result. Call it under the study's lock."""
    # A vote checks this in the statement that stores it, so none slips past.
    unfinished_visits(study).update(after_close=LATE, can_undo=False)


def _record_close(study: Study, user: User | None) -> None:
    filled, planned = filled_places(study).count(), planned_count(study)
    subject = "The study" if study.wave == 1 else f"Wave {study.wave}"
    if filled >= planned or has_stopped_early(study):
        study.log("Closed.", user)
    elif study.was_filled:
        study.log(
            f"{subject} reached its {planned} planned participants, and closed with {filled} after"
            " later exclusions or erasures.",
            user,
            reported=True,
        )
    else:
        text = f"{subject} was closed early, with {filled} of {planned} planned participants."
        study.log(text, user, kind=EARLY_CLOSE)
    study.state, study.revealed = CLOSED, study.revealed or timezone.now()
    study.save(update_fields=["state", "revealed"])
    note_change(study)


@transaction.atomic
def lift_hold(study: Study, user: User | None = None) -> None:
    """Shows the tests before the end, and records that with the results."""
    study = locked(study)
    if study.opened and not study.revealed:
        filled = counted(filled_places(study).count(), "participant")
        of_wave = "" if study.wave == 1 else f" of wave {study.wave}"
        study.log(
            f"Tests were looked at before the end{of_wave}, after {filled}, so false findings may"
            " exceed 5%.",
            user,
            kind=EARLY_LOOK,
        )
        study.revealed = timezone.now()
        study.save(update_fields=["revealed"])
        note_change(study)
