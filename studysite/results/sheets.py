"""A study's votes and people as CSV files, which are written as they are sent."""

from collections.abc import Iterator

import pandas as pd

from cropping.tables import as_text_cell
from studysite.results.reports.spreadsheets import csv_text
from studysite.studies.models import Study
from studysite.studies.standings import Standing
from studysite.studies.vote_frames import vote_frames

_TEXT = ("image", "dataset", "shown", "chosen", "worst", "excluded", "study")


def timed(frame: pd.DataFrame) -> pd.DataFrame:
    times = pd.to_datetime(frame["time"], utc=True, format="ISO8601").dt.tz_localize(None)
    return frame.assign(
        time=pd.Series(times.to_numpy("datetime64[ms]").astype(str), frame.index) + "Z"
    )


def votes_csv(study: Study, found: dict[int, Standing]) -> Iterator[str]:
    for number, frame in enumerate(map(timed, vote_frames(study, found, details=True))):
        for name in _TEXT:
            frame[name] = frame[name].map(
                {text: as_text_cell(text) for text in frame[name].unique()}
            )
        yield csv_text([frame.columns] * (not number) + frame.to_numpy().tolist(), is_safe=True)


def participants_csv(study: Study, found: dict[int, Standing]) -> str:
    header = (
        "participant status excluded flags place consent_version consented completed age"
        " experience comment simulated"
    )
    visits = study.visits.select_related("place").defer("place__plan").order_by("number")
    rows = [
        (
            str(visit),
            found[visit.pk].status,
            found[visit.pk].reason,
            " ".join(visit.flags),
            visit.place.number + 1,
            visit.consent_version,
            visit.consented,
            visit.completed,
            visit.answers.get("age"),
            visit.answers.get("experience"),
            visit.comment,
            study.simulated,
        )
        for visit in visits
        if visit.pk in found
    ]
    return csv_text([header.split(), *rows])


def payments_csv(study: Study) -> str:
    """The one file with recruitment ids. It has no pseudonyms, so it doesn't lead to the votes."""
    rows = [
        (
            visit.recruit_details.get("survey_code", visit.recruit),
            visit.recruit_details.get("SESSION_ID"),
            bool(visit.completed),
            visit.paid,
            visit.excluded,
        )
        for visit in study.visits.exclude(recruit="").order_by("recruit")
    ]
    return csv_text([("id", "session", "completed", "paid", "excluded"), *rows])
