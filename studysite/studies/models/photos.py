"""What a study shows: which photos, cropped to which shape, and merged how."""

import secrets

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from studysite.imagesets.models import ImageSet
from studysite.stats.tables.table import FREE
from studysite.studies.models import fields


def new_seed() -> int:
    return secrets.randbelow(10**9)


def one_free_shape() -> list[str]:
    return [FREE]


class PhotoSettings(models.Model):
    image_sets = models.ManyToManyField(ImageSet, through="Source")
    images_per_set = fields.count(
        "Photos from each set", None, 1, 100_000, "A seeded random sample. Empty for all."
    )
    same_photos_as = models.ForeignKey(
        "studies.Study",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="clones",
        help_text="From that study's sets, use only the photos that it drew. Empty to draw anew.",
    )
    aspects = models.JSONField(
        "Shapes",
        default=one_free_shape,
        blank=True,
        help_text="Like 16:9, or free for any shape. With several, like free, 1:1, 16:9, each photo"
        " is cropped to each.",
    )
    merge_iou = models.FloatField(
        "Merge crops at IoU",
        default=0.95,
        validators=[MinValueValidator(0.5), MaxValueValidator(1)],
        help_text="Crops that overlap this much are shown as one option.",
    )
    seed = models.PositiveIntegerField(
        default=new_seed, help_text="Decides the sample and every order."
    )
    leave_out_missing = fields.switch("Leave out photos that a method has no crop of")
    keep_trained_photos = fields.switch(
        "Keep photos that a method was trained on",
        "This flatters that method, and the exports say so.",
    )
    left_out = models.JSONField(default=dict)  # counts of photos, by the reason

    class Meta:
        abstract = True

    @property
    def shapes(self) -> list[str]:
        """Its shapes as a crop or a stimulus names them, where a free one is empty."""
        return ["" if aspect == FREE else aspect for aspect in self.aspects]
