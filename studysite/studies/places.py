"""Places are taken at consent, and offered again until each has one usable completion."""

from dataclasses import dataclass, field
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone

from cropping.errors import InputError
from studysite.studies.lifecycle import locked, note_change
from studysite.studies.models import Place, Study, Visit
from studysite.studies.models.study import LAB, LATE_EXCLUSION, OPEN, PROLIFIC
from studysite.studies.texts import consent_version
from studysite.work.doorbell import ring

FULL, BUSY, ELSEWHERE = "full", "busy", "elsewhere"


class NoPlace(Exception):
    """Its argument is the reason: one of the three above, or the study's state."""


@dataclass
class Applicant:
    token: str  # of the visit that they would start
    browser: str = ""
    recruit: str = ""
    details: dict[str, str] = field(default_factory=dict)
    has_cookie: bool = False

    @property
    def is_known(self) -> bool:
        """Whether they could have been here before."""
        return self.has_cookie or bool(self.recruit)


def earlier_visit(study: Study, who: Applicant) -> Visit | None:
    same = Q(token=who.token)
    if who.recruit:
        same |= Q(recruit=who.recruit)
    elif who.browser and study.recruitment != LAB:
        same |= Q(browser=who.browser)
    # Filtering by study in the query would make it read all of the study's visits.
    found = Visit.objects.filter(same).only("study", "token")
    return next((one for one in found if one.study_id == study.pk), None)


def check_welcome(study: Study, who: Applicant) -> None:
    if study.state != OPEN:
        raise NoPlace(study.state)
    if study.simulated != (who.details.get("simulated") == "true"):
        raise NoPlace(FULL)
    if who.is_known and (apart := list(study.exclude_studies.values_list("pk", flat=True))):
        same = Q(recruit=who.recruit) if who.recruit else Q(pk=None)
        if who.browser and study.recruitment != LAB:
            same |= Q(browser=who.browser)
        if Visit.objects.filter(same, study__in=apart).exists():
            raise NoPlace(ELSEWHERE)
    if study.looks and study.early_stop():
        raise NoPlace(FULL)


@transaction.atomic
def start_visit(study: Study, who: Applicant) -> Visit:
    study.state, now = locked(study, "state").state, timezone.now()
    if visit := earlier_visit(study, who):
        return visit
    check_welcome(study, who)
    place = free_place(study)
    if place.pk:
        note_change(study)
    else:
        place.save()
    visit = Visit.objects.create(
        study=study,
        place=place,
        number=(study.visits.order_by("number").values_list("number", flat=True).last() or 0) + 1,
        token=who.token,
        browser=who.browser,
        recruit=who.recruit,
        recruit_details=who.details,
        consent_version=consent_version(study),
        consented=now,
        last_seen=now,
    )
    Place.objects.filter(pk=place.pk).update(holder=visit)
    return visit


def free_place(study: Study) -> Place:
    """The place that is next, unsaved if it is new. This does not take it."""
    last = study.places.order_by("number").values_list("number", flat=True).last()
    new = Place(study=study, number=0 if last is None else last + 1)
    if study.participants and new.number < study.participants:
        return new  # first, so that slow participants keep theirs for as long as can be
    unfilled = Place.objects.filter(study=study.pk, filled_by=None).only("pk")
    idle = timezone.now() - timedelta(minutes=study.abandon_minutes)
    if (
        place := unfilled.filter(Q(holder=None) | Q(holder__last_seen__lt=idle))
        .order_by("number")
        .first()
    ):
        return place
    if not study.participants:
        return new
    place = unfilled.order_by(F("holder__last_seen")).first()
    # Prolific sends someone only when another has left, and does so sooner than we can tell.
    if place and study.recruitment == PROLIFIC:
        return place
    raise NoPlace(BUSY if place else FULL)


def settle(study: Study, place: int) -> None:
    """After a completion or an exclusion, under the study's lock."""
    visits = Visit.objects.filter(place=place, excluded="", erased=False)
    first = visits.exclude(completed=None).order_by("completed", "pk").first()
    latest = visits.filter(completed=None).order_by("pk").last()
    Place.objects.filter(pk=place).update(filled_by=first, holder=first or latest)
    note_change(study)
    if study.was_filled or not study.participants:
        return
    filled = study.places.exclude(filled_by=None)
    if (count := filled.count()) >= study.participants:
        Study.objects.filter(pk=study.pk).update(
            was_filled=True, revealed=study.revealed or timezone.now()
        )
    elif count in study.looks and not study.revealed:
        counting = {"visits": list(filled.values_list("filled_by", flat=True))}
        study.taken_looks.get_or_create(defaults=counting, participants=count)
        ring()


@transaction.atomic
def set_exclusion(visit: Visit, reason: str, user: User | None = None) -> None:
    """An empty reason includes the participant again."""
    study, reason = locked(visit.study_id), " ".join(reason.split())
    if len(reason) > 190:
        raise InputError("a reason can be up to 190 characters")
    # With the prefix, no reason can read as "no" or "none" in the vote table.
    Visit.objects.filter(pk=visit.pk).update(excluded=reason and f"by hand: {reason}")
    change = f"excluded by hand ({reason})" if reason else "included again by hand"
    when = "after" if study.revealed else "before"
    text = f"Participant {visit} was {change}, {when} the tests were shown."
    study.log(text, user, reported=True, kind=LATE_EXCLUSION if study.revealed else "")
    settle(study, visit.place_id)


@transaction.atomic
def erase(visit: Visit, user: User | None = None) -> None:
    """Only the pseudonym and the time of consent remain, so that the counts still add up."""
    study = locked(visit.study_id)
    nothing = {"recruit": "", "recruit_details": {}, "browser": "", "answers": {}, "flags": []}
    emptied = Visit.objects.filter(pk=visit.pk, erased=False).update(
        erased=True, comment=None, completed=None, excluded="", step=0, **nothing
    )
    if emptied:
        visit.votes.all().delete()
        how = "was erased by a researcher" if user else "withdrew, and was erased"
        study.log(f"Participant {visit} {how}.", user, reported=bool(user))
        settle(study, visit.place_id)
