"""A wave's pictures in memory, and the balanced order that its opening fixes."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from django.db.models import Max, Window
from django.db.models.functions import RowNumber

from studysite.stats.design import allocation, positions
from studysite.stats.tables.table import CHECK, PRACTICE
from studysite.studies.models import Study
from studysite.studies.models.options import TRIAL, Option, Picture
from studysite.work.models import DONE

Roles = dict[str, list[tuple[int, list[int]]]]  # each stimulus, with its options' balanced order


class Rendered(NamedTuple):
    """A stimulus that is ready to be shown."""

    pk: int
    role: str
    name: str
    dataset: str
    aspect: str
    width: int  # of the photo
    height: int
    reference: Picture
    options: list[Option]


def rendered_stimuli(study: Study, one_visit: bool = False) -> dict[int, Rendered]:
    """The wave's stimuli that are ready, by their keys: all, or enough for `one_visit`."""
    ready = study.wave_stimuli.filter(state=DONE, problem="").order_by("pk")
    if one_visit:
        rank = Window(RowNumber(), partition_by=["role", "dataset", "aspect"], order_by="pk")
        first = ready.annotate(rank=rank).filter(
            rank__lte=max(study.photos_per_visit, study.checks, study.practice_trials)
        )
        ready = ready.filter(pk__in=first.values("pk"))
    sizes = {"width": "photo__width", "height": "photo__height"}
    rows = ready.values_list(*(sizes.get(name, name) for name in Rendered._fields))
    return {row[0]: Rendered(*row) for row in rows}


def balanced_roles(study: Study, stimuli: Sequence[Rendered]) -> Roles:
    """Puts each role's stimuli in the order in which they are dealt, and balances their options."""
    rng = np.random.default_rng(study.seed)
    numbers: dict[str, int] = {}
    roles: Roles = {}
    for role in (TRIAL, PRACTICE, CHECK):
        of_role = [stimulus for stimulus in stimuli if stimulus.role == role]
        pool = (
            _going_on(study, _pool(of_role, study.shapes))
            if role == TRIAL
            else _by_dataset(of_role)
        )
        balancer, roles[role] = positions.Balancer(rng), []
        for stimulus in pool:
            methods = [
                [numbers.setdefault(name, len(numbers)) for name in option["methods"]]
                for option in stimulus.options
            ]
            roles[role].append((stimulus.pk, balancer.order(methods)))
    return roles


def _pool(stimuli: Sequence[Rendered], shapes: Sequence[str]) -> list[Rendered]:
    """The photos that have every shape, laid out as `allocation.photos_of_place` needs them."""
    by_name: dict[str, dict[str, Rendered]] = defaultdict(dict)
    for stimulus in stimuli:
        by_name[stimulus.name][stimulus.aspect] = stimulus
    photos = _by_dataset(
        [ready[shapes[0]] for ready in by_name.values() if len(ready) == len(shapes)]
    )
    datasets = np.unique([photo.dataset for photo in photos], return_inverse=True)[1].tolist()
    first_shapes = allocation.first_shapes(datasets, len(shapes))
    return [
        by_name[photo.name][shapes[(first + later) % len(shapes)]]
        for later in range(len(shapes))
        for photo, first in zip(photos, first_shapes, strict=True)
    ]


def _going_on(study: Study, pool: Sequence[Rendered]) -> list[Rendered]:
    """The pool from where earlier waves left off, so that a further one adds photos if it can."""
    if study.wave == 1:
        return list(pool)
    earlier = study.places.filter(wave__lt=study.wave).values("wave").annotate(last=Max("number"))
    places, shapes = sum(wave["last"] + 1 for wave in earlier), len(study.shapes)
    order = allocation.pool_after(
        places, len(pool) // shapes, study.photos_per_visit, study.photos_for_everyone, shapes
    )
    return [pool[index] for index in order.tolist()]


def _by_dataset(stimuli: Sequence[Rendered]) -> list[Rendered]:
    """The stimuli in an order of which any run holds each dataset in proportion."""
    by_dataset = defaultdict(list)
    for stimulus in stimuli:
        by_dataset[stimulus.dataset].append(stimulus)
    return allocation.interleaved([by_dataset[name] for name in sorted(by_dataset)])
