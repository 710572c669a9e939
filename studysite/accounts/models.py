"""API tokens, and the forms that were just sent."""

import hashlib
import secrets

from django.contrib.auth.models import User
from django.db import models


class Token(models.Model):
    """A secret that reads, through the API, what its user may read. Only its hash is kept."""

    user = models.ForeignKey(User, models.CASCADE)
    label = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created = models.DateTimeField(auto_now_add=True)

    @classmethod
    def issue(cls, user: User, label: str) -> str:
        """Makes a token, and gives its secret, which can't be had again."""
        secret = secrets.token_urlsafe(32)
        cls.objects.create(user=user, label=label, digest=_digest(secret))
        return secret

    @classmethod
    def user_of(cls, secret: str) -> User | None:
        """The user whose token this is, unless their account is switched off."""
        return User.objects.filter(token__digest=_digest(secret), is_active=True).first()


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


class Submission(models.Model):
    """A form that is being handled or just was, so that a second copy gets the same answer."""

    key = models.CharField(max_length=64, unique=True)
    page = models.TextField()  # the user and the address
    expires = models.DateTimeField()
    location = models.TextField(blank=True)
    message = models.TextField(blank=True)
