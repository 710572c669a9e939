"""Stores a vote, on disk once before it is acknowledged, or takes the last one back."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from django.db import connection, transaction
from django.dispatch import Signal
from django.utils import timezone

from studysite.participation.exclusions import reason_by_rules
from studysite.participation.frozen import design_of, schedule_of, wave_of
from studysite.participation.models import UncountedAnswer, Visit, Vote
from studysite.participation.models.visits import LATE, STOPPED
from studysite.participation.places import settle
from studysite.participation.quality import flags_of
from studysite.stats.tables.table import TIE
from studysite.studies.lifecycle import locked, note_change
from studysite.studies.models import Study
from studysite.studies.schedules import Design, Step
from studysite.trials.base import Answer, Shown

visit_completed = Signal()  # with `visit`, inside the transaction of its last vote

# Every vote runs these three. The ORM takes longer to build them than they take to run, which
# the votes benchmark can't afford.
_FIND = """
    SELECT id, token, number, browser, study_id, place_id, step, undos, can_undo, has_begun,
        after_close, erased, screened_out
    FROM voting_visit WHERE token = %s
"""
_ADVANCE = """
    UPDATE voting_visit SET step = %s, can_undo = %s, last_seen = %s, has_begun = true
    WHERE id = %s AND step = %s AND undos = %s AND after_close = %s AND NOT erased
"""
_INSERT = """
    INSERT INTO voting_vote
        (visit_id, step, stimulus_id, kind, shown, answer, time, milliseconds, "window", displayed)
    VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s)
"""


class Progress(NamedTuple):
    """How far a visit has come, as `_FIND` reads it."""

    visit: int
    token: str
    number: int
    browser: str
    study: int
    place: int
    stored: int  # steps
    undos: int
    can_undo: bool
    has_begun: bool
    after_close: str
    erased: bool
    screened_out: bool

    @property
    def design(self) -> Design:
        return design_of(self.study, wave_of(self.place))

    @property
    def schedule(self) -> list[Step]:
        return schedule_of(self.place)

    @property
    def step(self) -> int:
        """The next trial to show, or the schedule's length if there is none."""
        return next_trial(self.schedule, self.stored)

    @property
    def has_ended(self) -> bool:
        """Whether it was cut short."""
        return bool(self.erased or self.screened_out) or self.after_close == STOPPED

    def awaits(self, step: int, undos: int) -> bool:
        return not self.has_ended and undos == self.undos and step == self.step < len(self.schedule)


@dataclass
class Ballot:
    step: int
    answer: Answer
    milliseconds: int | None = None
    window: str = ""
    displayed: str = ""
    undos: int = 0  # the visit's, when it was cast


class _Row(NamedTuple):
    """A vote before it is stored."""

    step: int
    stimulus_id: int
    kind: str
    shown: Shown
    answer: Answer
    milliseconds: int | None = None
    window: str = ""
    displayed: str = ""


def progress_of(token: str) -> Progress | None:
    with connection.cursor() as cursor:
        cursor.execute(_FIND, [token])
        row = cursor.fetchone()
    return Progress(*row) if row else None


def next_trial(schedule: Sequence[Step], start: int) -> int:
    """The first step from `start` that is not a tie, or else the schedule's length."""
    return next(
        (step for step in range(start, len(schedule)) if schedule[step].kind != TIE), len(schedule)
    )


def previous_trial(schedule: Sequence[Step], end: int) -> int | None:
    """The last step before `end` that is not a tie, if there is one."""
    return next((step for step in reversed(range(end)) if schedule[step].kind != TIE), None)


def cast(progress: Progress, ballot: Ballot | None) -> Progress:
    """Stores the next trial's answer with the ties around it, and returns the new progress.

    A ballot for any other trial changes nothing. Without one, only ties that are due are stored.
    """
    schedule, design = progress.schedule, progress.design
    if progress.has_ended or progress.stored == len(schedule):
        return progress
    if ballot and not progress.awaits(ballot.step, ballot.undos):
        return progress
    stored = next_trial(schedule, progress.step + 1) if ballot else progress.step
    now = timezone.now()
    rows = [_row(design, step, schedule[step], ballot) for step in range(progress.stored, stored)]
    is_last = stored == len(schedule)
    with transaction.atomic():
        study = locked(progress.study) if is_last else None
        if _advance(progress, stored, rows, now):
            if study:
                _complete(study, progress, now)
            return progress._replace(stored=stored, can_undo=not is_last)
    # A second request, the close or an erasure got there first.
    latest = progress_of(progress.token)
    return cast(latest, ballot) if latest else progress


def undo(progress: Progress, step: int, undos: int) -> Progress:
    """Takes back the answer that was cast at this step after so many undos, if it is the last."""
    if step != previous_trial(progress.schedule, progress.stored):
        return progress
    now = timezone.now()
    last = Visit.objects.filter(pk=progress.visit, step=progress.stored, undos=undos, can_undo=True)
    with transaction.atomic():
        if last.update(step=step, undos=undos + 1, can_undo=False, last_seen=now):
            late = UncountedAnswer.objects.filter(visit=progress.visit, step=step, undone=None)
            if not late.update(undone=now):
                votes = Vote.objects.filter(visit=progress.visit, step__gte=step)
                vote = votes.get(step=step)
                _keep_uncounted(progress.visit, vote, time=vote.time, undone=now)
                votes.delete()  # with the ties that followed it
    return progress_of(progress.token) or progress


def _advance(progress: Progress, stored: int, rows: list[_Row], now: datetime) -> bool:
    """Moves the visit on and stores its rows, unless it has changed since it was read."""
    time = connection.ops.adapt_datetimefield_value(now)
    as_read = (progress.visit, progress.stored, progress.undos, progress.after_close)
    with connection.cursor() as cursor:
        cursor.execute(_ADVANCE, [stored, stored < len(progress.schedule), time, *as_read])
        if not cursor.rowcount:
            return False
        for row in rows:
            if progress.after_close != LATE:
                trial = (progress.visit, row.step, row.stimulus_id, row.kind)
                structure = (json.dumps(row.shown), json.dumps(row.answer))
                measurements = (time, row.milliseconds, row.window, row.displayed)
                cursor.execute(_INSERT, [*trial, *structure, *measurements])
            elif row.kind != TIE:
                _keep_uncounted(progress.visit, row, time=now, is_late=True)
    return True


def _keep_uncounted(visit: int, vote: Vote | _Row, **why: Any) -> None:
    UncountedAnswer.objects.create(
        visit_id=visit,
        step=vote.step,
        stimulus_id=vote.stimulus_id,
        kind=vote.kind,
        shown=vote.shown,
        answer=vote.answer,
        milliseconds=vote.milliseconds,
        **why,
    )


def _complete(study: Study, progress: Progress, now: datetime) -> None:
    """Marks a visit as completed, judges it by the study's rules, and settles its place."""
    visit = study.visits.get(pk=progress.visit)
    visit.completed = now
    if visit.after_close:
        visit.save()
        note_change(study)
    else:
        votes = list(visit.votes.order_by("step"))
        visit.flags = flags_of(progress.design, progress.schedule, votes, now - visit.consented)
        visit.excluded = visit.excluded or reason_by_rules(study, visit)
        visit.save()
        settle(study, visit.place_id)
    visit_completed.send(Visit, visit=visit)


def _row(design: Design, index: int, step: Step, ballot: Ballot | None) -> _Row:
    """What is stored for a step: the ballot's answer, unless the step is a tie."""
    trial = design.trial(step)
    if step.kind == TIE or not ballot:
        return _Row(index, step.stimulus, step.kind, trial.shown, answer={})
    answer = design.study.task.checked_answer(ballot.answer, trial)
    measurements = (ballot.milliseconds, ballot.window, ballot.displayed)
    return _Row(index, step.stimulus, step.kind, trial.shown, answer, *measurements)
