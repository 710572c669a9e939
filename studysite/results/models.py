"""What is derived for results and stored: fitted weights, snapshots, and scores of crops."""

from collections.abc import Sequence

from django.db import models

from studysite.crops.models import MethodVersion
from studysite.imagesets.models import Photo
from studysite.studies.models import Study
from studysite.work.models import Leased


class Fit(Leased):
    """The criteria's weights that best predict a study's votes."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="fit")
    revision = models.PositiveIntegerField()  # of the study, when it was asked for
    scorers = models.CharField(max_length=64, blank=True)  # the version of ACS that was fitted
    result = models.JSONField(null=True)
    participants = models.JSONField(default=list)  # pseudonyms, as the result orders them

    def __str__(self) -> str:
        return self.study.slug


class SavedFit(models.Model):
    """Whose votes a method was fitted to, so that it can be fitted again to new scorers."""

    method = models.OneToOneField(MethodVersion, models.CASCADE, related_name="+")
    study = models.ForeignKey(Study, models.CASCADE, related_name="+")
    participant = models.CharField(max_length=40, blank=True)  # a pseudonym; empty for the group
    voters = models.JSONField(null=True)  # the pseudonyms in the fit; null if they are not known

    def __str__(self) -> str:
        return self.method.name


class Snapshot(models.Model):
    """A large study's results as they were at one time. It is derived, and not backed up."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="snapshots")
    time = models.DateTimeField()  # when the computation began
    seconds = models.FloatField()  # how long it took
    basis = models.CharField(max_length=64)  # it is wrong once this has changed
    progress = models.CharField(max_length=100)  # it lacks newer votes once this has changed
    content = models.TextField()

    def __str__(self) -> str:
        return f"{self.study} at {self.time}"


class Refresh(Leased):
    """The work of taking a study's next snapshot."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="refresh")
    asked = models.DateTimeField()

    def __str__(self) -> str:
        return self.study.slug


class Scoring(Leased):
    """The work of scoring a study's boxes, which goes through its photos a few at a time."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="+")
    scorers = models.CharField(max_length=64, blank=True)  # the version whose scores count
    last_photo = models.PositiveBigIntegerField(default=0)  # the key of the last that was scored
    turns = models.PositiveIntegerField(default=0)  # the fewest go first: a small study ends soon

    def __str__(self) -> str:
        return self.study.slug


class PhotoScores(models.Model):
    """The scorers' scores of all a study's boxes on one photo."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="+")
    photo = models.ForeignKey(Photo, models.CASCADE, related_name="+")
    scorers = models.CharField(max_length=64)  # the version of ACS, which stands for its parts too
    is_trained_on = models.BooleanField()
    by_box = models.JSONField()  # by "x1 y1 x2 y2", the score of each of `SCORERS`

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "photo"], name="one_scores_row")]

    def of_box(self, corners: list[int]) -> list[float] | None:
        scores: list[float] | None = self.by_box.get(box_text(corners))
        return scores


def box_text(corners: Sequence[int]) -> str:
    return " ".join(map(str, corners))
