"""A study as the simulator sees it, and how long a visit to it should take."""

from datetime import datetime
from functools import lru_cache

from studysite.stats.power import durations
from studysite.stats.power.simulation import Design, Merging, Tastes
from studysite.studies.models import Study
from studysite.studies.questions import TEXT, questions_of
from studysite.studies.schedules import merging_of


def minutes_a_visit(study: Study) -> int:
    """How long a visit should take, as the planner reckons it."""
    return _opened_minutes(study, study.created, study.wave) if study.opened else _minutes(study)


@lru_cache(maxsize=64)
def _opened_minutes(study: Study, created: datetime, wave: int) -> int:
    return _minutes(study)


def _minutes(study: Study) -> int:
    merging = merging_of(study)
    photos = len(merging) // len(study.shapes)
    return round(durations.minutes(simulated_design(study, photos, merging), Tastes()))


def simulated_design(study: Study, photos: int, merging: Merging) -> Design:
    """The simulator's design of a study. It has the primary method first."""
    names = list(study.titles)
    order = sorted(range(len(names)), key=lambda index: names[index] != study.primary)
    kinds = [question.kind for question in questions_of(study)]
    return Design(
        participants=study.participants or 1,
        images=photos,
        methods=len(names),
        photos_per_visit=study.photos_per_visit,
        shared_photos=study.photos_for_everyone,
        options_per_trial=study.options_per_trial,
        has_primary=bool(study.primary),
        looks=tuple(study.looks),
        practice_trials=study.practice_trials,
        checks=study.checks,
        repeats=study.repeats,
        merging=tuple(sorted(tuple(options[index] for index in order) for options in merging)),
        shapes=len(study.shapes),
        groups=tuple((name, places) for name, places in study.groups),
        questions=len(kinds) - kinds.count(TEXT),
        text_questions=kinds.count(TEXT),
        **study.task.simulator_settings(),
    )
