"""The work of bringing a draft up to date, and of opening it."""

from django.contrib.auth.models import User
from django.db import models

from studysite.studies.models.study import Study
from studysite.work.models import Leased


class Preparation(Leased):
    """What was last asked for a draft. While it is not done, the draft's photos mean nothing."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="+")
    step = models.PositiveIntegerField(default=0)  # rises with each request, and each write
    opens = models.BooleanField(default=False)  # the study, if it turns out to be ready
    opener = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    confirmed = models.TextField(blank=True)  # a design that may open although it left its plan
    has_photos = models.BooleanField(default=False)  # all are drawn, whatever was refused later
    refusal = models.TextField(blank=True)  # why what was asked could not be done

    def __str__(self) -> str:
        return self.study.slug
