"""What can't change once a study is open, and so is read once by each process."""

import threading
from copy import copy
from functools import lru_cache

from django.db import connection, transaction

from studysite.participation.models import Place
from studysite.studies.models import Layout, Study
from studysite.studies.models.study import CORRECTABLE, DRAFT
from studysite.studies.schedules import Design, Step

_CHANGING = ("state", *CORRECTABLE)
_loading = threading.Lock()


def study_at(slug: str) -> Study | None:
    """A crowd arrives here. Loading all of a study's columns would take a fifth of a join."""
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT id, {', '.join(_CHANGING)} FROM studies_study WHERE slug = %s", [slug]
        )
        pk, *values = cursor.fetchone() or [None]
    if pk is None or values[0] == DRAFT:
        return Study.objects.filter(pk=pk).first()
    study = copy(design_of(pk).study)
    vars(study).update(zip(_CHANGING, values, strict=True))
    return study


def design_of(study: int) -> Design:
    with _loading:  # a crowd that arrives at once loads it once
        return _design_of(study)


@lru_cache(maxsize=16)
def _design_of(study: int) -> Design:
    layout = Layout.objects.select_related("study").get(study=study)
    return Design.of(layout.study, layout.roles)


@lru_cache(maxsize=2048)
def plan_of(place: int) -> list[Step]:
    """Made when first needed, which keeps the work out of the lock that places are taken under."""
    row = Place.objects.filter(pk=place)
    study, number, plan = row.values_list("study", "number", "plan").get()
    if plan is None:
        plan = design_of(study).plan(number)
        with transaction.atomic():
            if not row.filter(plan__isnull=True).update(plan=plan):
                return plan_of(place)  # another request stored it first
    return [Step(*step) for step in plan]
