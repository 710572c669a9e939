"""A study's results for those who ask: as they stand, or the latest that a page can show now."""

import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from weakref import WeakValueDictionary

from django.db import OperationalError

from studysite.core import aside
from studysite.participation.rules import note_tests_seen
from studysite.results import refreshing, snapshots
from studysite.results.computing import Progress, Results, compute_results, progress_of
from studysite.results.models import Refresh, Scoring, Snapshot
from studysite.results.photo_sheets import as_tables, photo_sheets
from studysite.stats.tables.photo_tables import PhotoTables
from studysite.studies.models import Study
from studysite.studies.models.study import DRAFT

# A page and its figures ask at once, as may a script for several tables. One computes for all.
_computing_small, _computing_large = threading.Lock(), threading.Lock()
# The results that `_results` still holds, by their study, its revision and their stamp.
_recent: WeakValueDictionary[tuple[int, int, str], Results] = WeakValueDictionary()


@dataclass
class Showing:
    """What a page shows. A large study has no results until a snapshot of them is ready."""

    results: Results | None
    snapshot: Snapshot | None = None
    is_current: bool = True
    trouble: str = ""  # why no newer snapshot comes


def is_large(study: Study) -> bool:
    return progress_of(study).trials >= refreshing.LARGE


def results_of(study: Study) -> Results:
    """The results as they stand, however long that takes. Only a change has them computed anew."""
    if study.state == DRAFT:  # its photos and crops change, and its progress does not show that
        return compute_results(study)
    note_tests_seen(study)
    progress = progress_of(study)
    if progress.trials < refreshing.LARGE:
        # Scoring shows in the progress only once it has ended.
        scoring = Scoring.objects.filter(study=study).values_list("state", "last_photo").first()
        with _computing_small:
            return _results(study, progress, study.created, tuple(study.titles.items()), scoring)
    with _computing_large:
        snapshot = snapshots.find(study)
        if snapshot and snapshots.is_current(snapshot, study):
            return snapshots.results_in(snapshot.content)
        return snapshots.results_in(b"".join(aside.output_of(_new_content, study.pk)).decode())


def results_to_show(study: Study) -> Showing:
    """A small study's results as they stand, and a large one's latest, while newer ones come."""
    if not is_large(study):
        return Showing(results_of(study))
    note_tests_seen(study)
    if refreshing.is_due(study, snapshots.find(study)):
        refreshing.ask_for_snapshot(study)
    snapshot = snapshots.find(study)
    is_current = snapshot is not None and snapshots.is_current(snapshot, study)
    refresh = Refresh.objects.filter(study=study).first()
    return Showing(
        results=snapshots.results_in(snapshot.content) if snapshot else None,
        snapshot=snapshot,
        is_current=is_current,
        trouble=refresh.trouble if refresh and not is_current else "",
    )


def recent_results(study: Study, stamp: str) -> Results | None:
    """Those that a page was just made of, if this process has them and the same people count."""
    return _recent.get((study.pk, study.revision, stamp))


@lru_cache(maxsize=16)
def _results(study: Study, progress: Progress, *state: object) -> Results:
    of_photos = _photo_tables(study, progress.revision, progress.annotations, *state)
    results = compute_results(study, of_photos)
    results.stamp = progress.stamp
    _recent[study.pk, study.revision, results.stamp] = results
    return results


@lru_cache(maxsize=4)
def _photo_tables(study: Study, *state: object) -> PhotoTables:
    """What is known of its photos, which no vote changes."""
    return as_tables(photo_sheets(study))


def _new_content(study_id: int) -> Iterator[bytes]:
    """Takes a snapshot, stores it for others if the database allows, and yields its content."""
    snapshot = snapshots.take(Study.objects.get(pk=study_id))
    with suppress(OperationalError):
        snapshots.store(snapshot)
    yield snapshot.content.encode()
