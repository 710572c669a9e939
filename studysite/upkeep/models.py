from django.db import models

from studysite.work.models import Leased


class Clearing(Leased):
    """A request to clear away what deletions have left. It goes when that is done."""

    asked_by = models.CharField(max_length=150)

    def __str__(self) -> str:
        return f"what {self.asked_by} deleted"
