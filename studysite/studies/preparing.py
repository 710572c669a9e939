"""Carries out a draft's preparation: reads and computes with no lock, and writes in short steps.

Each write first raises the preparation's step from the one that this attempt last saw. That fails
once something else has been asked, or another process has written. The attempt then starts again
from what there is, so work that was cut off, repeated or overtaken leaves nothing wrong.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import cast

from django.db import transaction
from django.db.models import Count, Max, Model, QuerySet
from django.dispatch import Signal
from django.utils import timezone

from cropping.common.errors import InputError
from studysite.core.batches import write_batches
from studysite.core.stored import delete_rows
from studysite.crops.detector import check_people_are_known
from studysite.crops.models import MethodVersion
from studysite.crops.requesting import photo_batches, request_crops
from studysite.imagesets.models import Member, Photo, Upload
from studysite.studies.lifecycle import StudyDeleted, locked
from studysite.studies.models import Arm, Preparation, Stimulus, Study, Wave
from studysite.studies.models.study import OPEN
from studysite.studies.readiness import readiness
from studysite.studies.sampling import Changes, changes_needed, methods_today
from studysite.studies.schedules import Design
from studysite.studies.texts import fill_in_texts
from studysite.work.models import DONE, PENDING
from studysite.work.reconciler import send_soon

CHANGED_MEANWHILE = "the study was not opened, because it changed while it was being opened"
# With `study` and `confirmed`, before its lock is taken. A receiver may refuse, or return a row,
# which is saved if the study does open.
about_to_open = Signal()


def carry_out(study_id: int) -> None:
    """Does what was last asked for this draft, if anything is left. A refusal is stored."""
    pending = Preparation.objects.filter(study=study_id, state=PENDING).select_related("study")
    while preparation := pending.first():
        with suppress(_OvertakenError):
            _Attempt(preparation).run()


def set_methods(study: Study, methods: Sequence[MethodVersion]) -> None:
    """Makes these versions the draft's methods, in this order."""
    study.methods = list(methods)
    study.arms.all().delete()
    Arm.objects.bulk_create(
        Arm(study=study, method=method, position=position)
        for position, method in enumerate(methods)
    )


class _OvertakenError(Exception):
    """What an attempt has read is out of date."""


class _Attempt:
    def __init__(self, preparation: Preparation) -> None:
        self.preparation, self.study = preparation, preparation.study
        self.row = Preparation.objects.filter(pk=preparation.pk)
        self.has_photos = False

    def run(self) -> None:
        try:
            sources = self._sources_mark()
            self._follow_methods()
            self._apply(changes_needed(self.study))
            self.has_photos = True
            if self.preparation.opens:
                self._open(sources)
            else:
                self._finish()
        except InputError as error:
            self._finish(refusal=str(error))

    @contextmanager
    def _writing(self, photos: Sequence[int] = ()) -> Iterator[None]:
        """A transaction that holds the study's lock, unless it is overtaken or a photo has gone."""
        step = self.preparation.step
        with transaction.atomic():
            with suppress(StudyDeleted):  # its preparation has gone with it
                locked(self.study, "pk")
            if not self.row.filter(step=step, state=PENDING).update(step=step + 1):
                raise _OvertakenError
            if Photo.objects.filter(pk__in=photos).count() < len(set(photos)):
                raise _OvertakenError
            yield
        self.preparation.step = step + 1

    def _follow_methods(self) -> None:
        """Gives the draft its methods' newest versions, or refuses if one is offered no longer."""
        study = self.study
        try:
            today = methods_today(study)
        except InputError:
            self._discard(changes_needed(study).stale)  # so that it shows nothing outdated
            raise
        if list(today.values()) != study.methods:
            with self._writing():
                set_methods(study, list(today.values()))
                study.primary = today[study.primary].name if study.primary in today else ""
                study.save(update_fields=["primary"])

    def _discard(self, stimuli: Sequence[int]) -> None:
        for batch in write_batches(stimuli):
            with self._writing():
                delete_rows(Stimulus.objects.filter(pk__in=batch))

    def _apply(self, changes: Changes) -> None:
        study = self.study
        self._discard(changes.stale)
        # Crops are asked for first, because a stimulus that awaits none is rendered at once.
        to_crop = sorted(changes.photos_to_crop)
        check_people_are_known(study.methods, to_crop, study.shapes, study.leave_out_missing)
        for shape in study.shapes:
            for photos in photo_batches(to_crop, study.methods):
                with self._writing(photos):
                    request_crops(photos, study.methods, shape, part_of=len(to_crop))
        for keys in write_batches(changes.missing):
            new = [Stimulus(study=study, **key._asdict()) for key in keys]
            with self._writing([key.photo_id for key in keys]):
                Stimulus.objects.bulk_create(new)
                send_soon()
        if changes.left_out != study.left_out:
            study.left_out = changes.left_out
            with self._writing():
                study.save(update_fields=["left_out"])

    def _open(self, sources: object) -> None:
        """Freezes the design, if the `sources` that its photos were drawn from are as they were."""
        if original := self._of_original().filter(has_photos=False).first():
            raise InputError(
                f"the study can't open until the draft {original}, whose photos it uses, has them"
            )
        if obstacle := readiness(self.study).obstacle:
            causes = "".join(
                f"; {count} left out because {reason}"
                for reason, count in self.study.left_out.items()
            )
            raise InputError(f"the study can't open, because {obstacle}{causes}")
        roles = Design.of(self.study).roles
        answers = about_to_open.send(Study, study=self.study, confirmed=self.preparation.confirmed)
        records = [cast(Model, row) for _, row in answers if row]
        with self._writing():
            study = locked(self.study)
            check_no_uploads(study)
            has_same_methods = list(methods_today(study).values()) == study.methods
            if not has_same_methods or self._sources_mark() != sources:
                raise InputError(CHANGED_MEANWHILE)
            fill_in_texts(study)
            study.state, study.opened, study.archived = OPEN, timezone.now(), False
            study.save()
            places = list(study.planned_places.items())
            Wave.objects.create(study=study, places=places, roles=roles, opened=study.opened)
            for record in records:
                record.save()
            study.log("Opened.", self.preparation.opener)
            self.row.delete()

    def _finish(self, refusal: str = "") -> None:
        with self._writing():
            self.row.update(state=DONE, error="", has_photos=self.has_photos, refusal=refusal)

    def _of_original(self) -> QuerySet[Preparation]:
        """The preparation of the draft whose photos this one uses, if it follows one."""
        return Preparation.objects.filter(study=self.study.same_photos_as_id)

    def _sources_mark(self) -> object:
        """A value that changes with the photos of the study's sets, and of a draft it follows."""
        members = Member.objects.filter(image_set__study=self.study)
        return members.aggregate(Count("pk"), Max("pk")), list(self._of_original().values("step"))


def check_no_uploads(study: Study) -> None:
    if Upload.objects.filter(image_set__study=study, state=PENDING).exists():
        raise InputError("the study can't open while photos are being added to its sets")
