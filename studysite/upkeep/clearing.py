"""A deletion takes its subject out of sight at once. Its rows and files go here, bit by bit.

Any process may clear at any time, and one that is cut off leaves the rest to the next.
"""

from django.contrib.auth.models import User
from django.db import transaction

from studysite.core.batches import delete_in_batches, write_batches
from studysite.core.stored import delete_rows, files_of
from studysite.crops.loading import drop_unused_copies
from studysite.crops.models import Crop, Method, MethodVersion
from studysite.imagesets.removing import drop_unused_photos, unused_photos
from studysite.participation.forgetting import empty_the_log
from studysite.participation.models import UncountedAnswer, Visit, Vote
from studysite.studies.models import Stimulus, Study
from studysite.studies.models.study import DELETED
from studysite.upkeep.models import Clearing
from studysite.work.reconciler import send_soon

DELETED_MARK = "~"  # starts the name of a deleted study or method, and can start no other
_VISITS_A_WRITE, _VOTES_A_WRITE, _STIMULI_A_WRITE = 20, 500, 100


def clear_away() -> None:
    """Deletes the rows and files of deleted studies and methods, and photos that nothing holds."""
    for study in Study.with_deleted.filter(state=DELETED):
        _clear_study(study)
    for method in Method.objects.filter(name__startswith=DELETED_MARK):
        _clear_method(method)
    drop_unused_copies()
    drop_unused_photos()


def clear_away_if_little(user: User) -> bool:
    """For a page: clears a little at once, and says so, or else leaves it all to a worker."""
    if _is_little():
        clear_away()
        return True
    with transaction.atomic():
        Clearing.objects.create(asked_by=user.username)
        send_soon()
    return False


def _is_little() -> bool:
    studies = Study.with_deleted.filter(state=DELETED)
    methods = Method.objects.filter(name__startswith=DELETED_MARK)
    limits = (
        (Vote.objects.filter(visit__study__in=studies), 5000),
        (Stimulus.objects.filter(study__in=studies), 500),
        (Crop.objects.filter(method__family__in=methods), 2500),
        (unused_photos(), 100),
    )
    return not any(rows[most:].exists() for rows, most in limits)


def _clear_study(study: Study) -> None:
    for visits in write_batches(study.visits.values_list("pk", flat=True), _VISITS_A_WRITE):
        delete_in_batches(Vote.objects.filter(visit__in=visits), _VOTES_A_WRITE)
        with transaction.atomic():
            # Nothing else may delete these, so they do not go with their visit by themselves.
            for answers in (Vote, UncountedAnswer):
                answers.objects.filter(visit__in=visits).delete()
            Visit.objects.filter(pk__in=visits).delete()
    delete_in_batches(study.places.all())
    delete_in_batches(study.invitations.all())
    delete_in_batches(study.stimuli.all(), _STIMULI_A_WRITE)
    delete_rows(Study.with_deleted.filter(pk=study.pk))
    transaction.on_commit(empty_the_log)


def _clear_method(method: Method) -> None:
    fusions = MethodVersion.objects.filter(parts__family=method).distinct()
    delete_in_batches(Crop.objects.filter(method__in=fusions))
    delete_in_batches(fusions)
    delete_in_batches(Crop.objects.filter(method__family=method))
    with transaction.atomic():
        others = MethodVersion.objects.exclude(family=method)  # they may share its weights
        delete_rows(Method.objects.filter(pk=method.pk), keep=set(files_of(others)))
