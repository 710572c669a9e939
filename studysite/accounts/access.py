"""Every page needs a login unless it says otherwise. Admins are Django's staff."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.utils.crypto import salted_hmac

Response = TypeVar("Response")


class SignedIn(HttpRequest):
    """A request to a page that needs a login, for type annotations."""

    user: User


def admin_only(view: Callable[..., Response]) -> Callable[..., Response]:
    """Makes a view answer 403 to anyone but an admin."""

    @wraps(view)
    def checked(request: HttpRequest, *args: Any, **kwargs: Any) -> Response:
        if not request.user.is_staff:
            raise PermissionDenied
        return view(request, *args, **kwargs)

    return checked


def setup_key() -> str:
    """The secret in the link that makes the first account.

    `serve` prints it while there is no account, so that only its operator can.
    """
    return salted_hmac("first account", "", algorithm="sha256").hexdigest()[:32]
