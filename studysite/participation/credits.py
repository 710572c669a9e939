"""Tells a recruitment service of each completed visit, until it has granted the credit."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from studysite.participation.models import Credit, Visit
from studysite.work.leases import Lease
from studysite.work.models import CANCELLED, DONE, GIVEN_UP
from studysite.work.reconciler import send_soon

_MOST_TRIES, _LONGEST_WAIT = 40, 3600  # about a day in all


def owe_credit(visit: Visit, **signal: Any) -> None:
    """Notes a credit to grant. Being credited and being usable for the results are separate."""
    service = visit.study.service
    if service.grants_credit:
        Credit.objects.get_or_create({"survey_code": service.payee(visit.recruit)}, visit=visit)
        send_soon()


def grant_credit(lease: Lease[Credit]) -> None:
    (credit,) = lease.rows
    problem = credit.visit.study.service.grant_credit(credit.survey_code)
    lease.held().update(tries=credit.tries + 1)
    if not problem:
        with transaction.atomic():
            Visit.objects.filter(pk=credit.visit_id).update(paid=True)
            lease.finish(credit, survey_code="")
    elif credit.tries + 1 < _MOST_TRIES:
        lease.postpone(min(2 ** (credit.tries + 1), _LONGEST_WAIT), problem)
    else:
        lease.fail(credit, problem)


@transaction.atomic
def mark_as_paid(visits: QuerySet[Visit]) -> None:
    """Marks visits as paid by hand. Credits that were given up on are settled, and others stay."""
    visits.update(paid=True)
    given_up = Credit.objects.filter(visit__in=visits, state__in=[*GIVEN_UP, CANCELLED])
    given_up.update(state=DONE, error="", survey_code="")
