"""Asks for a further wave of a full or closed study, and checks that it can have one."""

from collections.abc import Mapping, Sequence

from django.contrib.auth.models import User
from django.db import transaction

from cropping.common.errors import InputError
from cropping.images.fingerprints import was_trained_on
from studysite.crops import catalogue
from studysite.crops.detector import check_people_are_known
from studysite.crops.models import COMPUTED, MethodVersion
from studysite.crops.recipes import check_differ, is_recipe
from studysite.participation.places import filled_places, is_full, planned_count
from studysite.participation.wave_opening import discard_wave
from studysite.stats.tables.table import CHECK
from studysite.stats.wording import counted, listed
from studysite.studies.lifecycle import locked
from studysite.studies.models import Arm, Extension, Study
from studysite.studies.models.options import TRIAL
from studysite.studies.models.sample import MAX_PLACES, MAX_WAVES
from studysite.studies.models.study import CLOSED, DRAFT, MAX_METHODS
from studysite.studies.pools import photos_served_by
from studysite.work.models import PENDING
from studysite.work.reconciler import send_soon
from studysite.work.waiting import wait_for


def can_extend(study: Study) -> bool:
    return study.state == CLOSED or (study.state != DRAFT and is_full(study))


def shared_out(study: Study, participants: int) -> dict[str, int]:
    """So many places, shared among the study's groups as its first wave's were."""
    weights = dict(study.groups) or {"": 1}
    total = sum(weights.values())
    places = {group: participants * weight // total for group, weight in weights.items()}
    by_remainder = sorted(weights, key=lambda group: -(participants * weights[group] % total))
    for group in by_remainder[: participants - sum(places.values())]:
        places[group] += 1
    return places


def ask_to_extend(
    study: Study, places: Mapping[str, int], methods: Sequence[str] = (), user: User | None = None
) -> None:
    """Asks for the wave after the study's latest, with these places by group and added methods.

    A worker renders its options, and then opens it. Until then, nothing else changes.
    """
    check_can_extend(study)
    planned = _checked_places(study, places)
    added = _checked_methods(study, methods)
    discard_wave(study)  # what an earlier try left
    with transaction.atomic():
        latest = locked(study)
        if latest.wave != study.wave:
            raise InputError(f"{study} has just been extended, with wave {latest.wave}")
        check_can_extend(latest)
        if Extension.objects.filter(study=study).exists():
            raise InputError(_being_prepared(study))
        number = study.wave + 1
        Extension.objects.create(study=study, number=number, places=planned, asker=user)
        Arm.objects.bulk_create(
            Arm(study=study, method=method, position=position, wave=number)
            for position, method in enumerate(added, start=len(study.methods))
        )
        send_soon()


def call_off_wave(study: Study) -> None:
    """Gives up the next wave, unless it has opened."""
    with transaction.atomic():
        locked(study, "pk")
        Extension.objects.filter(study=study).delete()
    discard_wave(study)


def wait_for_wave(study: Study) -> Study:
    """Gives the study once its next wave is open, and works on that here if no worker is up."""
    extension = Extension.objects.filter(study=study)
    stimuli = study.stimuli.filter(wave=study.wave + 1, state=PENDING)
    pending = extension.filter(state=PENDING)
    wait_for(lambda: pending.count() and stimuli.count() + 1, "preparing")
    failed, latest = extension.first(), Study.objects.get(pk=study.pk)
    if latest.wave == study.wave:
        cause = (failed.refusal or failed.trouble) if failed else "it was called off"
        discard_wave(study)
        raise InputError(f"the wave was not opened, because {cause}")
    return latest


def meaning_for_tests(follows_a_look: bool) -> str:
    if not follows_a_look:
        return (
            "Nobody has seen the last wave's tests, so they are held back again, and the primary"
            " tests pool it with the new wave."
        )
    return (
        "The tests have been seen, so that verdict stands, and later or pooled tests of its"
        " comparisons are exploratory. An added method's comparisons are primary."
    )


def _being_prepared(study: Study) -> str:
    return f"wave {study.wave + 1} of {study} is already being prepared"


def check_can_extend(study: Study) -> None:
    """Raises `InputError` with the reason why it can't have a further wave now, if there is one."""
    if study.state == DRAFT:
        raise InputError(f"{study} is a draft; edit it instead")
    if Extension.objects.filter(study=study, state=PENDING).exists():
        raise InputError(_being_prepared(study))
    if not can_extend(study):
        planned = f" of {planned_count(study):,}" if planned_count(study) else ""
        raise InputError(
            f"{study} is still recruiting, with {filled_places(study).count():,}{planned} places"
            " filled; a wave can be added once it is full or closed"
        )
    if study.wave >= MAX_WAVES:
        raise InputError(f"a study can have up to {MAX_WAVES} waves")


def _checked_places(study: Study, places: Mapping[str, int]) -> list[tuple[str, int]]:
    """The places of every group, in the study's order. A group that is not named gets none."""
    groups = list(study.planned_places)
    if unknown := [group for group in places if group not in groups]:
        known = f"its groups are {listed(groups)}" if study.groups else "it has no groups"
        raise InputError(f"{study} has no group {unknown[0]}; {known}")
    if min(places.values(), default=0) < 0 or not 1 <= sum(places.values()) <= MAX_PLACES:
        raise InputError(f"a wave has from 1 to {MAX_PLACES:,} places")
    return [(group, places.get(group, 0)) for group in groups]


def _checked_methods(study: Study, names: Sequence[str]) -> list[MethodVersion]:
    """Today's versions of the methods, which have to be new to the study and serve its photos."""
    if len(study.methods) + len(set(names)) > MAX_METHODS:
        raise InputError(f"a study can have up to {MAX_METHODS} methods")
    found = dict.fromkeys(catalogue.look_up(name).name for name in dict.fromkeys(names))
    added = [catalogue.current(name) for name in found]
    taken = {*study.titles, *map(catalogue.name_today, study.methods)}
    computed = {method.library_version: method.name for method in study.methods}
    for method in added:
        if method.name in taken:
            raise InputError(
                f"{study} already has {method.name}; to add another version of it, import that"
                " under a name of its own"
            )
        if is_recipe(method.name) and (twin := computed.get(method.library_version)):
            raise InputError(f"{study} already has {method.name}, as {twin}")
        _check_serves(study, method)
    check_differ([*study.titles, *found])
    return added


def _check_serves(study: Study, method: MethodVersion) -> None:
    """Refuses a method that lacks a crop of one of the study's photos, or was trained on one."""
    stimuli = study.wave_stimuli.exclude(role=CHECK).order_by("name")
    if method.kind != COMPUTED:
        served = photos_served_by(method, study.shapes)
        photos = dict(stimuli.values_list("photo", "name"))
        if lacking := [name for photo, name in photos.items() if photo not in served]:
            at_shapes = f" at each of {listed(study.aspects)}" if any(study.shapes) else ""
            raise InputError(
                f"a wave shows the same photos, and {method} has no crop of"
                f" {listed(lacking, 4)}{at_shapes}; import what is missing"
            )
    check_people_are_known([method], stimuli.values_list("photo", flat=True), study.shapes)
    if study.keep_trained_photos or not len(method.training_photos):
        return
    marks = set(stimuli.filter(role=TRIAL).values_list("photo__fingerprint", flat=True))
    if trained_on := [
        mark for mark in marks if was_trained_on(int(mark, 16), method.training_photos)
    ]:
        raise InputError(
            f"{method} was trained or fitted on {counted(len(trained_on), 'photo')} of this study,"
            " which would flatter it; clone the study, which leaves them out"
        )
