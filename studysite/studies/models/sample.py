"""How many people a study needs, what is tested on them, and when."""

from django.db import models

from studysite.studies.models import fields


class SampleSettings(models.Model):
    participants = fields.count(
        "Participants", None, 1, 100_000, "Completed, usable visits. Empty to run until closed."
    )
    primary = models.CharField(
        "Main method",
        max_length=40,
        blank=True,
        help_text="It is tested against each other method. Empty to test every pair.",
    )
    looks = models.JSONField(
        "Early looks",
        default=list,
        blank=True,
        help_text="Numbers of participants at which a clear result stops the study, like 20, 30.",
    )
    was_filled = models.BooleanField(default=False)  # its planned sample was in, at some time
    revealed = models.DateTimeField(null=True)  # when tests stopped being held back

    class Meta:
        abstract = True
