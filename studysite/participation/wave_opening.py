"""A worker's part in a further wave: asks for its crops and options, and then opens it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import transaction
from django.utils import timezone

from studysite.core.batches import write_batches
from studysite.core.stored import delete_rows
from studysite.crops.requesting import photo_batches, request_crops
from studysite.participation.closing import end_counting
from studysite.participation.places import is_full
from studysite.stats.wording import counted, listed
from studysite.studies.lifecycle import StudyDeleted, locked, note_change
from studysite.studies.models import Arm, Extension, Stimulus, Study, Wave
from studysite.studies.models.study import CLOSED, OPEN
from studysite.studies.readiness import readiness
from studysite.studies.rendering import recipe_of
from studysite.studies.schedules import Design
from studysite.work.leases import UNTRIED, Lease
from studysite.work.models import PENDING
from studysite.work.reconciler import send_soon

_KEPT = ("role", "photo_id", "name", "dataset", "aspect")  # of a stimulus, from wave to wave


class _NoLongerHeldError(Exception):
    """The extension was cancelled, or given to another worker."""


def prepare_wave(lease: Lease[Extension]) -> None:
    """Takes the next of the two steps. Between them, other jobs crop and render."""
    (extension,) = lease.rows
    study = extension.study.as_in_wave(extension.number)
    with suppress(_NoLongerHeldError, StudyDeleted):
        if not extension.has_stimuli:
            _add_stimuli(lease, study)
        elif obstacle := readiness(study).obstacle:
            lease.finish(extension, refusal=obstacle)
        else:
            _open(lease, extension, study)


def follows_a_look(study: Study) -> bool:
    """Whether a wave that opened now would follow a look at tests. Without votes there are none."""
    # A planned look's outcome is in the log, and tells how its tests fell.
    was_looked_at = study.were_tests_seen or (study.wave == 1 and study.taken_looks.exists())
    since = study.waves.filter(follows_a_look=True).values_list("number", flat=True).last() or 1
    had_tests = study.places.filter(wave__gte=since).exclude(filled_by=None).exists()
    return was_looked_at and had_tests


def discard_wave(study: Study) -> None:
    """Deletes what there is of a next wave that failed, was refused or was cancelled."""
    pending = Extension.objects.filter(study=study, state=PENDING)
    stimuli = list(study.stimuli.filter(wave__gt=study.wave).values_list("pk", flat=True))
    with transaction.atomic():
        if locked(study, "wave").wave != study.wave or pending.exists():
            return
        # First, so that no retry can count on the stimuli that are about to go.
        Extension.objects.filter(study=study).delete()
        Arm.objects.filter(study=study, wave__gt=study.wave).delete()
    for batch in write_batches(stimuli):
        with transaction.atomic():
            if locked(study, "wave").wave != study.wave or pending.exists():
                return
            delete_rows(Stimulus.objects.filter(pk__in=batch))


@contextmanager
def _writing(lease: Lease[Extension], study: Study) -> Iterator[Study]:
    """Gives the study, locked, unless the extension is no longer this task's."""
    with transaction.atomic():
        latest = locked(study)
        if not lease.held().select_for_update().exists():
            raise _NoLongerHeldError
        yield latest


def _add_stimuli(lease: Lease[Extension], study: Study) -> None:
    """Gives the wave a stimulus for each of the first wave's, in the same order."""
    first = list(study.stimuli.filter(wave=1).order_by("pk").values_list(*_KEPT))
    for batch in write_batches(list(study.wave_stimuli.values_list("pk", flat=True))):
        with _writing(lease, study):  # of a try that was cut off
            delete_rows(Stimulus.objects.filter(pk__in=batch))
    for shape in study.shapes:
        photos = sorted({photo for _, photo, _, _, aspect in first if aspect == shape})
        for part in photo_batches(photos, study.methods):
            with _writing(lease, study):
                request_crops(part, study.methods, shape, part_of=len(photos))
    for rows in write_batches(first):
        new = [Stimulus(study_id=study.pk, **dict(zip(_KEPT, row, strict=True))) for row in rows]
        for stimulus in new:
            stimulus.wave, stimulus.recipe = (
                study.wave,
                recipe_of(study, stimulus.role, stimulus.aspect),
            )
        with _writing(lease, study):
            Stimulus.objects.bulk_create(new)
            send_soon()
    with _writing(lease, study):
        lease.held().update(**UNTRIED, has_stimuli=True)
        send_soon()


def _open(lease: Lease[Extension], extension: Extension, study: Study) -> None:
    roles = Design.of(study).roles
    with _writing(lease, study) as latest:
        if latest.state != CLOSED and not is_full(latest):
            lease.finish(extension, refusal="an exclusion or an erasure has reopened a place")
            return
        wave = Wave.objects.create(
            study=latest,
            number=extension.number,
            places=extension.places,
            roles=roles,
            opened=timezone.now(),
            follows_a_look=follows_a_look(latest),
        )
        latest.log(announcement(wave), extension.asker, reported=True)
        end_counting(latest)
        Study.objects.filter(pk=study.pk).update(
            wave=wave.number,
            state=OPEN,
            archived=False,
            was_filled=False,
            revealed=None,
            were_tests_seen=False,
        )
        note_change(latest)
        lease.held().delete()


def announcement(wave: Wave) -> str:
    """A sentence on a further wave's opening, which is reported with the results."""
    arms = wave.study.arms.filter(wave=wave.number).order_by("position")
    added = [arm.method.card.title for arm in arms]
    groups = listed(f"{count:,} {group}" for group, count in wave.places if group)
    people = counted(wave.participants or 0, "participant") + (f" ({groups})" if groups else "")
    methods = f", and added {listed(added)}" if added else ""
    when = "after tests had been seen" if wave.follows_a_look else "before any test had been seen"
    if wave.number > 2:
        when += f" since wave {wave.number - 1} opened"
    return f"Wave {wave.number} opened for {people}{methods}, {when}."
