"""Preparing a draft, and rendering its options."""

from collections import defaultdict
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q

from cropping.common.parallel import map_ahead
from studysite.core.files import WRITERS
from studysite.core.stored import delete_files
from studysite.crops.models import URGENT, Crop
from studysite.crops.requesting import crops_of
from studysite.imagesets.models import Photo
from studysite.imagesets.removing import drop_unused_photos
from studysite.studies.models import Preparation, Stimulus, Study
from studysite.studies.preparing import carry_out
from studysite.studies.rendering import rendered
from studysite.work.jobs import INTERACTIVE, Job, declare
from studysite.work.leases import Lease
from studysite.work.models import PENDING


def render_options(lease: Lease[Stimulus]) -> None:
    """Renders and stores the stimuli's options. Those of one that is no longer held are deleted."""
    # A deleted study has no methods, so its rows turn out to be outdated.
    studies = Study.with_deleted.in_bulk({stimulus.study_id for stimulus in lease.rows})
    photos = Photo.objects.in_bulk({stimulus.photo_id for stimulus in lease.rows})
    waves: dict[tuple[int, int], Study] = {}
    crops: dict[tuple[int, int, str, int], dict[str, Crop]] = defaultdict(dict)
    for pk, wave, shape in {(row.study_id, row.wave, row.aspect) for row in lease.rows}:
        study = waves.setdefault((pk, wave), studies[pk].as_in_wave(wave))
        names = {method.pk: method.name for method in study.methods}
        of_photos = crops_of(study.methods, shape).filter(photo__in=photos)
        for crop in of_photos.select_related("image", "photo"):
            crops[pk, wave, shape, crop.photo_id][names[crop.method_id]] = crop

    def render(stimulus: Stimulus) -> dict[str, Any]:
        stimulus.photo = photos[stimulus.photo_id]
        wave = stimulus.study_id, stimulus.wave
        return rendered(stimulus, waves[wave], crops[*wave, stimulus.aspect, stimulus.photo_id])

    results = list(zip(lease.rows, map_ahead(render, lease.rows, WRITERS), strict=True))
    with transaction.atomic():
        for stimulus, fields in results:
            if not lease.finish(stimulus, **fields) and "options" in fields:
                delete_files(Stimulus.files_named_by(fields["reference"], fields["options"]))


def prepare_drafts(lease: Lease[Preparation]) -> None:
    for preparation in lease.rows:
        carry_out(preparation.study_id)
    drop_unused_photos()  # a draft may have been the last to hold one that left its set


declare(
    Job(
        name="studies.prepare_drafts",
        title="Drafts",
        number=8,
        rows=lambda: Preparation.objects.order_by("pk"),
        run=prepare_drafts,
        owner="study__slug",
        priority=INTERACTIVE,
    )
)
_awaited_crops = Crop.objects.filter(
    state=PENDING,
    priority=URGENT,
    photo=OuterRef("photo"),
    method__arm__study=OuterRef("study"),
    aspect=OuterRef("aspect"),
)
declare(
    Job(
        name="studies.render_options",
        title="Options",
        number=30,
        rows=lambda: Stimulus.objects.order_by("pk"),
        run=render_options,
        owner="study__slug",
        lane="study",
        batch=16,
        is_ready=Q(~Exists(_awaited_crops)),
    )
)
