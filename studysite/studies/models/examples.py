"""The images that instructions show."""

from typing import Any

from django.db import models

from studysite.core.stored import WithFiles
from studysite.studies.models.options import option_file
from studysite.studies.models.study import Study


class Example(WithFiles, models.Model):
    """An image with its caption. It has no study until the form that it came with is saved."""

    FOLDER, FILE_FIELDS = "options", ("token",)

    study = models.ForeignKey(Study, models.CASCADE, null=True, related_name="examples")
    position = models.PositiveSmallIntegerField(default=0)
    caption = models.TextField(blank=True)
    token = models.CharField(max_length=32, unique=True)  # random
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["position"]

    @property
    def file(self) -> str:
        return option_file(self.token)

    @staticmethod
    def files_named_by(*values: Any) -> list[str]:
        return [option_file(values[0])]
