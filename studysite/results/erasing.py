"""When votes are erased, so are the weights that were fitted to them."""

from typing import Any

from studysite.crops import fusions
from studysite.crops.models import Refit
from studysite.participation.models import Visit
from studysite.results.models import Fit, SavedFit
from studysite.studies.drafts import discard_stimuli
from studysite.studies.lifecycle import locked
from studysite.studies.models import Study
from studysite.studies.models.study import DRAFT
from studysite.work.models import PENDING


def erase_fits(visit: Visit, **signal: Any) -> None:
    """Erases the weights that hold a visit's votes.

    Their own method goes. The group's and other people's are fitted again without them.
    """
    fit = Fit.objects.filter(study=visit.study_id).first()
    if fit and (not fit.result or str(visit) in fit.participants):
        fit.delete()  # one that is being worked out may have read their votes
    saved = SavedFit.objects.filter(study=visit.study_id, method__erased=False)
    affected = {
        saved_fit.method.family: saved_fit
        for saved_fit in saved.order_by("pk")
        if _may_hold(saved_fit, visit)
    }
    for method, saved_fit in affected.items():
        assert method
        fusions.erase_versions(method)
        if saved_fit.participant != str(visit):
            unfitted = fusions.add_unfitted(method, saved_fit.method)
            SavedFit.objects.create(
                method=unfitted,
                study_id=saved_fit.study_id,
                participant=saved_fit.participant,
                voters=[],
            )
        for draft in Study.objects.filter(state=DRAFT, arms__method__family=method):
            if locked(draft).state == DRAFT:
                discard_stimuli(draft)
                draft.log(f"The weights of {method} were erased with a participant.")


def _may_hold(saved: SavedFit, visit: Visit) -> bool:
    """Whether their votes are in its weights, or may be in those that a worker is fitting."""
    refits = Refit.objects.filter(method__family=saved.method.family, state=PENDING)
    return saved.voters is None or str(visit) in saved.voters or refits.exists()
