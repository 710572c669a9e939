"""How careless visits are noticed, and which of them are excluded."""

from django.db import models

from studysite import trials
from studysite.studies.models import fields

FLAGS = {
    "checks": "failed attention checks",
    "speed": "answered too fast",
    **trials.HABITS,
    "address": "shared a network address with many others",
}


def default_exclusions() -> list[str]:
    return ["checks"]


class QualitySettings(models.Model):
    checks = fields.count(
        "Attention checks", 0, 0, 20, "A trial in which all pictures but one are scrambled."
    )
    allowed_failed_checks = fields.count("Checks that may be failed", 0, 0, 20)
    repeats = fields.count(
        "Repeated trials", 0, 0, 50, "They measure consistency, and don't count as votes."
    )
    too_fast_ms = fields.count(
        "Too fast, in ms", 700, 0, 60_000, "A visit is flagged if its median answer is quicker."
    )
    exclude_on = models.JSONField(
        "Exclude whoever",
        default=default_exclusions,
        blank=True,
        help_text="Flags that are not ticked are only shown.",
    )
    abandon_minutes = fields.count(
        "Minutes until a place is offered again",
        30,
        1,
        10_080,
        "Whoever comes back later can still finish.",
    )

    class Meta:
        abstract = True
