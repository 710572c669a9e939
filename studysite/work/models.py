from datetime import timedelta

from django.db import models
from django.db.models.functions import Now

PENDING, DONE, FAILED, CANCELLED = "pending", "done", "failed", "cancelled"
DISMISSED = "dismissed"  # failed, and taken off the list of failures
GIVEN_UP = (FAILED, DISMISSED)
CPU, GPU = "cpu", "gpu"  # Celery's queues
SILENCE = timedelta(seconds=20)  # after which a worker counts as gone, and a task as lost


class Leased(models.Model):
    """A row that stands for a piece of work. The database, not the broker, knows what is left."""

    state = models.CharField(max_length=10, default=PENDING)
    holder = models.CharField(max_length=32, blank=True)  # the task that may store its result
    due = models.DateTimeField(null=True)  # it is not sent before then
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

    def listening(self) -> "WorkerQuerySet":
        """Those that take tasks from the broker just now."""
        return self.alive().exclude(queues=[])


class Worker(models.Model):
    """A Celery worker, or a command that does its own work."""

    name = models.CharField(max_length=300, unique=True)
    device = models.CharField(max_length=20)
    queues = models.JSONField(default=list)  # none for a command, or while the broker is down
    processes = models.PositiveSmallIntegerField(default=1)
    has_detector = models.BooleanField(default=False)  # of people, which is an extra
    last_seen = models.DateTimeField()
    finished = models.PositiveIntegerField(default=0)
    rate = models.FloatField(default=0)  # rows a second, lately

    objects = WorkerQuerySet.as_manager()


class SentTask(models.Model):
    """A task that has not ended. Pending rows whose holder is not among these have to be sent."""

    id = models.CharField(max_length=32, primary_key=True)  # also Celery's
    job = models.PositiveSmallIntegerField()  # its number
    lane = models.TextField()
    queue = models.CharField(max_length=10, blank=True)  # empty if a command runs it
    worker = models.CharField(max_length=300, blank=True)  # empty until it starts
    deadline = models.DateTimeField()  # after which it is lost; its worker keeps moving this on
