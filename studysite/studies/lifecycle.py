"""Opening, pausing and closing. Opening freezes the design, and closing is final."""

from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, F, Q, QuerySet
from django.utils import timezone

from cropping.errors import InputError
from studysite.crops.models import URGENT, Crop
from studysite.imagesets.models import Upload
from studysite.stats.wording import counted, listed
from studysite.studies.models import Layout, Study, Visit
from studysite.studies.models.options import TRIAL
from studysite.studies.models.study import CLOSED, DRAFT, EARLY_CLOSE, EARLY_LOOK, OPEN, PAUSED
from studysite.studies.models.visits import LATE, STOPPED
from studysite.studies.plans import Design, merging_of
from studysite.studies.sampling import prepare
from studysite.studies.texts import fill_in_texts
from studysite.work.models import DONE, PENDING
from studysite.work.runner import wait_for

_PROBLEMS_SHOWN = 200


@dataclass
class Readiness:
    stimuli: int
    waiting: int
    trials: int
    enlarged: int
    troubled: int
    problems: list[str]
    study: Study

    @cached_property
    def option_counts(self) -> dict[int, int]:
        """Of the photos that are ready, how many have so many options. It reads them all."""
        return dict(Counter(max(options) + 1 for options in merging_of(self.study)))

    @property
    def ready(self) -> int:
        return self.stimuli - self.waiting

    def describe_options(self) -> str:
        parts = [
            f"{counted(options, 'option')} on {counted(photos, 'photo')}"
            for options, photos in sorted(self.option_counts.items(), reverse=True)
        ]
        tie = (
            " A photo with one option is a tie, and nobody sees it."
            if 1 in self.option_counts
            else ""
        )
        return f"After merging, there are {listed(parts)}.{tie}"

    @property
    def obstacle(self) -> str:
        if self.waiting:
            return f"it is still preparing {counted(self.waiting, 'photo')}"
        if self.troubled:
            return f"{counted(self.troubled, 'photo')} can't be shown: {listed(self.problems, 6)}"
        return "" if self.trials else "it has no photos"


def readiness(study: Study) -> Readiness:
    troubled = ~Q(problem="") | ~Q(state__in=[DONE, PENDING])
    counts = study.stimuli.aggregate(
        stimuli=Count("pk"),
        waiting=Count("pk", filter=Q(state=PENDING)),
        trials=Count("pk", filter=Q(role=TRIAL)),
        enlarged=Count("pk", filter=Q(role=TRIAL, is_enlarged=True)),
        troubled=Count("pk", filter=troubled),
    )
    some = study.stimuli.filter(troubled).order_by("name")[:_PROBLEMS_SHOWN]
    problems = [f"{one.name}: {one.problem or one.trouble}" for one in some]
    return Readiness(**counts, problems=problems, study=study)


def locked(study: Study | int, *only: str) -> Study:
    """Whatever changes who takes part, or who counts, holds this lock."""
    pk = study if isinstance(study, int) else study.pk
    rows = Study.objects.select_for_update(no_key=True)
    return (rows.only(*only) if only else rows).get(pk=pk)


def note_change(study: Study) -> None:
    Study.objects.filter(pk=study.pk).update(revision=F("revision") + 1)


def open_study(study: Study, user: User | None = None) -> None:
    """Does nothing to one that has been opened."""
    with transaction.atomic():
        study = locked(study)
        if study.state != DRAFT:
            return
        if Upload.objects.filter(image_set__study=study, state=PENDING).exists():
            raise InputError("the study can't open while photos are being added to its sets")
        prepare(study)  # what it asks for is kept, even if the study can't open yet
    with transaction.atomic():
        study = locked(study)
        if study.state != DRAFT:
            return
        if obstacle := readiness(study).obstacle:
            causes = "".join(
                f"; {count} left out because {why}" for why, count in study.left_out.items()
            )
            raise InputError(f"the study can't open, because {obstacle}{causes}")
        Layout.objects.create(study=study, roles=Design.of(study).roles)
        fill_in_texts(study)
        study.state, study.opened, study.archived = OPEN, timezone.now(), False
        study.save()
        study.log("Opened.", user)


@transaction.atomic
def set_paused(study: Study, paused: bool, user: User | None = None) -> None:
    study = locked(study)
    if study.state == (OPEN if paused else PAUSED):
        study.state = PAUSED if paused else OPEN
        study.save(update_fields=["state"])
        study.log("Paused." if paused else "Resumed.", user)


def unfinished_visits(study: Study) -> QuerySet[Visit]:
    """Those that could still be finished."""
    return study.visits.filter(completed=None, erased=False).exclude(after_close=STOPPED)


def count_under_way(study: Study) -> int:
    """The people who have not finished, and have not been idle for long."""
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
    if study.state != CLOSED:
        _record_close(study, user)
        # A vote checks this in the statement that stores it, so none slips past the close.
        unfinished_visits(study).update(after_close=LATE, can_undo=False)
    if not stop:
        return f"{study} is closed. {people} under way can finish and be paid, but will not count."
    if unfinished_visits(study).update(after_close=STOPPED, can_undo=False):
        study.log("Unfinished visits were stopped.", user)
    return f"{study} is closed, and nobody can go on. This stopped {people} under way."


def _record_close(study: Study, user: User | None) -> None:
    filled = study.places.exclude(filled_by=None).count()
    planned = study.participants or 0
    if filled >= planned or study.early_stop():
        study.log("Closed.", user)
    elif study.was_filled:
        study.log(
            f"The study reached its {planned} planned participants, and closed with {filled} after"
            " later exclusions or erasures.",
            user,
            reported=True,
        )
    else:
        text = f"The study was closed early, with {filled} of {planned} planned participants."
        study.log(text, user, kind=EARLY_CLOSE)
    study.state, study.revealed = CLOSED, study.revealed or timezone.now()
    study.save(update_fields=["state", "revealed"])
    note_change(study)


@transaction.atomic
def lift_hold(study: Study, user: User | None = None) -> None:
    study = locked(study)
    if study.opened and not study.revealed:
        filled = counted(study.places.exclude(filled_by=None).count(), "participant")
        study.log(
            f"Tests were looked at before the end, after {filled}, so false findings may"
            " exceed 5%.",
            user,
            kind=EARLY_LOOK,
        )
        study.revealed = timezone.now()
        study.save(update_fields=["revealed"])
        note_change(study)


def open_when_ready(study: Study) -> Study:
    """Waits for its crops and options, and makes them here if no worker is up."""
    uploads = Upload.objects.filter(image_set__study=study, state=PENDING)
    crops = Crop.objects.filter(state=PENDING, priority=URGENT, method__arm__study=study)
    stimuli = study.stimuli.filter(state=PENDING)
    for _ in range(2):  # a photo whose crop failed is replaced in the second round, if allowed
        prepare(study)
        wait_for(lambda: uploads.count() + crops.count() + stimuli.count(), "preparing")
    open_study(study)
    return Study.objects.get(pk=study.pk)
