from django.db import models

from studysite.crops.models import MethodVersion
from studysite.imagesets.models import ImageSet, ReferenceSource
from studysite.studies.models import Study
from studysite.work.models import Leased


class StudyLink(models.Model):
    """Ties references to the drawing study that they came from, so that they can follow it."""

    source = models.OneToOneField(ReferenceSource, models.CASCADE, related_name="link")
    study = models.ForeignKey(Study, models.CASCADE, related_name="reference_links")
    group = models.CharField(max_length=40, blank=True)  # empty for all
    wave = models.PositiveSmallIntegerField()  # the last whose crops are taken
    photos = models.JSONField()  # the ids of those that the set and the study shared


class Evaluation(Leased):
    """Some methods' figures against a set's references at one shape, as a page asked for them."""

    image_set = models.ForeignKey(ImageSet, models.CASCADE, related_name="evaluations")
    key = models.CharField(max_length=64)  # a hash of the names and the shape
    names = models.JSONField()
    aspect = models.CharField(max_length=20, blank=True)  # empty for a free shape
    asked = models.DateTimeField()
    has_asked_for_crops = models.BooleanField(default=False)
    awaits = models.ManyToManyField(MethodVersion, related_name="+")  # their crops
    basis = models.CharField(max_length=64, blank=True)  # a hash of what the figures rest on
    summary = models.TextField(
        blank=True
    )  # JSON, as text because PostgreSQL would reorder its rows

    class Meta:
        constraints = [models.UniqueConstraint(fields=["image_set", "key"], name="one_evaluation")]

    def __str__(self) -> str:
        return f"{self.image_set}: {', '.join(self.names)}"
