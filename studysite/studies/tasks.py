"""Rendering a draft's options."""

from collections import defaultdict

from django.db import transaction
from django.db.models import Exists, OuterRef, Q

from cropping.common.parallel import map_ahead
from studysite.crops.models import URGENT, Crop
from studysite.crops.requesting import crops_of
from studysite.imagesets.models import Photo
from studysite.imagesets.removing import drop_unused_photos
from studysite.studies.models import Preparation, Stimulus, Study
from studysite.studies.preparing import carry_out
from studysite.studies.rendering import rendered
from studysite.work.jobs import Job, declare
from studysite.work.leases import Lease
from studysite.work.models import PENDING


def render_options(lease: Lease[Stimulus]) -> None:
    studies = Study.objects.in_bulk({stimulus.study_id for stimulus in lease.rows})
    photos = Photo.objects.in_bulk({stimulus.photo_id for stimulus in lease.rows})
    crops: dict[tuple[int, int], dict[str, Crop]] = defaultdict(dict)
    for study in studies.values():
        names = {method.pk: method.name for method in study.methods}
        found = crops_of(study.methods, study.aspect).filter(photo__in=photos)
        for crop in found.select_related("image", "photo"):
            crops[study.pk, crop.photo_id][names[crop.method_id]] = crop
    for stimulus in lease.rows:
        stimulus.photo = photos[stimulus.photo_id]
    results = map_ahead(
        lambda one: rendered(one, studies[one.study_id], crops[one.study_id, one.photo_id]),
        lease.rows,
    )
    finished = list(zip(lease.rows, results, strict=True))
    with transaction.atomic():
        for stimulus, fields in finished:
            lease.finish(stimulus, **fields)


def prepare_drafts(lease: Lease[Preparation]) -> None:
    for preparation in lease.rows:
        carry_out(preparation.study_id)
    drop_unused_photos()  # a draft may have been the last to hold one that left its set


declare(
    Job("Drafts", 12, lambda: Preparation.objects.order_by("pk"), prepare_drafts, "study__slug")
)
_awaits_crops = Exists(Crop.objects.filter(state=PENDING, priority=URGENT, photo=OuterRef("photo")))
declare(
    Job(
        "Options",
        30,
        lambda: Stimulus.objects.order_by("pk"),
        render_options,
        "study__slug",
        batch=16,
        is_ready=Q(~_awaits_crops),
    )
)
