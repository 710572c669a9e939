from functools import cached_property

import numpy as np
from django.db import models

from cropping.geometry.boxes import Box, Size
from cropping.images.fingerprints import Fingerprints
from cropping.weights.cards import Card
from studysite.core.files import UPLOADS
from studysite.core.stored import WithFiles
from studysite.imagesets.models import ImageSet, Photo
from studysite.work.models import Leased

COMPUTED, BOXES, IMAGES = "computed", "boxes", "images"
URGENT, BACKGROUND = 0, 1
LONGEST_RECIPE = 200


class People(models.Model):
    """Boxes of people, given in place of the detector's. The newest row is the one in force."""

    boxes = models.JSONField()  # by the photo's digest


class Method(models.Model):
    """One that an admin brought, or that was fitted to votes."""

    name = models.CharField(max_length=40, unique=True)
    current = models.ForeignKey("MethodVersion", models.SET_NULL, null=True, related_name="+")
    retired = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.name


class MethodVersion(WithFiles, models.Model):
    """Never changed once it can crop. Other weights, candidates or boxes make another version.

    Where a release changes what an admin's method computes, that release's version of it has the
    admin's own as its `origin`.
    """

    FOLDER, FILE_FIELDS = "weights", ("weights",)

    family = models.ForeignKey(Method, models.CASCADE, null=True, related_name="versions")
    # Its method's when it was made, or else a fusion's recipe.
    name = models.CharField(max_length=LONGEST_RECIPE, db_index=True)
    digest = models.CharField(max_length=64)
    kind = models.CharField(max_length=10, default=COMPUTED)
    is_built_in = models.BooleanField(default=False)
    recipe = models.TextField(blank=True)  # what `cropping.load` takes
    library_version = models.CharField(max_length=64, blank=True)
    weights = models.CharField(max_length=100, blank=True)  # a stored file, in place of a recipe
    people = models.ForeignKey(People, models.PROTECT, null=True)
    origin = models.ForeignKey("self", models.CASCADE, null=True, related_name="+")
    # The admins' versions among those that a recipe fuses.
    parts = models.ManyToManyField("self", symmetrical=False, related_name="+")
    # The first release stored imported crops of any shape as free ones.
    notes_shapes = models.BooleanField(default=False)
    uses_network = models.BooleanField(default=False)
    card_json = models.TextField()
    training_marks = models.BinaryField(default=b"")
    erased = models.BooleanField(default=False)  # with the votes that it was fitted to
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "digest"], name="one_version")]

    def __str__(self) -> str:
        return self.name

    @cached_property
    def card(self) -> Card:
        return Card.from_json(self.card_json)

    @cached_property
    def own_parts(self) -> list["MethodVersion"]:
        """Its `parts`. A version that is not saved yet is given them here."""
        return list(self.parts.select_related("family")) if self.pk else []

    @cached_property
    def training_photos(self) -> Fingerprints:
        return np.frombuffer(self.training_marks, dtype="<u8")


class Refit(Leased):
    """A version that can't crop until its fusion has been fitted to this release's scorers."""

    method = models.OneToOneField(MethodVersion, models.CASCADE, related_name="refit")

    def __str__(self) -> str:
        return self.method.name


class Crop(WithFiles, Leased):
    FOLDER, FILE_FIELDS = "heat-maps", ("heat_map",)

    photo = models.ForeignKey(Photo, models.CASCADE, related_name="crops")
    method = models.ForeignKey(MethodVersion, models.CASCADE, related_name="crops")
    aspect = models.CharField(max_length=20, blank=True)  # empty for a free shape
    priority = models.PositiveSmallIntegerField(default=BACKGROUND)
    # How many photos it was asked for with. Requests take turns by this, so a small one need not
    # wait for a large one, even of the same set.
    request_size = models.PositiveIntegerField(default=0)
    corners = models.JSONField(null=True)
    image = models.ForeignKey(Photo, models.RESTRICT, null=True, related_name="+")  # or corners
    candidate_scores = models.BinaryField(null=True)  # float64, for fusions to reuse
    person = models.JSONField(null=True)
    heat_map = models.CharField(max_length=200, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["method", "aspect", "photo"], name="one_crop")
        ]
        indexes = [
            models.Index(fields=["state", "priority", "request_size", "photo"], name="crop_queue")
        ]

    def __str__(self) -> str:
        return f"{self.method}: {self.photo}"

    @property
    def box(self) -> Box | None:
        return Box(*self.corners) if self.corners else None

    @property
    def size(self) -> Size:
        """The width and height of a crop that is done."""
        shown = self.image or self.box
        assert shown
        return shown.width, shown.height


class DatasetUpload(WithFiles, Leased):
    """A ZIP of a dataset as its authors published it."""

    FOLDER, FILE_FIELDS = UPLOADS, ("file",)

    image_set = models.ForeignKey(ImageSet, models.CASCADE, related_name="dataset_uploads")
    file = models.CharField(max_length=100)
    split = models.CharField(max_length=10)

    def __str__(self) -> str:
        return self.image_set.name
