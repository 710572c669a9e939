"""Decides when a large study's next snapshot is due, and has it taken in the background."""

import logging
from datetime import timedelta

from django.db import OperationalError, transaction
from django.db.models import Q, Sum
from django.utils import timezone

from studysite.core import aside
from studysite.results import snapshots
from studysite.results.models import Refresh, Snapshot
from studysite.studies.models import Study
from studysite.work.leases import UNTRIED, Lease
from studysite.work.models import DONE, Worker
from studysite.work.reconciler import send_soon

LARGE = 50_000  # trials, from which a page no longer computes results itself
_REST = 4  # times a computation's length, so that an open dashboard leaves the worker to others
_LEAST_AGE, _AGE_UNWATCHED = timedelta(seconds=5), timedelta(minutes=10)
_PATIENCE = timedelta(minutes=2)  # after which a page asks again for what failed or never came


def is_due(study: Study, latest: Snapshot | None, least_age: timedelta = _LEAST_AGE) -> bool:
    """Whether there is no sound snapshot, or the latest lacks votes and is old enough."""
    if not latest:
        return True
    next_start = latest.time + max(least_age, timedelta(seconds=latest.seconds * (1 + _REST)))
    return timezone.now() >= next_start and not snapshots.is_current(latest, study)


def ask_for_snapshot(study: Study) -> None:
    """Has a worker take one or, if none is up, a process of its own. Asking twice does nothing.

    A GET may call this. It changes nothing of the study, and a page that is fetched again and
    again, with or without JavaScript, thereby keeps its own numbers coming.
    """
    now = timezone.now()
    awaited = Refresh.objects.filter(~Q(state=DONE), study=study, asked__gt=now - _PATIENCE)
    if awaited.exists():  # without the write lock
        return
    try:
        with transaction.atomic():
            if awaited.exists():
                return
            Refresh.objects.update_or_create({**UNTRIED, "asked": now}, study=study)
    except OperationalError as error:  # on a full disk, the page still shows what there is
        logging.getLogger(__name__).warning("Results can't be asked for: %s", error)
        return
    if Worker.objects.listening().exists():
        send_soon()
    else:
        aside.start(refresh_without_worker, study.pk)


def keep_snapshots_fresh() -> None:
    """Asks now and then for large studies that nobody watches, so that their pages open at once."""
    unfinished = Refresh.objects.exclude(state=DONE).values("study")
    studies = Study.objects.filter(archived=False).exclude(pk__in=unfinished)
    for study in studies.alias(trials=Sum("visits__step")).filter(trials__gte=LARGE):
        if is_due(study, snapshots.find(study), _AGE_UNWATCHED):
            ask_for_snapshot(study)


def refresh_results(lease: Lease[Refresh]) -> None:
    (refresh,) = lease.rows
    _take_if_due(refresh.study)
    lease.finish(refresh)


def refresh_without_worker(study_id: int) -> None:
    _take_if_due(Study.objects.get(pk=study_id))
    Refresh.objects.filter(study=study_id).update(state=DONE)


def _take_if_due(study: Study) -> None:
    if is_due(study, snapshots.find(study)):
        snapshots.store(snapshots.take(study))
