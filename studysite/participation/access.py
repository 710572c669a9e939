"""Marks a view as a participant's, which needs no account and has error pages of its own."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt

from cropping.common.errors import InputError
from studysite.core.middleware import MAX_FORM_BYTES, content_length, log_failure
from studysite.core.troubles import is_storage_failure
from studysite.participation.problems import problem


def for_participants(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Opens a view to anyone. The token in its address is the key, so there is nothing to forge."""

    @login_not_required
    @csrf_exempt
    @wraps(view)
    def guarded(request: HttpRequest, **arguments: Any) -> HttpResponse:
        if content_length(request) > MAX_FORM_BYTES:
            return problem(request, 413)
        try:
            return view(request, **arguments)
        except InputError:
            return problem(request, 400)
        except Exception as error:
            if not is_storage_failure(error):
                raise
            log_failure(error)
            return problem(request, 503)

    return guarded
