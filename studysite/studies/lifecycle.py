"""Opening and pausing a study. Opening freezes its design."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, F, Q
from django.utils import timezone

from cropping.common.errors import InputError
from studysite.crops.models import URGENT, Crop
from studysite.imagesets.models import Upload
from studysite.stats.wording import counted, listed
from studysite.studies.models import Layout, Study
from studysite.studies.models.options import TRIAL
from studysite.studies.models.study import DRAFT, OPEN, PAUSED
from studysite.studies.sampling import prepare
from studysite.studies.schedules import Design, merging_of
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
