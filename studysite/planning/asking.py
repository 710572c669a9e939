"""A form asks its question again and again, until it is handed the answer."""

import threading
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from studysite.planning.answering import answer
from studysite.planning.models import PlanRequest, Simulation
from studysite.planning.questions import Question
from studysite.work.models import PENDING, Worker
from studysite.work.reconciler import send_soon

_KEPT_FOR = timedelta(hours=1)
_answering = threading.Lock()


def ask(form: str, question: Question) -> PlanRequest:
    """The form's request for this question, which takes the place of its earlier one.

    A finished one is handed over once, so asking again goes by the photos and crops of that time.
    """
    request = PlanRequest.objects.filter(form=form).first()
    if not request or request.question != question:
        request = _supersede(form, question)
    if request.state == PENDING and not Worker.objects.listening().exists():
        request = _answer_here(request)
    if request.state != PENDING:
        with transaction.atomic():
            PlanRequest.objects.filter(pk=request.pk).delete()
    return request


@transaction.atomic
def _supersede(form: str, question: Question) -> PlanRequest:
    for model in (PlanRequest, Simulation):
        model.objects.filter(created__lt=timezone.now() - _KEPT_FOR).delete()
    PlanRequest.objects.filter(form=form).delete()
    request, _ = PlanRequest.objects.get_or_create({"question": question}, form=form)
    send_soon()
    return request


def _answer_here(request: PlanRequest) -> PlanRequest:
    """Answers in this process, one request at a time, so that votes keep their share of it."""
    with _answering:
        answer(request.pk)
    return PlanRequest.objects.filter(pk=request.pk).first() or request
