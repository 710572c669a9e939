"""What a study set out to do, in the words that it had when it opened."""

from django.db import models

from studysite.studies.models.study import Study


class Registration(models.Model):
    """A study's preregistration. Its opening stores this row, and nothing changes it."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="+")
    text = models.TextField()
    fingerprint = models.CharField(max_length=20)  # of the design; the text has it too

    def __str__(self) -> str:
        return self.fingerprint


class DraftPlan(models.Model):
    """The preregistration that was last handed out for a draft, and so may be at a registry."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="+")
    fingerprint = models.CharField(max_length=20)

    def __str__(self) -> str:
        return self.fingerprint


def registration_of(study: Study) -> Registration | None:
    """The one that was stored when the study opened. Earlier releases stored none."""
    return Registration.objects.filter(study=study).first()
