"""What holds for researchers' requests: no plain HTTP from afar, limits, and plain errors."""

import logging
from collections.abc import Callable

from csp.middleware import CSPMiddleware
from django.contrib import messages
from django.http import (
    HttpRequest,
    HttpResponse,
    HttpResponseBase,
    HttpResponseRedirect,
    JsonResponse,
)
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme

from cropping.common.errors import InputError
from studysite.core.addresses import is_for_participants, is_trusted
from studysite.core.troubles import in_plain_words, is_storage_failure, will_pass

MAX_FORM_BYTES = 500_000
MAX_RESEARCHER_BYTES = 50 * 10**6
MAX_UPLOAD_BYTES = 20 * 10**9


class ContentPolicy(CSPMiddleware):
    """Gives a content security policy to all but JSON and redirects, which run nothing."""

    def process_response(
        self, request: HttpRequest, response: HttpResponseBase
    ) -> HttpResponseBase:
        # The votes benchmark needs the time that this saves.
        if isinstance(response, JsonResponse | HttpResponseRedirect):
            return response
        return super().process_response(request, response)


class Guard:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if is_for_participants(request.path):  # their views have limits and pages of their own
            return self.get_response(request)
        if _is_exposed(request):
            port = request.get_port()
            return _problem(
                "This connection is not encrypted, so researchers can sign in only on the server's"
                f" own machine, at http://127.0.0.1:{port}/. If you are a participant, please"
                " check that your link is complete.",
                403,
            )
        if (size := content_length(request)) > MAX_FORM_BYTES:
            limit = _most_bytes(request)
            if size > limit:
                return _problem(f"That is over the limit of {limit / 1e6:,g} MB.", 413)
        return self.get_response(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, InputError):
            return _refusal(request, in_plain_words(error))
        if is_storage_failure(error):
            log_failure(error)
            retry = " Please try again in a moment." if will_pass(error) else ""
            return _problem(f"That could not be done, because {in_plain_words(error)}.{retry}", 503)
        return None


def _most_bytes(request: HttpRequest) -> int:
    if request.user.is_staff:
        return MAX_UPLOAD_BYTES
    return MAX_RESEARCHER_BYTES if request.user.is_authenticated else MAX_FORM_BYTES


def content_length(request: HttpRequest) -> int:
    length = request.META.get("CONTENT_LENGTH", "")
    return int(length) if str(length).isdecimal() else 0


def log_failure(error: Exception) -> None:
    """Logs a failure of storage, whose page gives no details."""
    logging.getLogger(__name__).error("A request failed: %s", error)


def _is_exposed(request: HttpRequest) -> bool:
    """Whether a password, a sign-in or a token would cross a network in the clear."""
    is_public = request.path.startswith(("/health/", "/options/"))
    return not (is_public or request.is_secure() or is_trusted(request))


def _refusal(request: HttpRequest, message: str) -> HttpResponse:
    """Leads a button or a link that can't do its job back to its page, with the reason."""
    origin = request.headers.get("Referer", "")
    sentence = f"{message[:1].upper()}{message[1:].rstrip('.')}."
    # A browser keeps the referrer through redirects, so one page may fail again and again.
    can_return = request.method == "POST" or origin != request.build_absolute_uri()
    if can_return and url_has_allowed_host_and_scheme(origin, request.get_host()):
        messages.error(request, sentence)
        return redirect(origin)
    return render(request, "problem.html", {"message": sentence}, status=400)


def _problem(message: str, status: int) -> HttpResponse:
    return render(None, "problem.html", {"message": message}, status=status)
