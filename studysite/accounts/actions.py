"""A researcher's action says what it did, and is safe to send twice."""

import hashlib
import time
from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from typing import Any

from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import resolve_url
from django.utils import timezone

from studysite.accounts.models import Submission

_REMEMBERED_FOR = timedelta(minutes=1)
_LONGEST_RUN = timedelta(minutes=5)  # after this, a view that never answered is taken to be dead


class Done(HttpResponseRedirect):
    """A redirect to a page, which then shows a message that says what was done."""

    def __init__(self, request: HttpRequest, message: str, to: str, *arguments: object) -> None:
        super().__init__(resolve_url(to, *arguments))
        self.message = message
        messages.success(request, message)


def once(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Gives a double click the first click's answer, for a view that makes something.

    Each showing of a form has a CSRF token of its own, which tells it from the same form again.
    """

    @wraps(view)
    def remembering(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if "csrfmiddlewaretoken" not in request.POST:
            return view(request, *args, **kwargs)
        submission = _claim(_key(request), f"{request.user.pk} {request.path}")
        if submission.location:
            return Done(request, submission.message, submission.location)
        row, response = Submission.objects.filter(pk=submission.pk), None
        try:
            response = view(request, *args, **kwargs)
            return response
        finally:
            if isinstance(response, Done):
                expires = timezone.now() + _REMEMBERED_FOR
                row.update(location=response.url, message=response.message, expires=expires)
            else:
                row.delete()

    return remembering


def _key(request: HttpRequest) -> str:
    """A hash of who sent which form to which address."""
    files = [(file.name, file.size) for _, uploads in request.FILES.lists() for file in uploads]
    form = (request.user.pk, request.path, sorted(request.POST.lists()), files)
    return hashlib.sha256(repr(form).encode()).hexdigest()


def _claim(key: str, page: str) -> Submission:
    """A new submission, or the finished one of the same form.

    It waits while that form's first copy is still being handled.
    """
    while True:
        now = timezone.now()
        # After something else was sent from that page, the same form again is meant again.
        superseded = Q(page=page) & ~Q(key=key) & ~Q(location="")
        Submission.objects.filter(Q(expires__lt=now) | superseded).delete()
        claim = {"page": page, "expires": now + _LONGEST_RUN}
        submission, is_new = Submission.objects.get_or_create(claim, key=key)
        if is_new or submission.location:
            return submission
        time.sleep(0.2)
