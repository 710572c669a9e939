"""Computes all that the pages show of a study's votes, and tells whether that still holds."""

import hashlib
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from django.conf import settings
from django.db.models import Sum

from studysite.participation.rules import rules_of
from studysite.participation.standings import Tally, standings, tally
from studysite.participation.vote_frames import table_of
from studysite.results.gallery import PhotoVotes, count_by_photo
from studysite.results.photo_sheets import as_tables, photo_sheets
from studysite.results.reports import figures
from studysite.stats.estimation.analysis import Analysis, analyse
from studysite.stats.tables.photo_tables import PhotoTables
from studysite.studies.models import Study


@dataclass
class Results:
    analysis: Analysis
    tally: Tally
    by_photo: PhotoVotes
    stamp: str = ""  # of the progress that they were computed at, unless a snapshot holds them
    # SVGs that have been drawn, by the figure's name and whether it includes the excluded.
    drawn: dict[tuple[str, bool], bytes] = field(default_factory=dict)

    def draw_ahead(self) -> None:
        """Draws the figures of the dashboard's views. Those of splits can be very many."""
        for analysis in filter(None, [self.analysis, self.analysis.with_excluded]):
            for name in figures.names(analysis):
                if "-by-" not in name or name.endswith("-by-dataset"):
                    self.figure(analysis, name, "svg")

    def figure(self, analysis: Analysis, name: str, kind: str) -> bytes:
        """A figure of one of its analyses: that with the excluded, or that without."""
        if kind != "svg":
            return figures.draw(analysis, name, kind)
        key = name, analysis.includes_excluded
        if key not in self.drawn:
            self.drawn[key] = figures.draw(analysis, name, kind)
        return self.drawn[key]


def compute_results(study: Study, of_photos: PhotoTables | None = None) -> Results:
    visits = standings(study)
    table = table_of(study, visits, of_photos or as_tables(photo_sheets(study)))
    return Results(analyse(table, rules_of(study)), tally(visits), count_by_photo(table))


class Progress(NamedTuple):
    """How far a study has come. Every vote, undo, arrival and change of standing alters it."""

    revision: int
    trials: int
    visit_numbers: int
    undos: int  # after an undo, another answer brings the trials back to the same sum
    annotations: int  # rises with what is known of its photos, such as reference crops

    @property
    def stamp(self) -> str:
        return "-".join(map(str, self))


def progress_of(study: Study) -> Progress:
    sums = study.visits.aggregate(Sum("step"), Sum("number"), Sum("undos"))
    sums |= study.image_sets.aggregate(Sum("revision"))
    return Progress(study.revision, *(total or 0 for total in sums.values()))


def basis_of(study: Study, time: datetime) -> str:
    """A hash of all that can make the results of that time wrong, and not merely old.

    Erasing, excluding by hand, closing, revealing and stopping early are all logged as events.
    A rule may also exclude someone who had finished, which is not logged.
    """
    excluded = study.visits.filter(completed__lte=time).exclude(excluded="")
    facts = (
        _RELEASE,
        rules_of(study),
        study.events.count(),
        sorted(excluded.values_list("pk", flat=True)),
    )
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def _hash_release() -> str:
    """A hash of the code that computes results. A checkout changes without a new version number."""
    digest = hashlib.sha256()
    for path in sorted(settings.PACKAGE.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


_RELEASE = _hash_release()  # now, because an upgrade may replace the files of a running process
