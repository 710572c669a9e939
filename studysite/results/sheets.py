"""A study's votes and people as CSV files, which are written as they are sent."""

from collections.abc import Iterator

import pandas as pd
from django.db.models import F

from cropping.tables.formulas import as_text_cell
from studysite.participation.models import Credit, UncountedAnswer
from studysite.participation.standings import Standing
from studysite.participation.vote_frames import design_columns, vote_frames
from studysite.results.reports.spreadsheets import csv_text
from studysite.stats.tables.table import ASPECT, FREE, GROUP, WAVE
from studysite.studies.models import Stimulus, Study
from studysite.studies.questions import closed_columns, questions_of, typed_cell

_NAMES = ("image", "dataset", "excluded", "study")  # users write these, and the methods' names


def timed(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with its times as ISO text, in UTC, to the millisecond."""
    times = pd.to_datetime(frame["time"], utc=True, format="ISO8601").dt.tz_localize(None)
    return frame.assign(
        time=pd.Series(times.to_numpy("datetime64[ms]").astype(str), frame.index) + "Z"
    )


def votes_csv(study: Study, people: dict[int, Standing]) -> Iterator[str]:
    """The table of answers in parts, with no cell that a spreadsheet would run."""
    for number, frame in enumerate(map(timed, vote_frames(study, people, details=True))):
        for name in (*_NAMES, *study.task.columns, *design_columns(study), *closed_columns(study)):
            cells = {
                value: as_text_cell(value) if isinstance(value, str) else value
                for value in frame[name].unique().tolist()
            }
            if any(cell != value for value, cell in cells.items()):
                frame[name] = frame[name].map(cells)
        if number == 0:
            yield csv_text([list(frame.columns)], is_safe=True)
        yield csv_text(frame.to_numpy().tolist(), is_safe=True)


def participants_csv(study: Study, people: dict[int, Standing], free_text: bool) -> str:
    """A row for each visit. What people typed can name them, so it is there only if asked for."""
    header = (
        "participant status excluded flags place consent_version consented completed age"
        " experience comment simulated undos"
    )
    of_place = [column for column in design_columns(study) if column in (GROUP, WAVE)]
    questions = questions_of(study)
    visits = study.visits.select_related("place").defer("place__schedule").order_by("number")
    rows = [
        (
            str(visit),
            people[visit.pk].status,
            people[visit.pk].reason,
            " ".join(visit.all_flags),
            visit.place.number + 1,
            visit.consent_version,
            visit.consented,
            visit.completed,
            visit.answers.get("age"),
            visit.answers.get("experience"),
            typed_cell(visit.comment, free_text),
            study.simulated,
            visit.undos,
            *(getattr(visit.place, column) for column in of_place),
            *(cell for each in questions for cell in each.own_cells(visit.answers, free_text)),
        )
        for visit in visits
        if visit.pk in people
    ]
    of_questions = [column for question in questions for column in question.own_columns]
    return csv_text([[*header.split(), *of_place, *of_questions], *rows])


def uncounted_csv(study: Study) -> str:
    """The answers that were taken back, or that came after the close."""
    task, of_design = study.task, design_columns(study)
    header = ["participant", "image", "dataset", "step", "kind", *task.columns]
    header += [*task.detail_columns, "time", "milliseconds", "undone", "after_close", "simulated"]
    answers = UncountedAnswer.objects.filter(visit__study=study).select_related("visit", "stimulus")
    answers = answers.annotate(group=F("visit__place__group"))
    rows = [
        (
            str(answer.visit),
            answer.stimulus.name,
            answer.stimulus.dataset,
            answer.step,
            answer.kind,
            *task.cells(options, part),
            answer.time,
            answer.milliseconds,
            answer.undone,
            answer.is_late,
            study.simulated,
            *_design_cells(answer.stimulus, answer.group, of_design),
        )
        for answer in answers.order_by("visit__number", "pk").iterator()
        for options, part in task.split(answer.shown, answer.answer)
    ]
    return csv_text([[*header, *of_design], *rows])


def _design_cells(stimulus: Stimulus, group: str, columns: list[str]) -> list[object]:
    cells = {ASPECT: stimulus.aspect or FREE, GROUP: group, WAVE: stimulus.wave}
    return [cells[column] for column in columns]


def payments_csv(study: Study) -> str:
    """Whom to pay. It is the one file with recruitment ids, and so it has no pseudonyms."""
    service = study.service
    header = ["id", "session", "completed", "paid", "excluded"]
    if study.screens:
        header.append("screened_out")
    rows = [
        (
            service.payee(visit.recruit),
            service.submission_of(visit.recruit_details),
            bool(visit.completed),
            visit.paid,
            visit.excluded,
            visit.screened_out,
        )
        for visit in study.visits.exclude(recruit="").order_by("recruit")
    ]
    owed = Credit.objects.filter(visit__study=study, visit__erased=True).exclude(survey_code="")
    rows += [(credit.survey_code, None, True, False, "erased", False) for credit in owed]
    return csv_text([header, *(row[: len(header)] for row in rows)])
