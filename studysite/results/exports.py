"""Everything about a study's results, as files."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from django.conf import settings

from studysite.core import files
from studysite.core.stored import files_of
from studysite.core.zipping import Member, zipped
from studysite.participation.rules import note_tests_seen, rules_of
from studysite.participation.standings import standings
from studysite.participation.vote_frames import vote_frames
from studysite.results import sheets
from studysite.results.design import frozen_design
from studysite.results.methods_paragraph import methods_text
from studysite.results.photo_sheets import PHOTO_SHEETS, as_tables, photo_sheets
from studysite.results.reports.files import json_text, report_files
from studysite.stats.estimation.analysis import analyse
from studysite.stats.exports.archive import DESIGN_FILE, VOTES_FILE
from studysite.stats.tables.table import read_votes
from studysite.studies.lifecycle import check_not_deleted
from studysite.studies.models import Study


def archive(study_id: int, with_images: bool) -> Iterable[bytes]:
    """The export as a ZIP, in parts."""
    return zipped(export_files(Study.objects.get(pk=study_id), with_images))


def _votes_json(study: Study) -> Iterator[str]:
    yield "["
    frames = (frame for frame in vote_frames(study, details=True) if len(frame))
    for number, frame in enumerate(map(sheets.timed, frames)):
        if number:
            yield ","
        yield frame.assign(simulated=study.simulated).to_json(orient="records")[1:-1]
    yield "]"


def _photo_sheet(name: str, study: Study) -> list[str]:
    return [PHOTO_SHEETS[name](study)]


SHEETS: dict[str, Callable[[Study], Iterable[str]]] = {
    **{name: partial(_photo_sheet, name) for name in PHOTO_SHEETS},
    "votes.csv": lambda study: sheets.votes_csv(study, standings(study)),
    "votes.json": _votes_json,
    "participants.csv": lambda study: [sheets.participants_csv(study, standings(study))],
    "uncounted.csv": lambda study: [sheets.uncounted_csv(study)],
}


def sheet(study_id: int, name: str) -> Iterator[bytes]:
    """One of `SHEETS`, in parts."""
    study = Study.objects.get(pk=study_id)
    for part in SHEETS[name](study):
        yield part.encode()
    check_not_deleted(study)


def export_files(study: Study, with_images: bool = False) -> Iterator[Member]:
    """Yields each file of the export. Its content must be used up before the next is asked for.

    The numbers come from the exported votes themselves, even while more votes arrive.
    """
    note_tests_seen(study)
    visits, rules, of_photos = standings(study), rules_of(study), photo_sheets(study)
    with files.scratch_folder() as folder:
        yield VOTES_FILE, _also_into(folder / VOTES_FILE, sheets.votes_csv(study, visits))
        analysis = analyse(read_votes(folder / VOTES_FILE, rules.by, as_tables(of_photos)), rules)
    analysis.simulated = study.simulated
    texts = {
        **of_photos,
        "participants.csv": sheets.participants_csv(study, visits),
        "uncounted.csv": sheets.uncounted_csv(study),
        # Sorted, because PostgreSQL does not keep the order of keys.
        DESIGN_FILE: json_text(frozen_design(study, rules), sort_keys=True),
        "methods.md": methods_text(study, analysis, visits),
        "codebook.md": (settings.PACKAGE / "results" / "codebook.md").read_text(encoding="utf-8"),
    }
    for name, text in texts.items():
        yield name, [text.encode()]
    yield from report_files(analysis)
    if with_images:
        for name in (*files_of(study.opened_stimuli), *files_of(study.examples.all())):
            yield name, [files.read(name)]
    check_not_deleted(study)


def _also_into(path: Path, parts: Iterable[str]) -> Iterator[bytes]:
    """Yields the parts as bytes, and writes them to a file as they pass."""
    with path.open("wb") as copy:
        for part in map(str.encode, parts):
            copy.write(part)
            yield part
