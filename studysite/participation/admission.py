"""Who may start a visit, and who may go back into one."""

import secrets
from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from studysite.participation.bars import is_barred
from studysite.participation.crowding import note_arrival
from studysite.participation.exclusions import exclude_for_address
from studysite.participation.models import Place, Visit
from studysite.participation.places import FULL, free_place, has_stopped_early
from studysite.recruitment.base import BadLink, TurnedAway
from studysite.stats.wording import listed
from studysite.studies.lifecycle import locked, note_change
from studysite.studies.models import Study
from studysite.studies.models.study import OPEN
from studysite.studies.texts import consent_version

ELSEWHERE, BARRED, UNPROVEN = "elsewhere", "barred", "unproven"


@dataclass
class Applicant:
    token: str  # of the visit that they would start
    browser: str = ""
    recruit: str = ""
    details: dict[str, str] = field(default_factory=dict)
    has_cookie: bool = False
    is_signed: bool = False  # the recruitment service vouches for their id
    group: str = ""  # as their link names it

    @property
    def is_known(self) -> bool:
        """Whether they could have been here before."""
        return self.has_cookie or bool(self.recruit)


def earlier_visit(study: Study, who: Applicant) -> Visit | None:
    """The visit that this ticket, id or browser has in the study. It may be someone else's."""
    same = Q(token=who.token)
    if who.recruit:
        same |= Q(recruit=who.recruit)
    elif who.browser:
        same |= Q(browser=who.browser)
    # Filtering by study in the query would make it read all of the study's visits.
    visits = [visit for visit in Visit.objects.filter(same) if visit.study_id == study.pk]
    # At a lab's computer, the ticket and the cookie can name two visits.
    return min(visits, key=lambda visit: visit.token != who.token, default=None)


def is_vacant(study: Study, visit: Visit) -> bool:
    """Whether a lab's visit holds a place and nothing else, so the next to agree can have it."""
    is_marked = _has_answered(visit) or visit.erased or visit.excluded or visit.after_close
    return study.service.shares_computer and not is_marked and visit.place.holder_id == visit.pk


def _has_answered(visit: Visit) -> bool:
    return bool(visit.has_begun or visit.answers or visit.screened_out)


def may_resume(study: Study, visit: Visit, who: Applicant) -> bool:
    """Whether they have shown that the visit is theirs.

    An id at a platform is no secret, and a lab's browser is everyone's.
    """
    if study.service.shares_computer:
        return visit.token == who.token and not _has_answered(visit) and not visit.erased
    if not study.service.is_platform:
        return True
    submission = study.service.submission_of(who.details)
    return (
        who.is_signed
        or who.token == visit.token
        or who.browser == visit.browser
        or (
            submission is not None
            and submission == study.service.submission_of(visit.recruit_details)
        )
    )


def would_be_paid_again(study: Study, visit: Visit, who: Applicant) -> bool:
    """Whether they have finished, and now come from the posting of another wave or group."""
    first, now = map(study.service.posting_of, (visit.recruit_details, who.details))
    return bool(visit.completed and first and now and first != now)


def check_welcome(study: Study, who: Applicant) -> None:
    """Raises `TurnedAway` if this newcomer can't take part, however many places are free."""
    if was_erased(study, who):
        raise TurnedAway(BARRED)
    if study.state != OPEN:
        raise TurnedAway(study.state)
    if study.simulated != (who.details.get("simulated") == "true"):
        raise TurnedAway(FULL)
    if who.is_known and any(_took_part(other, study, who) for other in study.exclude_studies.all()):
        raise TurnedAway(ELSEWHERE)
    if has_stopped_early(study):
        raise TurnedAway(FULL)
    check_group(study, who)


def check_group(study: Study, who: Applicant) -> None:
    """Raises `BadLink` if the study has groups, and their link names none of them."""
    if who.group not in study.planned_places:
        raise BadLink(f"it names none of the groups: {listed(study.planned_places)}")


def was_erased(study: Study, who: Applicant) -> bool:
    """Whether they took part in this study before, and were erased."""
    return is_barred(study, _identities(study, who)[:1])


def _identities(study: Study, who: Applicant) -> list[str]:
    """What they could be known by from earlier. The first is what this study goes by."""
    cookie = who.browser if who.has_cookie and not study.service.shares_computer else ""
    return [identity for identity in (who.recruit, cookie) if identity]


def _took_part(other: Study, study: Study, who: Applicant) -> bool:
    """Whether an applicant to `study` has been in the other one."""
    identities = _identities(study, who)
    if not study.service.shares_ids_with(other.service):
        identities = [identity for identity in identities if identity != who.recruit]
    visits = other.visits.filter(Q(recruit__in=identities) | Q(browser__in=identities))
    return visits.exists() or is_barred(other, identities)


@transaction.atomic
def start_visit(study: Study, who: Applicant, address: str = "") -> Visit:
    """Takes a place for them, unless they have a visit to go back to."""
    latest, now = locked(study, "state", "wave"), timezone.now()
    study.state, study.wave = latest.state, latest.wave
    visit = earlier_visit(study, who)
    if visit and may_resume(study, visit, who):
        return visit
    if visit and (not study.service.shares_computer or visit.token == who.token):
        raise TurnedAway(UNPROVEN)
    check_welcome(study, who)
    browser = secrets.token_hex(16) if study.service.shares_computer else who.browser
    if visit and is_vacant(study, visit) and visit.place.group == who.group:
        # Whoever agreed first may have left with its code, which a new token makes void.
        visit.token, visit.browser, visit.consented, visit.last_seen = who.token, browser, now, now
        visit.save(update_fields=["token", "browser", "consented", "last_seen"])
        return visit
    if visit and is_vacant(
        study, visit
    ):  # it was begun in the wrong group, which gets its place back
        Place.objects.filter(pk=visit.place_id).update(holder=None)
        note_change(study)
    place = free_place(study, who.group)
    if place.pk:
        note_change(study)
    else:
        place.save()
    visit = Visit.objects.create(
        study=study,
        place=place,
        number=(study.visits.order_by("number").values_list("number", flat=True).last() or 0) + 1,
        token=who.token,
        browser=browser,
        recruit=who.recruit,
        recruit_details=who.details,
        consent_version=consent_version(study),
        consented=now,
        last_seen=now,
    )
    Place.objects.filter(pk=place.pk).update(holder=visit)
    if address and not study.service.shares_computer and (flagged := note_arrival(visit, address)):
        exclude_for_address(locked(study), flagged)
    return visit


@transaction.atomic
def move_visit(study: Study, visit: Visit, who: Applicant) -> str:
    """Gives a visit to the browser that has shown its code, and returns that browser's cookie.

    In a lab, the cookie is new, and no other computer holds the visit any longer.
    """
    if study.service.is_open_to_anyone:
        return visit.browser  # all that they are known by, so both devices share it
    browser = secrets.token_hex(16) if study.service.shares_computer else who.browser
    Visit.objects.filter(pk=visit.pk, erased=False).update(browser=browser)
    return browser
