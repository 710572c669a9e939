"""What participants answered."""

from django.db import models

from studysite.participation.models.visits import Visit
from studysite.studies.models.options import Stimulus


class TrialRecord(models.Model):
    """One step of a visit: what was shown, and the answer in the form that the task gives it."""

    step = models.PositiveIntegerField()
    kind = models.CharField(max_length=10)
    shown = models.JSONField()  # the methods of each option, in the order on the screen
    answer = models.JSONField()
    time = models.DateTimeField()
    milliseconds = models.PositiveIntegerField(null=True)  # by the browser's clock

    class Meta:
        abstract = True


class Vote(TrialRecord):
    """An answer that stands, or a tie that was skipped."""

    visit = models.ForeignKey(Visit, models.PROTECT, related_name="votes", db_index=False)
    stimulus = models.ForeignKey(Stimulus, models.PROTECT, related_name="votes")
    window = models.CharField(max_length=30, blank=True)
    displayed = models.CharField(max_length=150, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["visit", "step"], name="one_vote")]


class UncountedAnswer(TrialRecord):
    """An answer that was taken back, or that came after the close. It is in no result."""

    visit = models.ForeignKey(Visit, models.PROTECT, related_name="uncounted_answers")
    stimulus = models.ForeignKey(Stimulus, models.PROTECT, related_name="+")
    is_late = models.BooleanField(default=False)
    undone = models.DateTimeField(null=True)
