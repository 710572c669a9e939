"""Leaving participants out of the results: by the study's rules, or by hand with a reason."""

import re

from django.contrib.auth.models import User
from django.db import transaction

from cropping.common.errors import InputError
from studysite.participation.models import Visit
from studysite.participation.places import settle
from studysite.studies.lifecycle import locked, note_change
from studysite.studies.models import Event, Study
from studysite.studies.models.quality import FLAGS
from studysite.studies.models.study import LATE_EXCLUSION

# With this before it, no reason can read as "no" or "none" in the vote table.
BY_HAND = "by hand: "
MAX_REASON = 190
_LOGGED_REASON = re.compile(r" \(.*\)(?=, \w+ the tests were shown\.$)", re.DOTALL)


def reason_by_rules(study: Study, visit: Visit) -> str:
    """Why the study's rules exclude a visit, if they do. They judge only completed ones."""
    if not visit.completed or visit.after_close:
        return ""
    return ", ".join(FLAGS[flag] for flag in visit.all_flags if flag in study.exclude_on)


def exclude_for_address(study: Study, flagged: list[int]) -> None:
    """Applies the one rule whose flag can be raised after completion, under the study's lock."""
    if "address" not in study.exclude_on:
        return
    for visit in Visit.objects.filter(pk__in=flagged, excluded="").order_by("pk"):
        if reason_by_rules(study, visit):
            Visit.objects.filter(pk=visit.pk).update(excluded=FLAGS["address"])
            settle(study, visit.place_id)


@transaction.atomic
def set_exclusion(visit: Visit, reason: str, user: User | None = None) -> None:
    """Excludes a participant by hand, or corrects the reason. An empty one includes them again."""
    study, reason = locked(visit.study_id), " ".join(reason.split())
    if len(reason) > MAX_REASON:
        raise InputError(f"a reason can be up to {MAX_REASON} characters")
    visit.refresh_from_db()
    earlier, wanted = visit.excluded, reason and BY_HAND + reason
    if visit.erased or earlier == wanted:
        return
    if earlier and reason and not earlier.startswith(BY_HAND):
        raise InputError(f"participant {visit} is already excluded: {earlier}")
    Visit.objects.filter(pk=visit.pk).update(excluded=wanted)
    if earlier and reason:
        _reword(visit, f" ({reason})")
        study.log(f"The reason for excluding {visit} was corrected.", user)
        note_change(study)
        return
    erase_reasons(visit)  # of an exclusion that no longer stands, which nobody could correct
    change = f"excluded by hand ({reason})" if reason else "included again by hand"
    is_late = were_tests_shown(study, visit)
    when = "after" if is_late else "before"
    text = f"Participant {visit} was {change}, {when} the tests were shown."
    study.log(text, user, reported=True, kind=LATE_EXCLUSION if is_late else "")
    settle(study, visit.place_id)


def were_tests_shown(study: Study, visit: Visit) -> bool:
    """Whether tests of the visit's wave are no longer held back, or were not at its end."""
    return bool(study.revealed) or visit.place.wave < study.wave


def erase_reasons(visit: Visit) -> None:
    """Takes what researchers wrote about someone out of the study's log."""
    _reword(visit, "")


def without_reason(entry: str) -> str:
    """An entry of the log, without any reason that a researcher gave in it for an exclusion."""
    return _LOGGED_REASON.sub("", entry)


def _reword(visit: Visit, reason: str) -> None:
    """Puts this in place of the reason in the log's entries of their exclusion."""
    start = f"Participant {visit} was excluded by hand ("
    for event in Event.objects.filter(study=visit.study_id, text__startswith=start):
        event.text = _LOGGED_REASON.sub(lambda _: reason, event.text)
        event.save(update_fields=["text"])
