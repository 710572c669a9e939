"""Chooses a draft's photos, and asks for their crops and options."""

import hashlib
from collections import Counter
from collections.abc import Iterator

from django.db import transaction

from cropping.common.errors import InputError
from studysite.crops import catalogue
from studysite.crops.requesting import crops_of, is_usable, request_crops
from studysite.stats.tables.table import CHECK, PRACTICE
from studysite.studies.models import Arm, Stimulus, Study
from studysite.studies.models.options import TRIAL
from studysite.studies.models.study import DRAFT
from studysite.studies.pools import Candidate, pool_of
from studysite.studies.rendering import discard
from studysite.work.models import CANCELLED, GIVEN_UP, PENDING


@transaction.atomic
def prepare(study: Study, methods: list[str] | None = None) -> None:
    """Brings a draft up to date with its settings, sets and methods. Finished work is kept."""
    check_is_draft(study)
    if not methods:
        today = names_today(study)
        if gone := [method for method in study.methods if method.name not in today]:
            name = catalogue.name_today(gone[0])
            raise InputError(f"the method {name} is retired or erased; take it out of the draft")
        methods, study.primary = list(today.values()), today.get(study.primary, "")
    study.methods = [catalogue.current(name) for name in methods]
    study.arms.all().delete()
    Arm.objects.bulk_create(
        Arm(study=study, method=method, position=position)
        for position, method in enumerate(study.methods)
    )
    versions = [(method.name, method.digest) for method in study.methods]
    settings = (versions, study.aspect, study.merge_iou, study.seed)
    recipes = {
        TRIAL: _digest(settings),
        PRACTICE: _digest(settings),
        CHECK: _digest((*settings, study.trial_size)),
    }
    wanted = dict.fromkeys((role, *photo, recipes[role]) for role, photo in _roles(study))
    fields = ("role", "photo_id", "name", "dataset", "recipe")
    stale = []
    for pk, state, problem, *key in study.stimuli.values_list("pk", "state", "problem", *fields):
        if (
            tuple(key) in wanted
            and state != CANCELLED
            and not (problem and _is_mended(study, key[1]))
        ):
            del wanted[tuple(key)]
        else:
            stale.append(pk)
    discard(stale)
    Stimulus.objects.bulk_create(
        (Stimulus(study=study, **dict(zip(fields, key, strict=True))) for key in wanted),
        batch_size=1000,
    )
    waiting = study.stimuli.filter(state=PENDING)
    request_crops(set(waiting.values_list("photo", flat=True)), study.methods, study.aspect)
    study.save(update_fields=["left_out", "primary"])


def names_today(study: Study) -> dict[str, str]:
    """The names now of those of its methods that are still offered, by its names for them."""
    offered = filter(catalogue.is_offered, study.methods)
    return {method.name: catalogue.name_today(method) for method in offered}


@transaction.atomic
def check_is_draft(study: Study) -> None:
    if Study.objects.select_for_update().get(pk=study.pk).state != DRAFT:
        raise InputError("the study has opened, so its design can't change; clone it instead")


def _digest(settings: tuple[object, ...]) -> str:
    return hashlib.sha256(repr(settings).encode()).hexdigest()


def _is_mended(study: Study, photo: int) -> bool:
    """Whether the crops that a photo lacked have been retried since."""
    crops = crops_of(study.methods, study.aspect).filter(photo=photo)
    methods = {method.pk: method for method in study.methods}
    fitting = [
        crop
        for crop in crops.exclude(state__in=GIVEN_UP)
        if is_usable(crop, methods[crop.method_id], study.aspect)
    ]
    return len(fitting) == len(study.methods)


def _roles(study: Study) -> Iterator[tuple[str, Candidate]]:
    pool = pool_of(study, study.image_sets.all())
    sampled, spare, study.left_out = pool.sampled, pool.spare, dict(pool.left_out)
    repeated = {name for name, count in Counter(one.name for one in sampled).items() if count > 1}
    names: set[str] = set()
    for one in sampled:
        name = f"{one.dataset}/{one.name}" if one.name in repeated else one.name
        while name in names:
            name += "_"
        names.add(name)
        yield TRIAL, one._replace(name=name)
    # Practice and checks use photos that are not judged, as far as there are any.
    roles = [PRACTICE] * study.practice_trials + [CHECK] * study.checks
    for role, one in zip(roles, spare + sampled[::-1], strict=False):
        yield role, one._replace(name=f"{role}/{one.dataset}/{one.name}")
