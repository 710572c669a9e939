"""Participants' requests come first, and take the shortest way."""

import time
from collections.abc import Callable, Iterator
from typing import Any

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.urls import resolve

from cropping.common.errors import InputError
from studysite.core.middleware import MAX_FORM_BYTES, content_length, log_failure
from studysite.core.troubles import is_storage_failure
from studysite.participation.problems import is_a_participants, problem
from studysite.participation.screens import SeeOther

_MOST_RESTS, _REST_SECONDS = 8, 0.25


class Participants:
    """Takes their requests straight to the view, past sessions, logins and CSRF.

    They have no account to protect or to forge a request of, and a vote takes a sixth less time.
    """

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response
        self.under_way: set[HttpRequest] = set()

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if is_a_participants(request):
            return self.view(request)
        response = self.get_response(request)
        if isinstance(response, StreamingHttpResponse):
            response.streaming_content = self.giving_way(response.streaming_content)
        return response

    def giving_way(self, parts: Any) -> Iterator[bytes]:
        """A download is made as it is sent, so it can rest while participants are queueing."""
        for part in parts:
            yield part
            for _ in range(_MOST_RESTS):
                if len(self.under_way) < 2:
                    break
                time.sleep(_REST_SECONDS)

    def view(self, request: HttpRequest) -> HttpResponse:
        if content_length(request) > MAX_FORM_BYTES:
            return problem(request, 413)
        if not request.path.endswith("/"):
            return SeeOther(request.get_full_path(force_append_slash=True))
        match = resolve(request.path)
        try:
            self.under_way.add(request)
            return match.func(request, **match.kwargs)
        except InputError:
            return problem(request, 400)
        except Exception as error:
            if is_storage_failure(error):
                log_failure(error)
                return problem(request, 503)
            raise
        finally:
            self.under_way.discard(request)
