"""A study's votes as the vote table, a few participants at a time."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from django.db import connection

from studysite.participation import standings as status
from studysite.participation.caveats import caveats_of
from studysite.participation.models import Vote
from studysite.participation.models.visits import pseudonym
from studysite.participation.standings import Standing, standings
from studysite.stats.design.looks import look_levels
from studysite.stats.estimation.analysis import Rules
from studysite.stats.tables.table import SURPLUS, TIE, VOTE, VoteTable, vote_table
from studysite.studies.models import Study

COLUMNS = (
    "participant",
    "image",
    "dataset",
    "shown",
    "chosen",
    "worst",
    "kind",
    "excluded",
    "simulated",
    "boxes",
)
DETAILS = ("step", "position", "time", "milliseconds", "window", "displayed")
_ROWS_AT_ONCE = 20_000


def vote_frames(
    study: Study, found: dict[int, Standing] | None = None, details: bool = False
) -> Iterator[pd.DataFrame]:
    """At least one frame. No query stays open between them, so a slow download blocks nothing."""
    found = standings(study) if found is None else found
    people = pd.DataFrame(found.values(), index=list(found), columns=list(Standing._fields))
    people["participant"] = people["number"].map(pseudonym)
    photos = pd.DataFrame(
        study.stimuli.values_list("pk", "name", "dataset"), columns=["pk", "image", "dataset"]
    ).set_index("pk")
    fields = ["visit", "stimulus", "kind", "shown", "chosen", "worst", "boxes", *DETAILS * details]
    visits, at_once = list(found), min(900, _ROWS_AT_ONCE // study.photos_per_visit)
    for start in range(0, len(visits) or 1, at_once):
        votes = Vote.objects.filter(visit__in=visits[start : start + at_once] or [0])
        with connection.cursor() as cursor:  # the ORM's own work on each row would double the time
            cursor.execute(
                *votes.order_by("visit", "step").values_list(*fields).query.sql_with_params()
            )
            frame = pd.DataFrame(cursor.fetchall(), columns=fields, dtype=object)
        person, photo = (
            people.loc[frame["visit"].astype(int)],
            photos.loc[frame["stimulus"].astype(int)],
        )
        is_surplus = (person["status"] == status.SURPLUS).to_numpy() & frame["kind"].isin(
            [VOTE, TIE]
        )
        yield frame.assign(
            participant=person["participant"].to_numpy(),
            image=photo["image"].to_numpy(),
            dataset=photo["dataset"].to_numpy(),
            kind=np.where(is_surplus, SURPLUS, frame["kind"]),
            excluded=person["reason"].to_numpy(),
            simulated=str(study.simulated).lower(),
            study=study.slug,
        )[[*COLUMNS, *DETAILS * details, "study"]]


def table_of(study: Study, found: dict[int, Standing] | None = None) -> VoteTable:
    return vote_table(pd.concat(vote_frames(study, found), ignore_index=True))


def rules_of(study: Study, look: int | None = None) -> Rules:
    """At the end, unless a `look` is named or has stopped the study."""
    if look is None and (stop := study.early_stop()):
        look = stop.participants
    levels = look_levels(study.looks, study.participants or 1)
    level = levels[-1 if look is None else study.looks.index(look)]
    is_held = not study.revealed and look is None
    return Rules(study.primary, level, is_held, study.titles, list(caveats_of(study)))
