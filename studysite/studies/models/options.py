"""What participants are shown."""

from typing import Any, TypedDict

from django.db import models

from studysite.core.stored import WithFiles
from studysite.imagesets.models import Photo
from studysite.studies.models.study import Study
from studysite.work.models import Leased

TRIAL = "trial"


def option_file(token: str) -> str:
    return f"options/{token}.jpg"


class Picture(TypedDict):
    file: str  # a random token
    size: list[int]


class Option(Picture):
    methods: list[str]
    drawn: str  # the method whose crop stands for them all
    box: list[int] | None


class Stimulus(WithFiles, Leased):
    """One photo of a study, at one shape and in one wave, with its rendered options."""

    FOLDER, FILE_FIELDS = "options", ("reference", "options")

    study = models.ForeignKey(Study, models.CASCADE, related_name="stimuli")
    photo = models.ForeignKey(Photo, models.PROTECT, related_name="+")
    role = models.CharField(max_length=10)  # trial, practice or check
    recipe = models.CharField(max_length=64)  # a hash of the settings that it is rendered by
    name = models.TextField()  # unlike any other photo's in the study
    dataset = models.CharField(max_length=100)
    aspect = models.CharField(max_length=20, blank=True)  # empty for a free shape
    wave = models.PositiveSmallIntegerField(default=1)
    reference = models.JSONField(default=dict)
    options = models.JSONField(default=list)
    problem = models.TextField(blank=True)  # why it has no options
    is_enlarged = models.BooleanField(default=False)  # a crop has fewer pixels than the floor

    class Meta:
        indexes = [models.Index(fields=["state", "id"], name="stimulus_queue")]

    def __str__(self) -> str:
        return f"{self.study}: {self.name}"

    @staticmethod
    def files_named_by(*values: Any) -> list[str]:
        reference, options = values
        return [option_file(picture["file"]) for picture in (reference, *options) if picture]
