"""Error pages. Participants get theirs in their study's language, and never a link to sign in."""

from contextlib import suppress

from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import translation
from django.utils.translation import gettext_lazy as _
from django.views import defaults

from studysite.core.addresses import is_for_participants
from studysite.participation import screens
from studysite.studies.models import Study

_NOT_UNDERSTOOD = _("That could not be understood, and nothing was changed.")
_MESSAGES = {
    400: _NOT_UNDERSTOOD,
    404: _("There is no such page. Please check that your link is complete."),
    413: _NOT_UNDERSTOOD,
    500: _("Something went wrong on our side. Please try again in a moment."),
    503: _("The server can't save anything just now. Please try again in a moment."),
}


def problem(request: HttpRequest, status: int) -> HttpResponse:
    """A participant's error page, or the refusal that tells their script to stop sending."""
    if status == 400 and screens.wants_receipt(request):
        refusal = screens.refusal("invalid")  # sending it again would not help
        refusal.status_code = status
        return refusal
    language = _language(request)
    context = {"language": language, "message": _MESSAGES[status], "can_retry": status != 404}
    with translation.override(language):
        return render(request, "participation/problem.html", context, status=status)


def _language(request: HttpRequest) -> str:
    """The study's language, or the browser's where the study can't be found or read."""
    with suppress(DatabaseError, ValueError):
        if study := Study.objects.filter(slug=request.path.split("/")[2].lower()).first():
            return study.language
    return translation.get_language_from_request(request)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if is_for_participants(request.path):
        return problem(request, 400)
    return defaults.bad_request(request, exception)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if is_for_participants(request.path):
        return problem(request, 404)
    return defaults.page_not_found(request, exception)


def server_error(request: HttpRequest) -> HttpResponse:
    return (
        problem(request, 500)
        if is_for_participants(request.path)
        else defaults.server_error(request)
    )
