"""A study's results as they stand. They are worked out again only when something has changed."""

import threading
from dataclasses import dataclass
from functools import lru_cache

from django.db.models import Sum

from studysite.participation.standings import Tally, standings, tally
from studysite.participation.vote_frames import rules_of, table_of
from studysite.stats.estimation.analysis import Analysis, analyse
from studysite.studies.models import Study

_working = threading.Lock()  # a page and its figures ask at once


@dataclass
class Results:
    analysis: Analysis
    tally: Tally


def results_of(study: Study) -> Results:
    # After an undo, another answer brings the steps back to the same sum.
    steps = study.visits.aggregate(Sum("step"), Sum("number"), Sum("undos"))
    with _working:
        return _results(
            study, study.created, study.revision, tuple(study.titles.items()), *steps.values()
        )


@lru_cache(maxsize=16)
def _results(study: Study, *state: object) -> Results:
    found = standings(study)
    return Results(analyse(table_of(study, found), rules_of(study)), tally(found))
