from studysite.planning.answering import answer
from studysite.planning.models import PlanRequest
from studysite.work.jobs import Job, declare
from studysite.work.leases import Lease


def answer_plan_requests(lease: Lease[PlanRequest]) -> None:
    for request in lease.rows:
        answer(request.pk)


declare(Job("Plans", 3, PlanRequest.objects.all, answer_plan_requests, "form"))
