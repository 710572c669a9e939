from django.db.models import Q

from studysite.contents.models import Detection
from studysite.contents.people import detect_people
from studysite.work.jobs import BACKGROUND, Job, declare

declare(
    Job(
        name="contents.detect_people",
        title="Finding people",
        number=59,
        rows=lambda: Detection.objects.order_by("pk"),
        run=detect_people,
        owner="photo__members__image_set__name",
        priority=BACKGROUND,
        batch=4,  # a photo takes a second or more on a processor
        gpu_batch=64,
        prefers_gpu=Q(pk__isnull=False),
    )
)
