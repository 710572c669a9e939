from dataclasses import replace

from django.db.models import Q

from studysite.imagesets.models import Upload
from studysite.imagesets.uploads import read_uploads, unpack_upload
from studysite.work.jobs import Job, declare

_IS_ZIP = Q(name__iendswith=".zip")

declare(
    Job(
        name="imagesets.read_uploads",
        title="Uploads",
        number=10,
        rows=lambda: Upload.objects.exclude(_IS_ZIP).order_by("pk"),
        run=read_uploads,
        owner="image_set__name",
        batch=16,
    )
)
_small_zips = Job(
    name="imagesets.unpack_upload",
    title="Uploaded ZIPs",
    number=12,
    rows=lambda: Upload.objects.filter(_IS_ZIP, is_large=False).order_by("pk"),
    run=unpack_upload,
    owner="image_set__name",
)
declare(_small_zips)
declare(
    replace(
        _small_zips,
        name="imagesets.unpack_large_upload",
        title="Large ZIPs",
        number=13,
        rows=lambda: Upload.objects.filter(_IS_ZIP, is_large=True).order_by("pk"),
        is_long=True,
    )
)
