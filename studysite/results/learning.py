"""Turns a study's votes into weights for the three criteria, and those into a new method."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from django.db import transaction

from cropping.common.errors import InputError
from cropping.common.parallel import map_ahead
from cropping.images.fingerprints import Fingerprints
from cropping.methods.acs import CRITERIA
from cropping.methods.base import Batch
from studysite.crops import fusions
from studysite.crops.loading import loader
from studysite.crops.models import MethodVersion, Refit
from studysite.imagesets.renditions import StoredPhoto
from studysite.participation.vote_frames import table_of
from studysite.results.models import Fit, SavedFit
from studysite.stats.arrays import Floats
from studysite.stats.estimation.scored_choices import scored_choices
from studysite.stats.estimation.tastes import fit_tastes
from studysite.stats.tables.votes import Votes
from studysite.studies.lifecycle import locked
from studysite.studies.models import Study
from studysite.studies.models.options import TRIAL
from studysite.work.leases import Lease


def fit_weights(lease: Lease[Fit]) -> None:
    (fit,) = lease.rows
    result, participants = _fitted(fit.study)
    lease.finish(fit, result=result, participants=participants, scorers=_scorers_version())


def refit_method(lease: Lease[Refit]) -> None:
    """Completes a saved fit's new version, from the votes of its study that count today."""
    (refit,) = lease.rows
    if refit.method.origin and not fusions.is_for_this_release(refit.method):
        raise InputError("it was asked of another release; run one release on every machine")
    saved = SavedFit.objects.filter(method__family=refit.method.family).order_by("pk").last()
    if not saved:
        raise InputError("the study that it was fitted to has been deleted")
    result, voters = _fitted(saved.study)
    fusion = _fusion(saved.study, result, voters, saved.participant)
    fields = fusions.fusion_fields(refit.method.card.title, *fusion)
    with transaction.atomic():
        if lease.finish(refit):
            MethodVersion.objects.filter(pk=refit.method_id).update(**fields)
            if saved.voters is not None:  # an earlier release's version keeps its weights
                saved.voters = sorted({*saved.voters, *voters})
                saved.save(update_fields=["voters"])


def is_of_these_scorers(fit: Fit) -> bool:
    """Whether the fit's weights are for the scorers of this release."""
    return fit.scorers == _scorers_version()


def _scorers_version() -> str:
    return fusions.scorers_version()


def _fitted(study: Study) -> tuple[dict[str, Any], list[str]]:
    """The fit to a study's votes, and its participants' pseudonyms in the fit's order."""
    table = table_of(study)
    votes = table.votes.where(table.votes.is_choice & ~table.excluded)
    choices, participants = scored_choices(votes, _scores(study, votes))
    return asdict(fit_tastes(choices)), participants


def _scores(study: Study, votes: Votes) -> Floats:
    """The three scores of each box that was shown, as (vote, position, criterion), or NaN."""
    scores = np.full((*votes.shown.shape, len(CRITERIA)), np.nan)
    if votes.boxes is None:
        return scores
    boxes = votes.boxes_of(votes.stimulus, votes.shown)
    vote, position = np.nonzero(np.isfinite(boxes[:, :, 0]))
    names = np.array(votes.stimulus_names, dtype=object)[votes.stimulus[vote]]
    cells_by_name = pd.Series(names).groupby(names).indices
    stimuli = study.opened_stimuli.filter(role=TRIAL).select_related("photo")
    photo_by_name = {stimulus.name: stimulus.photo for stimulus in stimuli}
    photos = map_ahead(StoredPhoto, [photo_by_name[str(name)] for name in cells_by_name])
    scorers = [loader().scorer(name) for name in CRITERIA]
    for cells, photo in zip(cells_by_name.values(), photos, strict=True):
        where = vote[cells], position[cells]
        distinct, index = np.unique(boxes[where], axis=0, return_inverse=True)
        batch = Batch([photo], given_boxes=[distinct])
        of_distinct = np.stack([scorer.score_batch(batch)[0] for scorer in scorers], axis=1)
        scores[where] = of_distinct[index]
    return scores


def recipe(weights: Sequence[float]) -> str:
    """The weights as `cropping.load` and `--method` take them. Scaling them moves no box."""
    scale = float(np.abs(weights).mean()) or 1
    return ":".join(
        [
            "mean",
            *(
                f"{name}={weight / scale:.3f}"
                for name, weight in zip(CRITERIA, weights, strict=True)
            ),
        ]
    )


@transaction.atomic
def save_as_method(fit: Fit, participant: str = "") -> MethodVersion:
    """Makes a method of the group's weights, or of one participant's."""
    study = locked(fit.study_id)  # an erasure either sees this method, or has removed the fit
    if not fit.result or not Fit.objects.filter(pk=fit.pk).exists():
        raise InputError("these weights have not been fitted")
    if not is_of_these_scorers(fit):
        raise InputError("the scorers have changed since these weights were fitted; fit them again")
    kind = "simulated" if study.simulated else "fit"
    # Every researcher sees methods, so neither the name nor the card says which study this is.
    name = f"{kind}{study.pk}-{participant or 'all'}"
    method = fusions.add_fusion(name, *_fusion(study, fit.result, fit.participants, participant))
    source = {"study": study, "participant": participant, "voters": fit.participants}
    SavedFit.objects.get_or_create(source, method=method)
    return method


def _fusion(
    study: Study, result: dict[str, Any], participants: list[str], participant: str
) -> tuple[str, str, Fingerprints]:
    """The fusion's recipe, its card's account of the fit, and the photos that it was fitted on."""
    if not participant:
        weights, whose = result["group"], f"{result['choices']:,}"
    elif participant in participants:
        weights = result["personal"][participants.index(participant)]
        whose = f"participant {participant}'s"
    else:
        raise InputError(f"no votes of participant {participant} count in its study")
    votes = "simulated votes" if study.simulated else "votes"
    training = f"The fusion's weights were fitted to {whose} {votes} in a study on this site."
    marks = study.stimuli.filter(role=TRIAL).values_list("photo__fingerprint", flat=True)
    return recipe(weights), training, np.array([int(mark, 16) for mark in marks], dtype=np.uint64)
