"""Both tables are only kept for a while, and are in no backup."""

from django.db import models

from studysite.work.models import Leased


class PlanRequest(Leased):
    """The latest question of one open study form, and its answer once there is one."""

    form = models.CharField(max_length=100, unique=True)  # its researcher, and its own key
    question = models.JSONField()
    sentences = models.JSONField(default=list)
    refusal = models.TextField(blank=True)  # why this design can't be planned
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"a plan asked for at {self.created:%H:%M}"


class Simulation(models.Model):
    """What simulating a design gave, for whoever asks about the same one."""

    digest = models.CharField(max_length=64, unique=True)  # of all that it was simulated from
    sentences = models.JSONField()
    created = models.DateTimeField(auto_now_add=True)
