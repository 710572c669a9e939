from django.core.files.storage import default_storage
from django.db.models import Q

from cropping.images.sources import unpack_zip
from studysite.core import files
from studysite.core.stored import delete_rows
from studysite.crops.computing import compute_crops
from studysite.crops.datasets import import_dataset
from studysite.crops.models import BACKGROUND, URGENT, Crop, DatasetUpload, Refit
from studysite.work.jobs import Job, declare
from studysite.work.leases import Lease
from studysite.work.models import PENDING


def read_dataset_upload(lease: Lease[DatasetUpload]) -> None:
    (upload,) = lease.rows
    with files.scratch_folder() as folder, default_storage.open(upload.file) as archive:
        # Its name titles the dataset, within what a file system takes.
        name = upload.image_set.name.replace("/", " ").strip(".")[:60]
        unpack_zip(archive, folder / name)
        import_dataset(next(folder.iterdir(), folder), upload.image_set, upload.split)
    with lease.storing() as held:
        if held:
            delete_rows(lease.held())


def _crops(title: str, rank: int, priority: int) -> Job[Crop]:
    return Job(
        title,
        rank,
        lambda: Crop.objects.filter(priority=priority).order_by("photo_id"),
        compute_crops,
        "photo__members__image_set__name",
        batch=80,
        gpu_batch=640,
        is_ready=~Q(method__in=Refit.objects.filter(state=PENDING).values("method")),
        prefers_gpu=Q(method__uses_network=True),
    )


declare(
    Job(
        "Datasets",
        15,
        lambda: DatasetUpload.objects.order_by("pk"),
        read_dataset_upload,
        "image_set__name",
    )
)
declare(_crops("Crops for studies", 20, URGENT))
declare(_crops("Crops for sheets", 90, BACKGROUND))
