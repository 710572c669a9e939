from datetime import timedelta

from django.db import models
from django.db.models.functions import Now

PENDING, DONE, FAILED, CANCELLED = "pending", "done", "failed", "cancelled"
DISMISSED = "dismissed"  # failed, and taken off the list of failures
GIVEN_UP = (FAILED, DISMISSED)
SILENCE = timedelta(seconds=15)  # after which a worker counts as gone


class Leased(models.Model):
    """A row that stands for a piece of work. The database, not the broker, knows what is left."""

    state = models.CharField(max_length=10, default=PENDING)
    holder = models.CharField(max_length=32, blank=True)
    due = models.DateTimeField(null=True)  # when a lease ends, or a retry may begin
    attempts = models.PositiveSmallIntegerField(default=0)
    error = models.TextField(blank=True)

    class Meta:
        abstract = True

    @property
    def trouble(self) -> str:
        """Why it is not done, for whoever awaits it. Nothing, while it simply waits."""
        return "an admin cancelled it" if self.state == CANCELLED else self.error


class WorkerQuerySet(models.QuerySet["Worker"]):
    def alive(self) -> "WorkerQuerySet":
        return self.filter(last_seen__gt=Now() - SILENCE)


class Worker(models.Model):
    name = models.CharField(max_length=300, unique=True)
    device = models.CharField(max_length=20)
    queue = models.CharField(max_length=10, blank=True)  # empty for a command that works for itself
    in_hand = models.TextField(blank=True)  # the kind of work, and its sets or studies
    last_seen = models.DateTimeField()
    finished = models.PositiveIntegerField(default=0)
    rate = models.FloatField(default=0)  # rows a second, lately

    objects = WorkerQuerySet.as_manager()
