from django.db import transaction

from studysite.upkeep.clearing import clear_away
from studysite.upkeep.models import Clearing
from studysite.work.jobs import Job, declare
from studysite.work.leases import Lease


def clear_deleted(lease: Lease[Clearing]) -> None:
    clear_away()
    with transaction.atomic():
        lease.held().delete()


declare(
    Job(
        name="upkeep.clear_deleted",
        title="Clearing what was deleted",
        number=50,
        rows=lambda: Clearing.objects.order_by("pk"),
        run=clear_deleted,
        owner="asked_by",
        is_long=True,
    )
)
