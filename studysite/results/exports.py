"""Everything about a study's results, as files."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from django.conf import settings
from django.http import QueryDict

from cropping.common.errors import InputError
from studysite.core import files
from studysite.core.zipping import Member, zipped
from studysite.participation.rules import note_tests_seen, rules_of
from studysite.participation.standings import standings
from studysite.participation.vote_frames import vote_frames
from studysite.results import sheets
from studysite.results.current import results_of
from studysite.results.design import frozen_design
from studysite.results.examples.choice import CHOICE_KEYS, read_choice
from studysite.results.examples.figure import figure_of
from studysite.results.gallery import count_by_photo
from studysite.results.image_paths import instruction_path
from studysite.results.methods_paragraph import methods_text
from studysite.results.photo_sheets import PHOTO_SHEETS, as_tables, photo_sheets
from studysite.results.reports.files import json_text, report_files, with_their_list
from studysite.stats.estimation.analysis import analyse
from studysite.stats.exports.archive import DESIGN_FILE, VOTES_FILE
from studysite.stats.tables.table import VoteTable, read_votes
from studysite.studies.lifecycle import check_not_deleted
from studysite.studies.models import Study
from studysite.studies.models.options import option_file
from studysite.studies.models.registrations import registration_of


def archive(
    study_id: int, with_images: bool, examples: str = "", free_text: bool = False
) -> Iterable[bytes]:
    """The export as a ZIP, in parts."""
    return zipped(export_files(Study.objects.get(pk=study_id), with_images, examples, free_text))


def asked_examples(study: Study, query: QueryDict) -> str:
    """The query for `archive` if it chooses a figure. A download can't be refused once it runs."""
    if not any(key in query for key in CHOICE_KEYS):
        return ""
    figure_of(study, results_of(study).by_photo, read_choice(study, query))
    return query.urlencode()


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
    "participants.csv": lambda study: [
        sheets.participants_csv(study, standings(study), free_text=True)
    ],
    "uncounted.csv": lambda study: [sheets.uncounted_csv(study)],
}


def sheet(study_id: int, name: str) -> Iterator[bytes]:
    """One of `SHEETS`, in parts."""
    study = Study.objects.get(pk=study_id)
    for part in SHEETS[name](study):
        yield part.encode()
    check_not_deleted(study)


def export_files(
    study: Study, with_images: bool = False, examples: str = "", free_text: bool = False
) -> Iterator[Member]:
    """Yields each file of the export. Its content must be used up before the next is asked for.

    The numbers come from the exported votes themselves, even while more votes arrive. `examples`
    is the query of an address that chooses the figure of examples. People publish an export, so it
    has what participants typed only with `free_text`.
    """
    note_tests_seen(study)
    visits, rules, of_photos = standings(study), rules_of(study), photo_sheets(study)
    with files.scratch_folder() as folder:
        yield VOTES_FILE, _also_into(folder / VOTES_FILE, sheets.votes_csv(study, visits))
        table = read_votes(folder / VOTES_FILE, rules.by, as_tables(of_photos))
    analysis, design = analyse(table, rules), frozen_design(study, rules)
    analysis.simulated = study.simulated
    texts = {
        **of_photos,
        "participants.csv": sheets.participants_csv(study, visits, free_text),
        "uncounted.csv": sheets.uncounted_csv(study),
        # Sorted, because PostgreSQL does not keep the order of keys.
        DESIGN_FILE: json_text(design, sort_keys=True),
        "methods.md": methods_text(study, analysis, visits),
        "codebook.md": (settings.PACKAGE / "results" / "codebook.md").read_text(encoding="utf-8"),
    }
    if registration := registration_of(study):
        texts["preregistration.md"] = registration.text
    for name, text in texts.items():
        yield name, [text.encode()]
    yield from report_files(analysis)
    # People publish the export without images, so it shows no photo unless a figure is asked for.
    figure = _examples(study, table, examples) if with_images or examples else ()
    yield from with_their_list(chain(figure, _images(study, design) if with_images else ()))
    check_not_deleted(study)


def _examples(study: Study, table: VoteTable, query: str) -> Iterator[Member]:
    """The figure of examples. A study with no crops to show lacks the default one."""
    try:
        figure = figure_of(study, count_by_photo(table), read_choice(study, QueryDict(query)))
    except InputError:
        if query:
            raise
    else:
        yield from figure.files("examples")


def _images(study: Study, design: dict[str, Any]) -> Iterator[Member]:
    """The images that participants were shown, where the design says that they are."""
    for photo in design["photos"]:
        for picture in filter(None, (photo["reference"], *photo["options"])):
            yield picture["path"], [files.read(option_file(picture["file"]))]
    for position, example in enumerate(study.examples.all(), start=1):
        yield instruction_path(position), [files.read(example.file)]


def _also_into(path: Path, parts: Iterable[str]) -> Iterator[bytes]:
    """Yields the parts as bytes, and writes them to a file as they pass."""
    with path.open("wb") as copy:
        for part in map(str.encode, parts):
            copy.write(part)
            yield part
