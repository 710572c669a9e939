from dataclasses import replace

from django.db.models import Q

from studysite.crops.computing import compute_crops
from studysite.crops.datasets import read_dataset_upload
from studysite.crops.models import BACKGROUND, URGENT, Crop, DatasetUpload, Refit
from studysite.work import jobs
from studysite.work.jobs import Job, declare
from studysite.work.models import PENDING

_for_studies = Job(
    name="crops.crop_for_studies",
    title="Crops for studies",
    number=20,
    rows=lambda: Crop.objects.filter(priority=URGENT).order_by("photo_id"),
    run=compute_crops,
    owner="photo__members__image_set__name",
    lane="request_size",
    batch=80,  # storing more at once holds votes up, because a worker has the processor last
    gpu_batch=640,
    is_ready=~Q(method__in=Refit.objects.filter(state=PENDING).values("method")),
    prefers_gpu=Q(method__uses_network=True),
)
declare(_for_studies)
declare(
    replace(
        _for_studies,
        name="crops.crop_for_sheets",
        title="Crops for sheets",
        number=90,
        rows=lambda: Crop.objects.filter(priority=BACKGROUND).order_by("request_size", "photo_id"),
        priority=jobs.BACKGROUND,
    )
)
declare(
    Job(
        name="crops.read_dataset_upload",
        title="Datasets",
        number=15,
        rows=lambda: DatasetUpload.objects.order_by("pk"),
        run=read_dataset_upload,
        owner="image_set__name",
        is_long=True,
    )
)
