"""A study's stored answers as the table that is exported and analysed, a few people at a time."""

import itertools
import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import pandas as pd
from django.db import connection

from studysite.participation import standings as status
from studysite.participation.models import Visit, Vote
from studysite.participation.models.visits import pseudonym
from studysite.participation.standings import Standing, standings
from studysite.stats.tables.notation import write_boxes
from studysite.stats.tables.photo_tables import PhotoTables
from studysite.stats.tables.table import (
    ASPECT,
    FREE,
    GROUP,
    SURPLUS,
    TIE,
    VOTE,
    WAVE,
    VoteTable,
    vote_table,
)
from studysite.studies.lifecycle import check_not_deleted
from studysite.studies.models import Study
from studysite.studies.questions import closed_cells, closed_columns

_STORED = ("visit", "stimulus", "kind", "shown", "answer")
_MEASUREMENTS = ("time", "milliseconds", "window", "displayed")
_OPTIONS = "options"
_ROWS_AT_ONCE, _MOST_VISITS_AT_ONCE = 20_000, 900
_TRIALS_REMEMBERED = 100_000


def vote_frames(
    study: Study, people: dict[int, Standing] | None = None, details: bool = False
) -> Iterator[pd.DataFrame]:
    """The answers of these visits, or of all, in at least one frame.

    No query stays open between frames, so a slow reader blocks nothing.
    """
    people = standings(study) if people is None else people
    table = _AnswerTable(study, people, details)
    visits, at_once = (
        list(people),
        min(_MOST_VISITS_AT_ONCE, _ROWS_AT_ONCE // study.photos_per_visit),
    )
    for start in range(0, len(visits) or 1, at_once):
        frame = table.frame(visits[start : start + at_once])
        check_not_deleted(study)
        yield frame


class _AnswerTable:
    """Makes a study's rows. Many votes show the same options, so each text is made once."""

    def __init__(self, study: Study, people: dict[int, Standing], details: bool) -> None:
        self.study, self.task, self.questions = study, study.task, closed_columns(study)
        self.people = pd.DataFrame(people.values(), list(people), list(Standing._fields))
        self.people[WAVE] = self.people[WAVE].astype(str)
        self.people["participant"] = self.people["number"].map(pseudonym)
        columns = ("pk", "name", "dataset", "aspect", "options")
        stimuli = list(study.opened_stimuli.values_list(*columns))
        self.photos = pd.DataFrame(stimuli, columns=list(columns)).set_index("pk")
        self.photos[ASPECT] = self.photos[ASPECT].replace("", FREE)
        self.boxes = {
            pk: {method: option["box"] for option in options for method in option["methods"]}
            for pk, *_, options in stimuli
        }
        self.fields = list(_STORED)
        self.columns = ["participant", "image", "dataset", *self.task.columns]
        self.columns += ["kind", "excluded", "simulated", "boxes"]
        if details:
            self.fields += ["step", *_MEASUREMENTS]
            self.columns += ["step", *self.task.detail_columns, *_MEASUREMENTS]
        self.columns += ["study", *design_columns(study), *self.questions]
        self.decoded = lru_cache(_TRIALS_REMEMBERED)(json.loads)
        self.task_rows = lru_cache(_TRIALS_REMEMBERED)(self._task_rows)
        self.boxes_cell = lru_cache(_TRIALS_REMEMBERED)(self._boxes_cell)

    def frame(self, visits: list[int]) -> pd.DataFrame:
        votes = self._stored(visits)
        of_votes = list(map(self.task_rows, votes["shown"].tolist(), votes["answer"].tolist()))
        rows = list(itertools.chain.from_iterable(of_votes))
        if len(rows) != len(votes):
            votes = votes.loc[votes.index.repeat(list(map(len, of_votes)))].reset_index(drop=True)
        task_cells = pd.DataFrame(
            rows, columns=[_OPTIONS, *self.task.columns, *self.task.detail_columns], dtype=object
        )
        stimuli, shown = votes["stimulus"].tolist(), task_cells.pop(_OPTIONS).tolist()
        person = self.people.loc[votes["visit"].astype(int)]
        photo = self.photos.loc[votes["stimulus"].astype(int)]
        is_surplus = (person["status"] == status.SURPLUS).to_numpy() & votes["kind"].isin(
            [VOTE, TIE]
        )
        return votes.assign(
            **{name: task_cells[name] for name in task_cells.columns},
            **self._closed_answers(visits, votes["visit"].astype(int)),
            participant=person["participant"].to_numpy(),
            image=photo["name"].to_numpy(),
            dataset=photo["dataset"].to_numpy(),
            kind=votes["kind"].mask(is_surplus, SURPLUS),
            excluded=person["reason"].to_numpy(),
            simulated=str(self.study.simulated).lower(),
            boxes=pd.Series(list(map(self.boxes_cell, stimuli, shown)), dtype=object),
            study=self.study.slug,
            aspect=photo[ASPECT].to_numpy(),
            group=person[GROUP].to_numpy(),
            wave=person[WAVE].to_numpy(),
        )[self.columns]

    def _closed_answers(self, visits: list[int], of_rows: "pd.Series[int]") -> dict[str, Any]:
        """By column, what each row's participant answered to the closed questions."""
        if not self.questions:
            return {}
        answers = dict(Visit.objects.filter(pk__in=visits).values_list("pk", "answers"))
        cells = [closed_cells(self.study, answers.get(visit, {})) for visit in visits]
        table = pd.DataFrame(cells, visits, self.questions, dtype=object).loc[of_rows]
        return {column: table[column].to_numpy() for column in self.questions}

    def _stored(self, visits: list[int]) -> pd.DataFrame:
        """The rows as the database gives them, with their JSON still as text."""
        votes = Vote.objects.filter(visit__in=visits or [0]).order_by("visit", "step")
        with connection.cursor() as cursor:  # the ORM would decode each row's JSON anew
            cursor.execute(*votes.values_list(*self.fields).query.sql_with_params())
            return pd.DataFrame(cursor.fetchall(), columns=self.fields, dtype=object)

    def _task_rows(self, shown: str, answer: str) -> list[tuple[object, ...]]:
        """A vote's rows: in each, a method of every option that it is about, and then its cells."""
        return [
            (tuple(methods[0] for methods in options), *self.task.cells(options, part))
            for options, part in self.task.split(self.decoded(shown), self.decoded(answer))
        ]

    def _boxes_cell(self, stimulus: int, methods: tuple[str, ...]) -> str:
        return write_boxes([self.boxes[stimulus][method] for method in methods])


def design_columns(study: Study) -> list[str]:
    """Those of `aspect`, `group` and `wave` that say something in the study's table of answers."""
    applies = {
        # Where people draw, nothing else in the table tells that they had to keep to a shape.
        ASPECT: len(study.shapes) > 1 or (any(study.shapes) and not study.task.shows_options),
        GROUP: bool(study.groups),
        WAVE: study.wave > 1,
    }
    return [column for column in applies if applies[column]]


def table_of(
    study: Study,
    people: dict[int, Standing] | None = None,
    photo_tables: PhotoTables | None = None,
) -> VoteTable:
    """The answers of these visits, or of all, as the study's task analyses them."""
    frame = pd.concat(vote_frames(study, people), ignore_index=True)
    return vote_table(frame, closed_columns(study), photo_tables)
