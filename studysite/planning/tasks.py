from studysite.planning.answering import answer
from studysite.planning.models import PlanRequest
from studysite.work.jobs import INTERACTIVE, Job, declare
from studysite.work.leases import Lease


def answer_plan_requests(lease: Lease[PlanRequest]) -> None:
    for request in lease.rows:
        answer(request.pk)


declare(
    Job(
        name="planning.answer_plan_requests",
        title="Plans",
        number=3,
        rows=lambda: PlanRequest.objects.order_by("pk"),
        run=answer_plan_requests,
        owner="form",
        priority=INTERACTIVE,
    )
)
