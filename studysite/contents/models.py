from django.db import models

from studysite.imagesets.models import ImageSet, Photo
from studysite.work.models import Leased


class PhotoTags(models.Model):
    """What a set says of a photo. It outlasts the photo's place in the set, for studies' sake."""

    image_set = models.ForeignKey(ImageSet, models.CASCADE, related_name="photo_tags")
    photo = models.ForeignKey(Photo, models.CASCADE, related_name="+")
    values = models.JSONField(default=dict)  # by the tag's name, like {"scene": "indoor"}
    # The yes-or-no tags that it has. It lacks all others, unless this is null: nobody has said.
    words = models.JSONField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["image_set", "photo"], name="one_row_of_tags")
        ]

    def __str__(self) -> str:
        return f"{self.image_set}: {self.photo}"


class Detection(Leased):
    """The people that the detector finds in a photo."""

    photo = models.OneToOneField(Photo, models.CASCADE, related_name="detection")
    boxes = models.JSONField(null=True)  # empty if it found nobody, and null until it has looked

    def __str__(self) -> str:
        return str(self.photo)
