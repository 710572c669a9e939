from django.db import models

from studysite.participation.models.visits import Visit
from studysite.work.models import Leased


class Credit(Leased):
    """The recruitment service has to be told that this visit is complete."""

    visit = models.OneToOneField(Visit, models.CASCADE, related_name="credit")
    # Kept here until the service has it, so that a withdrawal does not cost the credit.
    survey_code = models.CharField(max_length=100, blank=True)
    tries = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return f"{self.visit.study}: {self.visit}"
