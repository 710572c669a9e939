"""What can't change once a study is open, and so is read once by each process."""

import threading
from functools import cache, lru_cache

from django.db import transaction

from studysite.participation.models import Place
from studysite.participation.trial_lists import TrialTexts, trial_texts
from studysite.studies.models import Wave
from studysite.studies.schedules import Design, Step


def design_of(study: int, wave: int) -> Design:
    """An opened wave's design. Its study's state, contact and codes may have changed since."""
    with _loading_lock(study):  # a crowd that arrives at once loads it once
        return _design_of(study, wave)


@lru_cache(maxsize=8192)
def wave_of(place: int) -> int:
    return Place.objects.values_list("wave", flat=True).get(pk=place)


@cache
def _loading_lock(study: int) -> threading.Lock:
    """Each study's own, so that no vote waits while another study is read."""
    return threading.Lock()


@lru_cache(maxsize=16)
def _design_of(study: int, number: int) -> Design:
    wave = Wave.objects.select_related("study").get(study=study, number=number)
    return Design.of(wave.study.as_in_wave(number), wave.roles)


@lru_cache(maxsize=2048)
def schedule_of(place: int) -> list[Step]:
    """A place's steps. They are made when first needed, outside the lock for taking places."""
    row = Place.objects.filter(pk=place)
    columns = ("study", "wave", "group", "number", "schedule")
    study, wave, group, number, schedule = row.values_list(*columns).get()
    if schedule is None:
        schedule = design_of(study, wave).schedule(number, group)
        with transaction.atomic():
            if not row.filter(schedule__isnull=True).update(schedule=schedule):
                return schedule_of(place)  # another request stored it first
    return [Step(*step) for step in schedule]


@lru_cache(maxsize=128)
def trials_of(study: int, place: int) -> TrialTexts:
    """A place's trials. Without JavaScript, every vote is followed by a page that has them."""
    return trial_texts(design_of(study, wave_of(place)), schedule_of(place))
