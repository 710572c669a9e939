"""What an admin can change about someone else's account."""

from axes.models import AccessAttempt
from django.conf import settings
from django.contrib import auth
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.db import transaction
from django.utils import timezone

from studysite.accounts.models import Token


def set_role(person: User, is_admin: bool) -> str:
    """Makes someone an admin or a researcher, and gives the message that says so."""
    User.objects.filter(pk=person.pk).update(is_staff=is_admin)
    return f"{person} is {'an admin' if is_admin else 'a researcher'}."


@transaction.atomic
def set_active(person: User, is_active: bool) -> str:
    """Switches an account on or off, and gives the message that says so.

    Switching off ends its sign-ins and tokens, so that switching on again revives none.
    """
    if not is_active or not person.is_active:
        Token.objects.filter(user=person).delete()
        for session in Session.objects.all():
            if session.get_decoded().get(auth.SESSION_KEY) == str(person.pk):
                session.delete()
    User.objects.filter(pk=person.pk).update(is_active=is_active)
    if is_active:
        return f"{person} is switched on, and can sign in."
    return f"{person} is switched off and signed out, and their API tokens are revoked."


def locked_names() -> set[str | None]:
    """The usernames that can't sign in from some address, after too many wrong passwords."""
    attempts = AccessAttempt.objects.filter(
        attempt_time__gt=timezone.now() - settings.AXES_COOLOFF_TIME,
        failures_since_start__gte=settings.AXES_FAILURE_LIMIT,
    )
    return set(attempts.values_list("username", flat=True))


def unlock(person: User) -> str:
    """Forgets someone's wrong passwords, and gives the message that says so."""
    AccessAttempt.objects.filter(username=person.username).delete()
    return f"{person} is unlocked, and can try to sign in again."
