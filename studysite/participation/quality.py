"""Signs that a completed visit was careless. The study's rules say which of them exclude."""

import itertools
from collections.abc import Sequence
from datetime import timedelta
from statistics import median

from studysite.participation.models import Vote
from studysite.stats.tables.table import CHECK, PRACTICE, TIE
from studysite.studies.schedules import Design, Step
from studysite.trials.base import AnsweredTrial


def flags_of(
    design: Design, schedule: Sequence[Step], votes: Sequence[Vote], duration: timedelta
) -> list[str]:
    """The flags of a visit that took `duration` from consent to its end, by the server's clock."""
    study, task = design.study, design.study.task
    answered = [vote for vote in votes if vote.kind not in (TIE, PRACTICE)]
    trials = [
        AnsweredTrial(vote.kind, vote.stimulus_id, vote.shown, vote.answer) for vote in answered
    ]
    passes_any = not task.is_indiscriminate(trials)
    failed_checks = [
        vote
        for vote in answered
        if vote.kind == CHECK
        and not (passes_any and task.passes_check(vote.answer, design.trial(schedule[vote.step])))
    ]
    flags = []
    if len(failed_checks) > study.allowed_failed_checks:
        flags.append("checks")
    if _typical_milliseconds(answered, duration) < study.too_fast_ms:
        flags.append("speed")
    return flags + task.habits_of(trials)


def _typical_milliseconds(votes: Sequence[Vote], duration: timedelta) -> float:
    """The median by the browser's clock, as far as the visit's whole duration bears it out.

    Votes that waited offline arrive in a burst, so the gaps between them stand in only where
    there is no JavaScript.
    """
    if not votes:
        return float("inf")
    available = duration.total_seconds() * 1000
    times = [vote.milliseconds for vote in votes if vote.milliseconds is not None]
    gaps = [(b.time - a.time).total_seconds() * 1000 for a, b in itertools.pairwise(votes)]
    credible = min(1, available / max(sum(times), 1))
    return min(median(times or gaps or [available]) * credible, available / len(votes))
