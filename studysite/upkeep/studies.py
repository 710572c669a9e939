"""Putting a study away, or deleting one that was only a pilot."""

from collections.abc import Iterator

from django.contrib.auth.models import User
from django.db import transaction

from cropping.common.errors import InputError
from studysite.participation.closing import count_under_way
from studysite.participation.models import Credit, Look, Vote
from studysite.participation.phases import phase_of
from studysite.references import from_studies
from studysite.results.models import Fit, Refresh, SavedFit
from studysite.stats.wording import counted, listed
from studysite.studies.lifecycle import locked
from studysite.studies.models import Arm, Extension, Preparation, Source, Study
from studysite.studies.models.study import CLOSED, DELETED, DRAFT
from studysite.studies.questions import takes_free_text
from studysite.upkeep.clearing import DELETED_MARK
from studysite.upkeep.deletions import Deletion, refuse_if_used
from studysite.work.models import DONE


@transaction.atomic
def set_archived(study: Study, is_archived: bool, user: User | None = None) -> str:
    """Takes a draft or a closed study off the list of studies, or puts it back, and says so."""
    study = locked(study)
    if is_archived and study.state not in (DRAFT, CLOSED):
        raise InputError(f"the study {study} is {phase_of(study)}; close it before you archive it")
    if study.archived != is_archived:
        Study.objects.filter(pk=study.pk).update(archived=is_archived)
        study.log("Archived." if is_archived else "Taken out of the archive.", user)
    if is_archived:
        return f"{study} is archived. Nothing was deleted, and its pages and exports still work."
    return f"{study} is in the list of studies."


def study_deletion(study: Study) -> Deletion:
    """What deleting the study with its votes would lose, and the way to do it."""

    def carry_out() -> str:
        with transaction.atomic():
            if Study.objects.filter(pk=study.pk).exists():
                _check(locked(study))
                _keep_links_on_record(study)
                from_studies.withdraw(study)
                _take_out_of_sight(study)
        return f"The study {study} was deleted."

    _check(study)
    return Deletion(
        (study.pk, study.state), f"Delete the study {study}?", list(_effects(study)), carry_out
    )


def _take_out_of_sight(study: Study) -> None:
    """Frees its slug, its sets and its methods, and ends its links and the work that it awaits."""
    Study.objects.filter(pk=study.pk).update(
        state=DELETED, slug=f"{DELETED_MARK}{study.pk}", preset="", same_photos_as=None
    )
    study.clones.update(same_photos_as=None)
    study.exclude_studies.clear()
    for model in (Arm, Source, Preparation, Extension, Look, Fit, Refresh, SavedFit):
        model.objects.filter(study=study).delete()


def _check(study: Study) -> None:
    drafts = study.clones.filter(state=DRAFT)
    refuse_if_used(drafts, f"the study {study}", "open that draft, or let it draw its own photos")
    if study.state not in (DRAFT, CLOSED) and study.visits.exists():
        raise InputError(f"people have taken part in {study}; close it before you delete it")
    if owed := Credit.objects.filter(visit__study=study).exclude(state=DONE).count():
        raise InputError(
            f"{study.service.title} has yet to grant {counted(owed, 'credit')} for {study}; retry"
            " what failed, or grant it by hand and mark it as paid"
        )


def _keep_links_on_record(study: Study) -> None:
    """Notes in the opened studies that they used its photos, or kept its people out."""
    for clone in study.clones.exclude(state=DRAFT):
        clone.deleted_links["same_photos_as"] = study.slug
        clone.save(update_fields=["deleted_links"])
    for other in study.exclude_studies.exclude(state=DRAFT):
        other.deleted_links.setdefault("exclude_studies", []).append(study.slug)
        other.save(update_fields=["deleted_links"])


def _effects(study: Study) -> Iterator[str]:
    yield "Its settings, its log and its rendered options will be deleted for good."
    if visits := study.visits.count():
        votes = counted(Vote.objects.filter(visit__study=study).count(), "vote")
        yield (
            f"So will {counted(visits, 'participant')}, with {votes} and the list for payments."
            " Export it first if you need any of that, or archive it instead."
        )
    if visits and takes_free_text(study):
        yield "What they typed goes too. An export has that only if you ask for their texts."
    if under_way := count_under_way(study):
        yield f"{counted(under_way, 'participant')} who could still finish will be cut off."
    if visits and (apart := sorted(study.exclude_studies.values_list("slug", flat=True))):
        yield f"Its participants will no longer be kept out of {listed(apart, 5)}."
    fits = SavedFit.objects.filter(study=study, method__erased=False)
    if names := sorted(set(fits.values_list("method__family__name", flat=True))):
        yield f"What was fitted to its votes stays, and can't be fitted again: {listed(names, 5)}."
    yield from from_studies.losses(study)
    yield "Its image sets and methods stay."
