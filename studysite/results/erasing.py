"""When votes are erased, so are the weights that were fitted to them."""

from typing import Any

from studysite.crops import catalogue
from studysite.results.models import Fit, SavedFit
from studysite.studies.models import Study, Visit
from studysite.studies.models.study import DRAFT
from studysite.studies.rendering import discard


def erase_fits(visit: Visit, **signal: Any) -> None:
    """Their own method goes. The group's and other people's are fitted again without them."""
    fit = Fit.objects.filter(study=visit.study_id).first()
    if fit and (not fit.result or str(visit) in fit.participants):
        fit.delete()  # one that is being worked out may have read their votes
    saved = SavedFit.objects.filter(study=visit.study_id, method__erased=False)
    by_name = {one.method.name: one for one in saved.select_related("method")}
    for name, one in by_name.items():
        catalogue.erase_versions(name)
        if one.participant != str(visit):
            one.pk, one.method = None, catalogue.add_unfitted(one.method)
            one.save()
        for draft in Study.objects.filter(state=DRAFT, arms__method__name=name):
            discard(list(draft.stimuli.values_list("pk", flat=True)))
            draft.log(f"The weights of {name} were erased with a participant. Refresh or edit.")
