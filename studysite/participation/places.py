"""Places are taken at consent, and offered again until each has one usable completion."""

from datetime import timedelta
from typing import NamedTuple

from django.db.models import F, Q, QuerySet
from django.dispatch import Signal
from django.utils import timezone

from studysite.participation.models import Place, Visit
from studysite.participation.models.visits import early_stop
from studysite.recruitment.base import TurnedAway
from studysite.studies.lifecycle import note_change
from studysite.studies.models import Study
from studysite.work.reconciler import send_soon

FULL, BUSY = "full", "busy"
MINUTES_TO_START = 2

place_settled = Signal()  # with `study` and the id of the `place`, under the study's lock


def free_place(study: Study, group: str = "") -> Place:
    """The group's next place in the latest wave, unsaved if it is new. This does not take it."""
    planned = study.planned_places[group]
    places = Place.objects.filter(study=study.pk, wave=study.wave, group=group)
    last = places.order_by("number").values_list("number", flat=True).last()
    new = Place(study=study, wave=study.wave, group=group, number=0 if last is None else last + 1)
    if planned and new.number < planned:
        return new  # first, so that slow participants keep theirs for as long as can be
    unfilled = places.filter(filled_by=None).only("pk", "wave")
    abandoned = unfilled.filter(Q(holder=None) | _is_idle(study.abandon_minutes))
    if place := abandoned.order_by("number").first():
        return place
    if planned is None:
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


def planned_count(study: Study) -> int:
    """How many people the latest wave needs in all, or 0 if it runs until it is closed."""
    return sum(count or 0 for count in study.planned_places.values())


def filled_places(study: Study) -> QuerySet[Place]:
    """Those of the latest wave."""
    return study.places.filter(wave=study.wave).exclude(filled_by=None)


def has_stopped_early(study: Study) -> bool:
    """Whether a planned look has ended the latest wave."""
    return bool(study.wave == 1 and study.looks and early_stop(study))


def is_full(study: Study) -> bool:
    """Whether the latest wave needs nobody more."""
    return has_stopped_early(study) or 0 < planned_count(study) <= filled_places(study).count()


class Filling(NamedTuple):
    wave: int
    group: str
    filled: int
    planned: int | None

    @property
    def is_full(self) -> bool:
        return self.planned is not None and self.filled >= self.planned


def settle(study: Study, place: int) -> None:
    """Works out who fills a place, after a completion or an exclusion, under the study's lock."""
    visits = Visit.objects.filter(
        place=place, excluded="", erased=False, screened_out=False, after_close=""
    )
    first = visits.exclude(completed=None).order_by("completed", "pk").first()
    latest = visits.filter(completed=None).order_by("pk").last()
    Place.objects.filter(pk=place).update(filled_by=first, holder=first or latest)
    note_change(study)
    place_settled.send(Place, study=study, place=place)
    if study.was_filled or not (planned := planned_count(study)):
        return
    filled = filled_places(study)
    if (count := filled.count()) >= planned:
        Study.objects.filter(pk=study.pk).update(
            was_filled=True, revealed=study.revealed or timezone.now()
        )
    elif study.wave == 1 and count in study.looks and not study.revealed:
        counting = {"visits": list(filled.values_list("filled_by", flat=True))}
        study.taken_looks.get_or_create(defaults=counting, participants=count)
        send_soon()
