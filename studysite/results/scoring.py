"""Scores a study's boxes on the photos with references, to see how well scorers predict votes."""

from collections import defaultdict
from typing import Any

import numpy as np
from django.db.models import F, QuerySet

from cropping.common.parallel import map_ahead
from cropping.geometry.boxes import as_boxes
from cropping.images.fingerprints import was_trained_on
from cropping.methods.base import Batch
from studysite.crops.loading import loader
from studysite.imagesets.models import ImageSet, Photo, Reference
from studysite.imagesets.renditions import StoredPhoto
from studysite.results.models import PhotoScores, Scoring, box_text
from studysite.results.own_boxes import own_boxes, trial_stimuli
from studysite.stats.estimation.metrics.measuring import SCORERS
from studysite.studies.models import Stimulus, Study, Wave
from studysite.work.leases import UNTRIED, Lease
from studysite.work.models import DONE, PENDING
from studysite.work.reconciler import send_soon

_PHOTOS_A_TASK = 16  # other work waits for no more than these
_DIGITS = 5  # as `cropstudy score` prints them


def ask_for_scores(study: Study) -> None:
    """Has a worker score what is missing, unless the study has no use for scores."""
    if _stimuli_to_score(study).exists():
        Scoring.objects.update_or_create({**UNTRIED, "last_photo": 0, "turns": 0}, study=study)
        send_soon()


def score_new_wave(instance: Wave, created: bool, **signal: Any) -> None:
    """Asks for the scores of a study that opens, or that opens a further wave."""
    if created:
        ask_for_scores(instance.study.as_in_wave(instance.number))


def score_studies_of_set(image_set_id: int, **signal: Any) -> None:
    """Asks for the scores of the opened studies of a set that has got references."""
    for study in Study.objects.filter(image_sets=image_set_id).exclude(opened=None):
        ask_for_scores(study)


def wait_for_scores(study: Study) -> str:
    """Returns once its boxes are scored, here if no worker is up. Says why, if they can't be."""
    from studysite.work.waiting import wait_for  # only a command waits

    if not study.opened or not _unscored(study, _stimuli_to_score(study), stored_scores(study)):
        return ""
    scoring = Scoring.objects.filter(study=study)
    if not scoring.filter(state=PENDING).exists():
        ask_for_scores(study)

    def remaining() -> int:
        pending = scoring.filter(state=PENDING).first()
        return (_photos_after(study, pending.last_photo).count() or 1) if pending else 0

    wait_for(remaining, "scoring crops")
    failed = unfinished_scoring(study)
    return (
        f"The scorers get no results: scoring failed, because {failed.trouble}." if failed else ""
    )


def unfinished_scoring(study: Study) -> Scoring | None:
    """The scoring of its crops, while that is under way or after it was given up."""
    return Scoring.objects.filter(study=study).exclude(state=DONE).first()


def stored_scores(study: Study) -> dict[int, PhotoScores]:
    """By photo, the study's scores. All are of one version of the scorers."""
    version = Scoring.objects.filter(study=study).values("scorers")
    rows = PhotoScores.objects.filter(study=study, scorers__in=version)
    return {row.photo_id: row for row in rows}


def score_boxes(lease: Lease[Scoring]) -> None:
    """Scores the next few photos, and leaves the rest to further tasks."""
    (scoring,) = lease.rows
    study, version = scoring.study, loader().scorer("acs").version
    # Scores of two versions can't be compared, so a new release starts again.
    last_photo = scoring.last_photo if scoring.scorers == version else 0
    photos = {photo.pk: photo for photo in _photos_after(study, last_photo)[:_PHOTOS_A_TASK]}
    known = PhotoScores.objects.filter(study=study, photo__in=photos, scorers=version)
    stimuli = trial_stimuli(study).filter(photo__in=photos)
    unscored = _unscored(study, stimuli, {row.photo_id: row for row in known})
    rows = _scored(study, {photos[key]: boxes for key, boxes in unscored.items()})
    with lease.storing() as held:
        if not held:
            return
        PhotoScores.objects.bulk_create(
            rows,
            update_conflicts=True,
            unique_fields=["study", "photo"],
            update_fields=["scorers", "is_trained_on", "by_box"],
        )
        if len(photos) == _PHOTOS_A_TASK:
            progress = {"last_photo": max(photos), "turns": F("turns") + 1}
            lease.held().update(**UNTRIED, **progress, scorers=version)
        else:
            lease.finish(scoring, scorers=version)
    if len(photos) < _PHOTOS_A_TASK:
        # Afterwards, because storing references locks the set first, and then this work's row.
        ImageSet.objects.filter(study=study).note_change()


def _stimuli_to_score(study: Study) -> QuerySet[Stimulus]:
    """Those whose photo has references. Drawn crops state no preferences to predict."""
    if not study.task.shows_options:
        return Stimulus.objects.none()
    references = Reference.objects.filter(image_set__study=study)
    return trial_stimuli(study).filter(photo__in=references.values("photo"))


def _photos_after(study: Study, last_photo: int) -> QuerySet[Photo]:
    stimuli = _stimuli_to_score(study).filter(photo__gt=last_photo)
    return Photo.objects.filter(pk__in=stimuli.values("photo")).order_by("pk")


def _unscored(
    study: Study, stimuli: QuerySet[Stimulus], known: dict[int, PhotoScores]
) -> dict[int, list[tuple[int, ...]]]:
    """All the boxes of each photo on which any box has no score."""
    boxes, lacking = defaultdict(set), set()
    for box in own_boxes(study, stimuli):
        if box.corners:
            boxes[box.photo].add(tuple(box.corners))
            if box.photo not in known or not known[box.photo].of_box(box.corners):
                lacking.add(box.photo)
    return {photo: sorted(boxes[photo]) for photo in lacking}


def _scored(study: Study, boxes: dict[Photo, list[tuple[int, ...]]]) -> list[PhotoScores]:
    """The scores of each photo's boxes, unsaved."""
    if not boxes:
        return []
    given = [as_boxes(of_photo) for of_photo in boxes.values()]
    batch = Batch(list(map_ahead(StoredPhoto, boxes)), given_boxes=given)
    acs = loader().scorer("acs")
    acs.score_batch(batch)  # first, since it scores for its three parts in one pass
    by_scorer = [loader().scorer(name).score_batch(batch) for name in SCORERS]
    training_photos, rows = acs.training_photos, []
    for photo, *columns in zip(boxes, *by_scorer, strict=True):
        scores = np.column_stack(columns).astype(float).round(_DIGITS).tolist()
        rows.append(
            PhotoScores(
                study=study,
                photo=photo,
                scorers=acs.version,
                is_trained_on=was_trained_on(int(photo.fingerprint, 16), training_photos),
                by_box=dict(zip(map(box_text, boxes[photo]), scores, strict=True)),
            )
        )
    return rows
