"""A study, made of its settings by subject, with its methods and its log.

A setting's name is its key in a study file, and its help is the form's.
"""

from functools import cached_property
from typing import Any

from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q

from studysite import trials
from studysite.crops.models import MethodVersion
from studysite.imagesets.models import ImageSet
from studysite.studies.models import photos, quality, recruitment
from studysite.studies.models.pages import PageSettings
from studysite.studies.models.photos import PhotoSettings
from studysite.studies.models.quality import QualitySettings
from studysite.studies.models.recruitment import RecruitmentSettings
from studysite.studies.models.sample import SampleSettings
from studysite.studies.models.trials import MAX_OPTIONS, TrialSettings
from studysite.trials.base import Task

MAX_METHODS = 40
DRAFT, OPEN, PAUSED, CLOSED = "draft", "open", "paused", "closed"
DELETED = "deleted"  # nobody sees it, while its rows go
EARLY_LOOK, EARLY_CLOSE, LATE_EXCLUSION = "early look", "early close", "late exclusion"

# Released migrations look for these defaults here.
new_seed = photos.new_seed
new_key = recruitment.new_key
default_exclusions = quality.default_exclusions


class StudyManager(models.Manager["Study"]):
    """Leaves out the studies that are deleted, and whose rows are still being cleared away."""

    def get_queryset(self) -> models.QuerySet["Study"]:
        return super().get_queryset().exclude(state=DELETED)

    def visible_to(self, user: User) -> models.QuerySet["Study"]:
        shared = Study.collaborators.through.objects.filter(user=user).values("study")
        return self.all() if user.is_staff else self.filter(Q(owner=user) | Q(pk__in=shared))


class Study(
    PhotoSettings, SampleSettings, TrialSettings, PageSettings, QualitySettings, RecruitmentSettings
):
    slug = models.SlugField(
        "Link name", unique=True, help_text="Participants go to /s/<link name>/."
    )
    owner = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    collaborators = models.ManyToManyField(User, blank=True, related_name="+")
    state = models.CharField(max_length=10, default=DRAFT)
    simulated = models.BooleanField(default=False)
    created = models.DateTimeField(auto_now_add=True)
    opened = models.DateTimeField(null=True)
    revision = models.PositiveIntegerField(default=0)  # rises when who counts may have changed
    archived = models.BooleanField(default=False)
    deleted_links = models.JSONField(default=dict)  # by setting, the studies deleted since opening
    preset = models.CharField(max_length=50, blank=True)  # that its study file started from
    made_from = models.CharField(max_length=64, blank=True)  # a hash of that file's path

    objects = StudyManager()
    with_deleted = models.Manager["Study"]()

    def __str__(self) -> str:
        return self.slug

    @cached_property
    def methods(self) -> list[MethodVersion]:
        """Those of its latest wave, which has all that earlier waves had."""
        arms = self.arms.filter(wave__lte=self.wave).select_related("method")
        return [arm.method for arm in arms.order_by("position")]

    @property
    def titles(self) -> dict[str, str]:
        return {method.name: method.card.title for method in self.methods}

    @property
    def trial_size(self) -> int:
        return min(self.options_per_trial or MAX_OPTIONS, len(self.methods))

    @cached_property
    def task(self) -> Task:
        return trials.task_for(self.task_settings, self.trial_size)

    @property
    def wave_stimuli(self) -> models.QuerySet[Any]:
        """The stimuli of its latest wave alone."""
        return self.stimuli.filter(wave=self.wave)

    @property
    def opened_stimuli(self) -> models.QuerySet[Any]:
        """The stimuli of all its waves, but not of one that is still being prepared."""
        return self.stimuli.filter(wave__lte=self.wave)

    @property
    def planned_places(self) -> dict[str, int | None]:
        """How many people its latest wave needs of each group. Without groups, one has no name."""
        if self.wave == 1:
            return dict(self.groups) or {"": self.participants}
        return dict(self.waves.values_list("places", flat=True).get(number=self.wave))

    def as_in_wave(self, number: int) -> "Study":
        """A copy to read, whose methods, task and stimuli are those of an earlier or later wave."""
        values = {field.attname: getattr(self, field.attname) for field in self._meta.fields}
        return Study(**values | {"wave": number})

    def set_names_at_opening(self) -> list[str]:
        """The names that its image sets had then, in order."""
        sources = self.source_set.select_related("image_set")
        return sorted(source.set_name for source in sources)

    def log(
        self, text: str, user: User | None = None, reported: bool = False, kind: str = ""
    ) -> None:
        """Adds an event to its log. One of any `kind` is a caveat, and so is reported."""
        author = user.username if user else ""
        self.events.create(text=text, author=author, reported=reported or bool(kind), kind=kind)


class Source(models.Model):
    """An image set that a study draws photos from."""

    study = models.ForeignKey(Study, models.CASCADE)
    image_set = models.ForeignKey(ImageSet, models.PROTECT)
    name_at_opening = models.CharField(max_length=100, blank=True)  # if it was renamed since

    @property
    def set_name(self) -> str:
        """The name by which the study knows the set, even after a rename."""
        return self.name_at_opening or self.image_set.name


class Arm(models.Model):
    """A method that a study compares."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="arms")
    method = models.ForeignKey(MethodVersion, models.PROTECT)
    position = models.PositiveSmallIntegerField()
    wave = models.PositiveSmallIntegerField(default=1)  # the first that has it


class Event(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="events")
    time = models.DateTimeField(auto_now_add=True)
    author = models.CharField(max_length=150, blank=True)
    text = models.TextField()
    reported = models.BooleanField(default=False)  # a reader of the results has to know of it
    kind = models.CharField(max_length=20, blank=True)  # of those that go with every table

    class Meta:
        ordering = ["pk"]
