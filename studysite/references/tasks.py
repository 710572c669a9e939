from django.db.models import Exists, OuterRef, Q

from studysite.crops.models import URGENT, Crop
from studysite.references.evaluations import work_out
from studysite.references.models import Evaluation
from studysite.work.jobs import Job, declare
from studysite.work.models import PENDING

_awaited_methods = Evaluation.awaits.through.objects.filter(evaluation=OuterRef(OuterRef("pk")))
_awaited_crops = Crop.objects.filter(
    state=PENDING,
    priority=URGENT,
    method__in=_awaited_methods.values("methodversion"),
    aspect=OuterRef("aspect"),
    photo__members__image_set=OuterRef("image_set"),
)
declare(
    Job(
        name="references.evaluate",
        title="Evaluations",
        number=53,
        rows=lambda: Evaluation.objects.order_by("pk"),
        run=work_out,
        owner="image_set__name",
        is_ready=Q(has_asked_for_crops=False) | Q(~Exists(_awaited_crops)),
    )
)
