from typing import Any

from django.db import models

from cropping.geometry.boxes import Box
from studysite.core.files import UPLOADS
from studysite.core.stored import WithFiles
from studysite.work.models import Leased

MAX_NAME = 500
MASTER, PREVIEW, THUMBNAIL = RENDITIONS = ("master.jpg", "preview.png", "thumbnail.jpg")


class ImageSetQuerySet(models.QuerySet["ImageSet"]):
    def note_change(self) -> None:
        """Records that what is known of these sets' photos has changed."""
        self.update(revision=models.F("revision") + 1)


class ImageSet(models.Model):
    """What the papers call a dataset."""

    name = models.CharField(max_length=100, unique=True)
    holds_crops = models.BooleanField(default=False)  # a method's finished images, not photos
    # Rises when what is known of its photos changes, so that studies' results are worked out again.
    revision = models.PositiveIntegerField(default=0)
    created = models.DateTimeField(auto_now_add=True)

    objects = ImageSetQuerySet.as_manager()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Photo(WithFiles, models.Model):
    """Upright sRGB pixels, kept once however many sets and names they have."""

    FOLDER, FILE_FIELDS = "photos", ("digest",)

    digest = models.CharField(max_length=64, unique=True)
    width = models.PositiveIntegerField()  # of the upright original, which boxes refer to
    height = models.PositiveIntegerField()
    fingerprint = models.CharField(max_length=16)

    def __str__(self) -> str:
        return self.members.values_list("name", flat=True).first() or self.digest[:12]

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    def file(self, rendition: str) -> str:
        return _file(self.digest, rendition)

    @staticmethod
    def files_named_by(*values: Any) -> list[str]:
        # The thumbnail goes first, because it is taken to show that the others are there.
        return [_file(values[0], rendition) for rendition in reversed(RENDITIONS)]


def _file(digest: str, rendition: str) -> str:
    return f"photos/{digest[:2]}/{digest}-{rendition}"


class Member(models.Model):
    image_set = models.ForeignKey(ImageSet, models.CASCADE, related_name="members")
    photo = models.ForeignKey(Photo, models.PROTECT, related_name="members")
    name = models.CharField(max_length=MAX_NAME)
    orientation = models.PositiveSmallIntegerField(default=1)  # the file's EXIF tag

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["image_set", "name"], name="one_photo_a_name"),
            models.UniqueConstraint(fields=["image_set", "photo"], name="one_name_a_photo"),
        ]


class ReferenceSource(models.Model):
    """Where some of a set's reference crops came from."""

    image_set = models.ForeignKey(ImageSet, models.CASCADE, related_name="reference_sources")
    words = models.TextField()  # every researcher can read them, so they name no study
    simulated = models.BooleanField(default=False)
    same_annotators = models.BooleanField(default=False)  # a photo's nth box is the same person's

    def __str__(self) -> str:
        return f"{self.words} (simulated)" if self.simulated else self.words


class ReferenceQuerySet(models.QuerySet["Reference"]):
    def of_members(self) -> "ReferenceQuerySet":
        """Those of photos that are still in their set."""
        return self.filter(photo__members__image_set=models.F("image_set"))


class Reference(models.Model):
    """People's crops of a photo at one shape, which methods are measured against.

    It outlasts the photo's place in the set, for the studies that were opened with the photo.
    """

    image_set = models.ForeignKey(ImageSet, models.CASCADE, related_name="references")
    photo = models.ForeignKey(Photo, models.CASCADE, related_name="references")
    aspect = models.CharField(max_length=20, blank=True)  # empty for a free shape
    boxes = models.JSONField()  # the corners of one crop or more
    source = models.ForeignKey(ReferenceSource, models.CASCADE, related_name="references")
    drawn_in = models.JSONField(default=list)  # if they are a study's, the place behind each box

    objects = ReferenceQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["image_set", "photo", "aspect"], name="one_reference")
        ]

    @property
    def first_box(self) -> Box:
        return Box(*self.boxes[0])


class Rejection(models.Model):
    image_set = models.ForeignKey(ImageSet, models.CASCADE, related_name="rejections")
    name = models.TextField()
    cause = models.TextField()


class Remark(models.Model):
    """What became of a file whose name was taken."""

    image_set = models.ForeignKey(ImageSet, models.CASCADE, related_name="remarks")
    name = models.TextField()
    text = models.TextField()


class Upload(WithFiles, Leased):
    """A file as it arrived. It is deleted once read, and its location metadata with it."""

    FOLDER, FILE_FIELDS = UPLOADS, ("file",)

    image_set = models.ForeignKey(ImageSet, models.CASCADE, related_name="uploads")
    name = models.TextField()
    file = models.CharField(max_length=100)
    is_large = models.BooleanField(default=False)  # for a ZIP: unpacking it is long work
    folder = models.TextField(blank=True)  # the name of the ZIP that it came from
    replaces = models.BooleanField(default=False)  # a photo of the same name

    def __str__(self) -> str:
        return f"{self.image_set}: {self.name}"
