"""What every download has in common: who may ask for it, and how it is sent."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpResponseBase, JsonResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe

from studysite.accounts.access import SignedIn
from studysite.accounts.models import Token

_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "json": "application/json",
    "zip": "application/zip",
    "html": "text/html; charset=utf-8",
    "tex": "application/x-tex; charset=utf-8",
    "txt": "text/plain; charset=utf-8",
    "pdf": "application/pdf",
    "png": "image/png",
}


def with_token(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    """Lets in a signed-in researcher, or a token in a header. In an address, it would be logged."""

    @login_not_required
    @csrf_exempt
    @never_cache
    @require_safe
    @wraps(view)
    def checked(request: SignedIn, **kwargs: Any) -> Any:
        if header := request.headers.get("Authorization"):
            user = Token.user_of(header.rpartition(" ")[2])
        else:
            user = request.user if request.user.is_authenticated else None
        if not user:
            problem = {
                "error": "send a token from your profile page as 'Authorization: Bearer TOKEN'"
            }
            return JsonResponse(problem, status=401, headers={"WWW-Authenticate": "Bearer"})
        request.user = user
        return view(request, **kwargs)

    return checked


def attachment(name: str, content: Iterable[str] | Iterable[bytes]) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name) or ""}
    return StreamingHttpResponse(
        filter(None, content), content_type=_TYPES[name.rpartition(".")[2]], headers=headers
    )
