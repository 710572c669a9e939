"""How many people a study needs, what is tested on them, and when."""

from django.db import models

from studysite.crops.models import LONGEST_RECIPE
from studysite.studies.models import fields

MAX_PLACES, MAX_WAVES = 100_000, 10


class SampleSettings(models.Model):
    participants = fields.count(
        "Participants", None, 1, MAX_PLACES, "Completed, usable visits. Empty to run until closed."
    )
    groups = models.JSONField(  # pairs of a name and its places, as PostgreSQL keeps no keys' order
        default=list,
        blank=True,
        help_text="Like expert = 10, novice = 30. Each group has its own link and its own places.",
    )
    primary = models.CharField(
        "Main method",
        max_length=LONGEST_RECIPE,
        blank=True,
        help_text="It is tested against each other method. Empty to test every pair.",
    )
    looks = models.JSONField(
        "Early looks",
        default=list,
        blank=True,
        help_text="Numbers of participants at which a clear result stops the study, like 20, 30.",
    )
    wave = models.PositiveSmallIntegerField(default=1)  # the latest that has opened
    # These three start afresh with each wave.
    was_filled = models.BooleanField(default=False)  # its planned sample was in, at some time
    revealed = models.DateTimeField(null=True)  # when tests stopped being held back
    were_tests_seen = models.BooleanField(default=False)

    class Meta:
        abstract = True
