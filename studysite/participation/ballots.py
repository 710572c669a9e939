"""Stores a vote, on disk once before it is acknowledged, or takes the last one back."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from django.db import connection, transaction
from django.dispatch import Signal
from django.utils import timezone

from cropping.common.errors import InputError
from studysite.participation.exclusions import reason_by_rules
from studysite.participation.frozen import design_of, plan_of
from studysite.participation.models import UncountedAnswer, Visit, Vote
from studysite.participation.models.visits import LATE, STOPPED
from studysite.participation.places import settle
from studysite.participation.quality import flags_of
from studysite.stats.tables.table import TIE
from studysite.studies.lifecycle import locked, note_change
from studysite.studies.models import Study
from studysite.studies.schedules import Design, Step

visit_completed = Signal()  # with `visit`, inside the transaction of its last vote

# Every vote runs these three, and the ORM takes longer to build them than they take to run.
_FIND = """
    SELECT id, token, number, browser, study_id, place_id, step, undos, can_undo, has_begun,
        after_close, erased
    FROM voting_visit WHERE token = %s
"""
_ADVANCE = """
    UPDATE voting_visit SET step = %s, can_undo = %s, last_seen = %s, has_begun = true
    WHERE id = %s AND step = %s AND undos = %s AND after_close = %s AND NOT erased
"""
_INSERT = """
    INSERT INTO voting_vote (visit_id, step, stimulus_id, kind, shown, chosen, worst, position,
        milliseconds, boxes, "window", displayed, time)
    VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s)
"""
_KEPT_UNCOUNTED = (
    "visit_id", "step", "stimulus_id", "kind", "shown", "chosen", "worst", "position",
    "milliseconds",
)  # fmt: skip


class Progress(NamedTuple):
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

    @property
    def plan(self) -> list[Step]:
        return plan_of(self.place)

    @property
    def step(self) -> int:
        """The next trial to show, or the plan's length if there is none."""
        return next_trial(self.plan, self.stored)

    @property
    def has_ended(self) -> bool:
        """Whether it was cut short."""
        return bool(self.erased) or self.after_close == STOPPED

    def awaits(self, step: int, undos: int) -> bool:
        return not self.has_ended and undos == self.undos and step == self.step < len(self.plan)


@dataclass
class Ballot:
    step: int
    best: int  # positions, from 1
    worst: int | None = None
    milliseconds: int | None = None
    window: str = ""
    displayed: str = ""
    undos: int = 0  # the visit's, when it was cast


class _Row(NamedTuple):
    """A vote's columns, as `_INSERT` lists them."""

    visit_id: int
    step: int
    stimulus_id: int
    kind: str
    shown: str
    chosen: str
    worst: str = ""
    position: int | None = None
    milliseconds: int | None = None
    boxes: str = ""
    window: str = ""
    displayed: str = ""


def progress_of(token: str) -> Progress | None:
    with connection.cursor() as cursor:
        cursor.execute(_FIND, [token])
        row = cursor.fetchone()
    return Progress(*row) if row else None


def next_trial(plan: Sequence[Step], start: int) -> int:
    return next((step for step in range(start, len(plan)) if plan[step].kind != TIE), len(plan))


def previous_trial(plan: Sequence[Step], end: int) -> int | None:
    return next((step for step in reversed(range(end)) if plan[step].kind != TIE), None)


def cast(progress: Progress, ballot: Ballot | None) -> Progress:
    """A ballot for any trial but the next changes nothing. None only stores ties that are due."""
    plan, design = progress.plan, design_of(progress.study)
    if progress.has_ended or progress.stored == len(plan):
        return progress
    if ballot and not progress.awaits(ballot.step, ballot.undos):
        return progress
    stored, now = next_trial(plan, progress.step + bool(ballot)), timezone.now()
    rows = [_row(design, progress, step, ballot) for step in range(progress.stored, stored)]
    is_last = stored == len(plan)
    with transaction.atomic():
        study = locked(progress.study) if is_last else None
        if _advance(progress, stored, rows, now):
            if study:
                _complete(study, Visit.objects.get(pk=progress.visit), now)
            return progress._replace(stored=stored, can_undo=not is_last)
    # A second request, the close or an erasure got there first.
    latest = progress_of(progress.token)
    return cast(latest, ballot) if latest else progress


def undo(progress: Progress, step: int, undos: int) -> Progress:
    """Takes back the answer that was cast at this step after so many undos, if it is the last."""
    if step != previous_trial(progress.plan, progress.stored):
        return progress
    now = timezone.now()
    last = Visit.objects.filter(pk=progress.visit, step=progress.stored, undos=undos, can_undo=True)
    with transaction.atomic():
        if last.update(step=step, undos=undos + 1, can_undo=False, last_seen=now):
            late = UncountedAnswer.objects.filter(visit=progress.visit, step=step, undone=None)
            if not late.update(undone=now):
                votes = Vote.objects.filter(visit=progress.visit, step__gte=step)
                vote = votes.get(step=step)
                _keep_uncounted(vote, time=vote.time, undone=now)
                votes.delete()  # with the ties that followed it
    return progress_of(progress.token) or progress


def _advance(progress: Progress, stored: int, rows: list[_Row], now: datetime) -> bool:
    """Moves the visit on and stores its rows, unless it has changed since it was read."""
    time = connection.ops.adapt_datetimefield_value(now)
    as_read = (progress.visit, progress.stored, progress.undos, progress.after_close)
    with connection.cursor() as cursor:
        cursor.execute(_ADVANCE, [stored, stored < len(progress.plan), time, *as_read])
        if not cursor.rowcount:
            return False
        for row in rows:
            if progress.after_close != LATE:
                cursor.execute(_INSERT, [*row, time])
            elif row.kind != TIE:
                _keep_uncounted(row, time=now, is_late=True)
    return True


def _keep_uncounted(answer: Vote | _Row, **why: Any) -> None:
    UncountedAnswer.objects.create(
        **{name: getattr(answer, name) for name in _KEPT_UNCOUNTED}, **why
    )


def _complete(study: Study, visit: Visit, now: datetime) -> None:
    visit.completed = now
    if visit.after_close:
        visit.save()
        note_change(study)
    else:
        visit.flags = flags_of(study, list(visit.votes.order_by("step")), now - visit.consented)
        visit.excluded = visit.excluded or reason_by_rules(study, visit)
        visit.save()
        settle(study, visit.place_id)
    visit_completed.send(Visit, visit=visit)


def _row(design: Design, progress: Progress, index: int, ballot: Ballot | None) -> _Row:
    step = progress.plan[index]
    options = design.options(step)
    names = ["+".join(option["methods"]) for option in options]
    boxes = "|".join(" ".join(map(str, option["box"] or ())) for option in options)
    row = _Row(
        progress.visit,
        index,
        step.stimulus,
        step.kind,
        shown="|".join(names),
        chosen=names[0],
        boxes=boxes if boxes.strip("|") else "",
    )
    if step.kind == TIE or not ballot:
        return row
    positions, worst = range(1, len(names) + 1), None
    if design.study.best_and_worst:
        worst = 3 - ballot.best if len(names) == 2 else ballot.worst
    if ballot.best not in positions or (
        design.study.best_and_worst and (worst not in positions or worst == ballot.best)
    ):
        raise InputError("that choice is not one of this trial's options")
    return row._replace(
        chosen=names[ballot.best - 1],
        worst=names[worst - 1] if worst else "",
        position=ballot.best,
        milliseconds=ballot.milliseconds,
        window=ballot.window,
        displayed=ballot.displayed,
    )
