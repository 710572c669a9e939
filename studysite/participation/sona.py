"""Grants SONA credit from the server, so that no participant sees the credit token."""

import re
from typing import Any
from xml.etree import ElementTree

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from studysite.participation.models import Credit, Visit
from studysite.studies.models import Study
from studysite.studies.models.study import SONA
from studysite.work.leases import Lease
from studysite.work.models import CANCELLED, DONE, GIVEN_UP
from studysite.work.reconciler import send_soon

_PATH = "/services/SonaAPI.svc/WebstudyCredit"
_ALREADY_CREDITED = re.compile(r"already\b.{0,30}\b(credit|participated)", re.IGNORECASE)
_MOST_TRIES, _LONGEST_WAIT = 40, 3600  # about a day in all


def owe_credit(visit: Visit, **signal: Any) -> None:
    """Also to those who are excluded: being credited and being usable are separate."""
    if visit.study.recruitment == SONA:
        Credit.objects.get_or_create({"survey_code": survey_code(visit)}, visit=visit)
        send_soon()


def survey_code(visit: Visit) -> str:
    """Of two visits that once began with one code, the later has it after a colon."""
    return visit.recruit.rpartition(":")[2]


def grant_credit(lease: Lease[Credit]) -> None:
    (credit,) = lease.rows
    problem = ask_for_credit(credit.visit.study, credit.survey_code)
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
    """By hand. It settles credits that were given up on, and leaves those still being tried."""
    visits.update(paid=True)
    given_up = Credit.objects.filter(visit__in=visits, state__in=[*GIVEN_UP, CANCELLED])
    given_up.update(state=DONE, error="", survey_code="")


def ask_for_credit(study: Study, code: str) -> str:
    """What went wrong, if anything, in words that hold neither the token nor the survey code."""
    import httpx

    if not re.fullmatch(settings.SONA_URL_PATTERN, study.sona_url):
        return "the study's SONA address is not one that this site may call"
    query = {
        "experiment_id": study.sona_experiment,
        "credit_token": study.sona_token,
        "survey_code": code,
    }
    try:
        response = httpx.get(study.sona_url + _PATH, params=query, timeout=10)
        if not response.is_success:
            return f"SONA answered with status {response.status_code}"
        answer = ElementTree.fromstring(response.content)
    except (httpx.HTTPError, ElementTree.ParseError) as error:
        return f"SONA could not be reached or understood ({type(error).__name__})"
    if answer.findtext(".//{*}credit_status") == "G":
        return ""
    said = " ".join(text for part in answer.findall(".//{*}Errors") for text in part.itertext())
    if _ALREADY_CREDITED.search(said):  # as when SONA's first answer was lost on its way
        return ""
    for secret in query.values():
        said = said.replace(secret, "…")
    return f"SONA refused: {said.strip()[:300] or 'no reason given'}"
