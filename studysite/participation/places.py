"""Places are taken at consent, and offered again until each has one usable completion."""

from datetime import timedelta

from django.db.models import F, Q
from django.utils import timezone

from studysite.participation.models import Place, Visit
from studysite.recruitment.base import TurnedAway
from studysite.studies.lifecycle import note_change
from studysite.studies.models import Study
from studysite.work.reconciler import send_soon

FULL, BUSY = "full", "busy"
MINUTES_TO_START = 2


def free_place(study: Study) -> Place:
    """The place that is next, unsaved if it is new. This does not take it."""
    last = study.places.order_by("number").values_list("number", flat=True).last()
    new = Place(study=study, number=0 if last is None else last + 1)
    if study.participants and new.number < study.participants:
        return new  # first, so that slow participants keep theirs for as long as can be
    unfilled = Place.objects.filter(study=study.pk, filled_by=None).only("pk")
    abandoned = unfilled.filter(Q(holder=None) | _is_idle(study.abandon_minutes))
    if place := abandoned.order_by("number").first():
        return place
    if not study.participants:
        return new
    longest_idle = unfilled.order_by(F("holder__last_seen"))
    # Anyone can take a public link's places by agreeing again and again.
    unstarted = longest_idle.filter(_is_idle(MINUTES_TO_START), holder__step=0)
    if study.service.is_open_to_anyone and (place := unstarted.first()):
        return place
    place = longest_idle.first()
    # The service knows that someone has left sooner than we can tell.
    if place and study.service.replaces_leavers:
        return place
    raise TurnedAway(BUSY if place else FULL)


def _is_idle(minutes: int) -> Q:
    return Q(holder__last_seen__lt=timezone.now() - timedelta(minutes=minutes))


def settle(study: Study, place: int) -> None:
    """Works out who fills a place, after a completion or an exclusion, under the study's lock."""
    visits = Visit.objects.filter(place=place, excluded="", erased=False, after_close="")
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
        send_soon()
