"""A study's votes and people as CSV files, which are written as they are sent."""

from collections.abc import Iterator

import pandas as pd

from cropping.tables.formulas import as_text_cell
from studysite.participation.models import Credit, UncountedAnswer
from studysite.participation.models.visits import pseudonym
from studysite.participation.sona import survey_code
from studysite.participation.standings import Standing
from studysite.participation.vote_frames import vote_frames
from studysite.results.reports.spreadsheets import csv_text
from studysite.studies.models import Study

_TEXT = ("image", "dataset", "shown", "chosen", "worst", "excluded", "study")


def timed(frame: pd.DataFrame) -> pd.DataFrame:
    times = pd.to_datetime(frame["time"], utc=True, format="ISO8601").dt.tz_localize(None)
    return frame.assign(
        time=pd.Series(times.to_numpy("datetime64[ms]").astype(str), frame.index) + "Z"
    )


def votes_csv(study: Study, found: dict[int, Standing]) -> Iterator[str]:
    for number, frame in enumerate(map(timed, vote_frames(study, found, details=True))):
        for name in _TEXT:
            cells = {text: as_text_cell(text) for text in frame[name].unique().tolist()}
            if any(cell != text for text, cell in cells.items()):
                frame[name] = frame[name].map(cells)
        yield csv_text([frame.columns] * (not number) + frame.to_numpy().tolist(), is_safe=True)


def participants_csv(study: Study, found: dict[int, Standing]) -> str:
    header = (
        "participant status excluded flags place consent_version consented completed age"
        " experience comment simulated undos"
    )
    visits = study.visits.select_related("place").defer("place__plan").order_by("number")
    rows = [
        (
            str(visit),
            found[visit.pk].status,
            found[visit.pk].reason,
            " ".join(visit.all_flags),
            visit.place.number + 1,
            visit.consent_version,
            visit.consented,
            visit.completed,
            visit.answers.get("age"),
            visit.answers.get("experience"),
            visit.comment,
            study.simulated,
            visit.undos,
        )
        for visit in visits
        if visit.pk in found
    ]
    return csv_text([header.split(), *rows])


def uncounted_csv(study: Study) -> str:
    """The answers that were taken back, or that came after the close."""
    columns = {
        "image": "stimulus__name",
        "dataset": "stimulus__dataset",
        **{name: name for name in ("step", "kind", "shown", "chosen", "worst", "position")},
        **{name: name for name in ("time", "milliseconds", "undone")},
        "after_close": "is_late",
    }
    answers = UncountedAnswer.objects.filter(visit__study=study).order_by("visit__number", "pk")
    rows = [
        (pseudonym(number), *cells, study.simulated)
        for number, *cells in answers.values_list("visit__number", *columns.values())
    ]
    return csv_text([("participant", *columns, "simulated"), *rows])


def payments_csv(study: Study) -> str:
    """The one file with recruitment ids. It has no pseudonyms, so it doesn't lead to the votes."""
    rows = [
        (
            survey_code(visit),
            visit.recruit_details.get("SESSION_ID"),
            bool(visit.completed),
            visit.paid,
            visit.excluded,
        )
        for visit in study.visits.exclude(recruit="").order_by("recruit")
    ]
    owed = Credit.objects.filter(visit__study=study, visit__erased=True).exclude(survey_code="")
    rows += [(credit.survey_code, None, True, False, "erased") for credit in owed]
    return csv_text([("id", "session", "completed", "paid", "excluded"), *rows])
