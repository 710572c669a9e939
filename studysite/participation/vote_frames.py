"""A study's stored answers as the table that is exported and analysed, a few people at a time."""

import json
from collections.abc import Iterator
from functools import lru_cache

import pandas as pd
from django.db import connection

from studysite.participation import standings as status
from studysite.participation.caveats import caveats_of
from studysite.participation.models import Vote
from studysite.participation.models.visits import early_stop, pseudonym
from studysite.participation.standings import Standing, standings
from studysite.stats.design.looks import look_levels
from studysite.stats.estimation.rules import Rules
from studysite.stats.tables.notation import write_boxes
from studysite.stats.tables.table import SURPLUS, TIE, VOTE, VoteTable, vote_table
from studysite.studies.lifecycle import check_not_deleted
from studysite.studies.models import Study

_STORED = ("visit", "stimulus", "kind", "shown", "answer")
_MEASUREMENTS = ("time", "milliseconds", "window", "displayed")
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
        self.study, self.task = study, study.task
        self.people = pd.DataFrame(people.values(), list(people), list(Standing._fields))
        self.people["participant"] = self.people["number"].map(pseudonym)
        stimuli = list(study.stimuli.values_list("pk", "name", "dataset", "options"))
        self.photos = pd.DataFrame(stimuli, columns=["pk", "image", "dataset", "options"])
        self.photos = self.photos.set_index("pk")
        self.boxes = {
            pk: {method: option["box"] for option in options for method in option["methods"]}
            for pk, _, _, options in stimuli
        }
        self.fields = list(_STORED)
        self.columns = ["participant", "image", "dataset", *self.task.columns]
        self.columns += ["kind", "excluded", "simulated", "boxes"]
        if details:
            self.fields += ["step", *_MEASUREMENTS]
            self.columns += ["step", *self.task.detail_columns, *_MEASUREMENTS]
        self.columns.append("study")
        self.decoded = lru_cache(_TRIALS_REMEMBERED)(json.loads)
        self.task_cells = lru_cache(_TRIALS_REMEMBERED)(self._task_cells)
        self.boxes_cell = lru_cache(_TRIALS_REMEMBERED)(self._boxes_cell)

    def frame(self, visits: list[int]) -> pd.DataFrame:
        votes = self._stored(visits)
        stimuli, shown, answers = (votes[name].tolist() for name in ("stimulus", "shown", "answer"))
        task_cells = pd.DataFrame(
            list(map(self.task_cells, shown, answers)),
            columns=[*self.task.columns, *self.task.detail_columns],
            dtype=object,
        )
        person = self.people.loc[votes["visit"].astype(int)]
        photo = self.photos.loc[votes["stimulus"].astype(int)]
        is_surplus = (person["status"] == status.SURPLUS).to_numpy() & votes["kind"].isin(
            [VOTE, TIE]
        )
        return votes.assign(
            **{name: task_cells[name] for name in task_cells.columns},
            participant=person["participant"].to_numpy(),
            image=photo["image"].to_numpy(),
            dataset=photo["dataset"].to_numpy(),
            kind=votes["kind"].mask(is_surplus, SURPLUS),
            excluded=person["reason"].to_numpy(),
            simulated=str(self.study.simulated).lower(),
            boxes=pd.Series(list(map(self.boxes_cell, stimuli, shown)), dtype=object),
            study=self.study.slug,
        )[self.columns]

    def _stored(self, visits: list[int]) -> pd.DataFrame:
        """The rows as the database gives them, with their JSON still as text."""
        votes = Vote.objects.filter(visit__in=visits or [0]).order_by("visit", "step")
        with connection.cursor() as cursor:  # the ORM would decode each row's JSON anew
            cursor.execute(*votes.values_list(*self.fields).query.sql_with_params())
            return pd.DataFrame(cursor.fetchall(), columns=self.fields, dtype=object)

    def _task_cells(self, shown: str, answer: str) -> tuple[object, ...]:
        return self.task.cells(self.decoded(shown), self.decoded(answer))

    def _boxes_cell(self, stimulus: int, shown: str) -> str:
        return write_boxes([self.boxes[stimulus][methods[0]] for methods in self.decoded(shown)])


def table_of(study: Study, people: dict[int, Standing] | None = None) -> VoteTable:
    """The answers of these visits, or of all, as the study's task analyses them."""
    return vote_table(pd.concat(vote_frames(study, people), ignore_index=True))


def rules_of(study: Study, look: int | None = None) -> Rules:
    """The rules that tests follow: those of the end, unless a `look` is named or has stopped it."""
    if look is None and (stop := early_stop(study)):
        look = stop.participants
    levels = look_levels(study.looks, study.participants or 1)
    level = levels[-1 if look is None else study.looks.index(look)]
    is_held = not study.revealed and look is None
    return Rules(study.primary, level, is_held, study.titles, list(caveats_of(study)))
