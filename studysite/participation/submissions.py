"""Brings a study into line with Prolific's export of its submissions."""

from collections import Counter, defaultdict
from pathlib import Path

from django.contrib.auth.models import User
from django.db import transaction

from cropping.common.errors import InputError
from cropping.tables.reading import column_name, read_table
from studysite.participation.exclusions import reason_by_rules
from studysite.participation.models import Visit
from studysite.participation.places import settle
from studysite.stats.wording import counted
from studysite.studies.lifecycle import locked
from studysite.studies.models import Study
from studysite.studies.models.study import LATE_EXCLUSION, PROLIFIC

_RETURNED, _REJECTED, _APPROVED, _TIMED_OUT = "returned", "rejected", "approved", "timed_out"
_REASONS = {_RETURNED: "returned on Prolific", _REJECTED: "rejected on Prolific"}
# Of someone's several submissions, the one that comes first here is the one that stands.
_STATUSES = (
    _APPROVED, "partially_approved", "awaiting_review", "active", "reserved", _REJECTED, _RETURNED,
    _TIMED_OUT, "screened_out",
)  # fmt: skip
_SUBMISSION_COLUMNS = ("submission_id", "session_id")  # today's name, and the earlier one


def import_submissions(study: Study, source: Path | bytes, user: User | None = None) -> str:
    """Excludes returned and rejected submissions, marks approved ones as paid, and says so."""
    if study.recruitment != PROLIFIC:
        raise InputError(f"the study {study} does not recruit on Prolific")
    statuses, submissions = _read(source)
    with transaction.atomic():
        study = locked(study)
        visits = list(study.visits.filter(erased=False))
        listed = [visit for visit in visits if _is_listed(visit, submissions)]
        if not listed:
            raise InputError(
                "none of this study's participants is in that file; it may be another study's"
            )
        changes = Counter(_apply(study, visit, statuses[visit.recruit.lower()]) for visit in listed)
        summary = (
            f"By Prolific's export, {counted(changes[_RETURNED], 'returned submission')} and"
            f" {counted(changes[_REJECTED], 'rejected one')} were excluded"
        )
        if changes[_APPROVED]:
            summary += f", and {changes[_APPROVED]:,} included again"
        if changes[_RETURNED] or changes[_REJECTED] or changes[_APPROVED]:
            # Returning is the participant's choice. Rejecting is the researcher's.
            is_by_hand = study.revealed and (changes[_REJECTED] or changes[_APPROVED])
            study.log(f"{summary}.", user, reported=True, kind=LATE_EXCLUSION if is_by_hand else "")
    timed_out = sum(
        bool(visit.completed) and statuses[visit.recruit.lower()] == _TIMED_OUT for visit in listed
    )
    notes = [f"{summary}. The file lists {len(listed):,} of {counted(len(visits), 'participant')}."]
    if timed_out:
        notes.append(f"Timed out there, but completed here and left as they were: {timed_out:,}.")
    return " ".join(notes)


def _read(source: Path | bytes) -> tuple[dict[str, str], dict[str, set[str]]]:
    """By participant's id: their status, and the ids of their submissions."""
    table = read_table(source, ("participant_id", "status"), _SUBMISSION_COLUMNS)
    found: dict[str, list[str]] = defaultdict(list)
    submissions: dict[str, set[str]] = defaultdict(set)
    for number, row in table.iterrows():
        person, status = row["participant_id"].lower(), column_name(row["status"])
        if status not in _STATUSES:
            raise InputError(f"row {number}: {row['status']!r} is not a status on Prolific")
        found[person].append(status)
        submissions[person] |= {row[name].lower() for name in _SUBMISSION_COLUMNS if row.get(name)}
    return {person: min(found[person], key=_STATUSES.index) for person in found}, dict(submissions)


def _is_listed(visit: Visit, submissions: dict[str, set[str]]) -> bool:
    """The same people take many studies, so the submission has to match too, where it is known."""
    theirs, ours = submissions.get(visit.recruit.lower()), visit.recruit_details.get("SESSION_ID")
    return theirs is not None and (not theirs or not ours or ours.lower() in theirs)


def _apply(study: Study, visit: Visit, status: str) -> str:
    """Returns the status if it changes whether the visit is excluded."""
    row = Visit.objects.filter(pk=visit.pk)
    if status == _APPROVED:
        row.update(paid=True)
    if status in _REASONS and not visit.excluded:
        row.update(excluded=_REASONS[status])
    elif status == _APPROVED and visit.excluded in _REASONS.values():
        reason = reason_by_rules(study, visit)
        row.update(excluded=reason)
        status = "" if reason else status
    else:
        return ""
    settle(study, visit.place_id)
    return status
