"""Stores a large study's results, so that one computation serves every page and process."""

import pickle
from contextlib import suppress
from typing import Any

from django.core.signing import BadSignature, Signer
from django.db import transaction
from django.utils import timezone

from studysite.participation.models import Visit
from studysite.results.computing import Results, basis_of, compute_results, progress_of
from studysite.results.models import Snapshot
from studysite.studies.lifecycle import StudyDeleted, locked
from studysite.studies.models import Study

_KEPT = 3  # a page may still ask for the figures of one that has been followed


class _Pickler:
    """A serializer for `Signer`, which gives it only what this installation has signed."""

    dumps, loads = staticmethod(pickle.dumps), staticmethod(pickle.loads)


def take(study: Study) -> Snapshot:
    """Computes the study's results as they stand. The snapshot is not yet stored."""
    time = timezone.now()
    basis, progress = basis_of(study, time), progress_of(study)
    results = compute_results(study)
    results.draw_ahead()
    return Snapshot(
        study=study,
        time=time,
        seconds=(timezone.now() - time).total_seconds(),
        basis=basis,
        progress=str(tuple(progress)),
        content=Signer(salt=__name__).sign_object(results, _Pickler, compress=True),
    )


@transaction.atomic
def store(snapshot: Snapshot) -> None:
    """Stores it, unless its study has gone, or an erasure or the like has come in between."""
    with suppress(StudyDeleted):
        study = locked(snapshot.study_id)
        if _holds(snapshot, study):
            snapshot.save()
            kept = list(study.snapshots.order_by("-time").values_list("pk", flat=True)[:_KEPT])
            study.snapshots.exclude(pk__in=kept).delete()


def find(study: Study, pk: int | None = None) -> Snapshot | None:
    """The study's latest snapshot, or the one with that key, unless it has become wrong."""
    candidates = study.snapshots.all() if pk is None else study.snapshots.filter(pk=pk)
    snapshot = candidates.order_by("time").last()
    return snapshot if snapshot and _holds(snapshot, study) else None


def is_current(snapshot: Snapshot, study: Study) -> bool:
    """Whether no vote has come since it was taken."""
    return snapshot.progress == str(tuple(progress_of(study)))


def results_in(content: str) -> Results:
    """Reads a snapshot's content."""
    return Signer(salt=__name__).unsign_object(content, _Pickler)


def erase_snapshots(visit: Visit, **signal: Any) -> None:
    """Deletes those of a study whose participant is being erased."""
    Snapshot.objects.filter(study=visit.study_id).delete()


def _holds(snapshot: Snapshot, study: Study) -> bool:
    try:
        Signer(salt=__name__).unsign(snapshot.content)
    except BadSignature:  # the secret key was changed, or the row is not ours
        return False
    return snapshot.basis == basis_of(study, snapshot.time)
