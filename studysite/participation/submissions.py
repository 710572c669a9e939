"""Brings a study into line with its recruitment service's export of submissions."""

from collections import Counter
from pathlib import Path

from django.contrib.auth.models import User
from django.db import transaction

from cropping.common.errors import InputError
from studysite.participation.exclusions import reason_by_rules, were_tests_shown
from studysite.participation.models import Visit
from studysite.participation.places import settle
from studysite.recruitment.base import Outcome, Service, Submissions
from studysite.stats.wording import counted
from studysite.studies.lifecycle import locked
from studysite.studies.models import Study
from studysite.studies.models.study import LATE_EXCLUSION

_EXCLUDING = (Outcome.RETURNED, Outcome.REJECTED)


def import_submissions(study: Study, export: Path | bytes, user: User | None = None) -> str:
    """Excludes returned and rejected submissions, marks approved ones as paid, and says so."""
    service = study.service
    service.check_has_export()
    submissions = service.read_submissions(export)
    with transaction.atomic():
        study = locked(study)
        visits = list(study.visits.filter(erased=False))
        outcomes = {
            visit: submissions[visit.recruit.lower()].outcome
            for visit in visits
            if _is_listed(visit, service, submissions)
        }
        if not outcomes:
            raise InputError(
                "none of this study's participants is in that file; it may be another study's"
            )
        changes: Counter[Outcome] = Counter()
        is_by_hand = False
        for visit, outcome in outcomes.items():
            if _apply(study, visit, outcome):
                changes[outcome] += 1
                # Returning is the participant's choice. Rejecting is the researcher's.
                if outcome is not Outcome.RETURNED and were_tests_shown(study, visit):
                    is_by_hand = True
        summary = _summary(service, changes)
        if changes:
            study.log(summary, user, reported=True, kind=LATE_EXCLUSION if is_by_hand else "")
    notes = [summary, f"The file lists {len(outcomes):,} of {counted(len(visits), 'participant')}."]
    timed_out = [visit for visit, outcome in outcomes.items() if outcome is Outcome.TIMED_OUT]
    if completed := [visit for visit in timed_out if visit.completed]:
        notes.append(
            f"Timed out there, but completed here and left as they were: {len(completed):,}."
        )
    return " ".join(notes)


def _summary(service: Service, changes: Counter[Outcome]) -> str:
    returned = counted(changes[Outcome.RETURNED], "returned submission")
    rejected = counted(changes[Outcome.REJECTED], "rejected one")
    summary = f"By {service.title}'s export, {returned} and {rejected} were excluded"
    if changes[Outcome.APPROVED]:
        summary += f", and {changes[Outcome.APPROVED]:,} included again"
    return f"{summary}."


def _is_listed(visit: Visit, service: Service, submissions: dict[str, Submissions]) -> bool:
    """Whether the export has this visit's person and, where both know it, its submission.

    The same people take many studies, so their id alone would match another study's export.
    """
    theirs = submissions.get(visit.recruit.lower())
    ours = service.submission_of(visit.recruit_details)
    return theirs is not None and (not theirs.ids or not ours or ours.lower() in theirs.ids)


def _apply(study: Study, visit: Visit, outcome: Outcome) -> bool:
    """Pays, excludes or includes a visit. Returns whether that changed if it is excluded."""
    reasons = {cause: f"{cause.value} on {study.service.title}" for cause in _EXCLUDING}
    row = Visit.objects.filter(pk=visit.pk)
    if outcome is Outcome.APPROVED:
        row.update(paid=True)
    if outcome in reasons and not visit.excluded:
        reason = reasons[outcome]
    elif outcome is Outcome.APPROVED and visit.excluded in reasons.values():
        reason = reason_by_rules(study, visit)
    else:
        return False
    row.update(excluded=reason)
    settle(study, visit.place_id)
    return bool(reason) != bool(visit.excluded)
