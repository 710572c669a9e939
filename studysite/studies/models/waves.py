"""The rounds in which a study recruits."""

from django.contrib.auth.models import User
from django.db import models

from studysite.studies.models.study import Study
from studysite.work.models import Leased


class Wave(models.Model):
    """A round with people and options of its own. Its opening makes this row, and fixes it."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="waves")
    number = models.PositiveSmallIntegerField(default=1)
    places = models.JSONField(default=list)  # pairs of a group and its places, or None for no limit
    roles = models.JSONField()  # for each role, its stimuli in order, each with its options' order
    opened = models.DateTimeField(null=True)
    follows_a_look = models.BooleanField(default=False)  # at the tests of the waves before it

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="one_wave")]

    @property
    def participants(self) -> int | None:
        """How many it planned for, in all groups together."""
        return sum(count or 0 for _, count in self.places) or None


class Extension(Leased):
    """A further wave that was asked for. The row goes when it opens, and stays if it is refused."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="+")
    number = models.PositiveSmallIntegerField()  # of the wave
    places = models.JSONField()  # as in `Wave`
    asker = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    has_stimuli = models.BooleanField(default=False)  # all are there, if not yet rendered
    refusal = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"{self.study}: wave {self.number}"
