"""Which stimuli a draft should have, and how those that it has differ. Nothing here writes."""

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from cropping.common.errors import InputError
from studysite.crops import catalogue
from studysite.crops.models import MethodVersion
from studysite.stats.tables.table import CHECK, PRACTICE
from studysite.studies.models import Study
from studysite.studies.models.options import TRIAL
from studysite.studies.pools import Candidate, Pool, photos_served_by, pool_of
from studysite.studies.rendering import OUTDATED, recipe_of
from studysite.work.models import CANCELLED, PENDING


class StimulusKey(NamedTuple):
    """The fields that say which stimulus it is. While they stay, its options are kept."""

    role: str
    photo_id: int
    name: str
    dataset: str
    aspect: str
    recipe: str


@dataclass
class Changes:
    left_out: dict[str, int]  # counts of photos, by the reason
    missing: list[StimulusKey] = field(default_factory=list)  # in the order of the draw
    stale: list[int] = field(default_factory=list)  # stimuli
    photos_to_crop: set[int] = field(default_factory=set)


def changes_needed(study: Study) -> Changes:
    """What would bring its stimuli up to date with its settings, sets and methods."""
    pool = pool_of(study, study.image_sets.all())
    recipes = {
        (role, shape): recipe_of(study, role, shape)
        for role in (TRIAL, PRACTICE, CHECK)
        for shape in study.shapes
    }
    wanted = dict.fromkeys(
        StimulusKey(role, *candidate, shape, recipes[role, shape])
        for role, candidate, shape in _roles(study, pool)
    )
    mended = _fully_served(study) if study.stimuli.exclude(problem="").exists() else set()
    changes = Changes(dict(pool.left_out))
    stimuli = study.stimuli.values_list("pk", "state", "problem", *StimulusKey._fields)
    for pk, state, problem, *values in stimuli:
        key = StimulusKey(*values)
        deserves_another_try = (
            state == CANCELLED or problem == OUTDATED or (problem and key.photo_id in mended)
        )
        if key not in wanted or deserves_another_try:
            changes.stale.append(pk)
            continue
        del wanted[key]
        if state == PENDING:
            changes.photos_to_crop.add(key.photo_id)
    changes.missing = list(wanted)
    changes.photos_to_crop.update(key.photo_id for key in wanted)
    return changes


def names_today(study: Study) -> dict[str, str]:
    """The names now of those of its methods that are still offered, by its names for them."""
    offered = filter(catalogue.is_offered, study.methods)
    return {method.name: catalogue.name_today(method) for method in offered}


def methods_today(study: Study) -> dict[str, MethodVersion]:
    """The version that each of its methods has now, by its names for them. All must be offered."""
    names = names_today(study)
    for method in study.methods:
        if method.name not in names:
            name = catalogue.name_today(method)
            raise InputError(f"the method {name} is retired or erased; take it out of the draft")
    return {earlier: catalogue.current(name) for earlier, name in names.items()}


def _fully_served(study: Study) -> set[int]:
    """The photos that no method lacks a crop of, as after a retry or a further import."""
    return set.intersection(*(photos_served_by(method, study.shapes) for method in study.methods))


def _roles(study: Study, pool: Pool) -> Iterator[tuple[str, Candidate, str]]:
    """Each stimulus's role, photo and shape. No two photos have one name."""
    name_counts = Counter(candidate.name for candidate in pool.sampled)
    names: set[str] = set()
    for candidate in pool.sampled:
        name = candidate.name
        if name_counts[name] > 1:
            name = f"{candidate.dataset}/{name}"
        while name in names:
            name += "_"
        names.add(name)
        yield from ((TRIAL, candidate._replace(name=name), shape) for shape in study.shapes)
    # Practice and checks use photos that are not judged, as far as there are any.
    roles = [PRACTICE] * study.practice_trials + [CHECK] * study.checks
    candidates, shapes = pool.spare + pool.sampled[::-1], itertools.cycle(study.shapes)
    for role, candidate, shape in zip(roles, candidates, shapes, strict=False):
        yield role, candidate._replace(name=f"{role}/{candidate.dataset}/{candidate.name}"), shape
