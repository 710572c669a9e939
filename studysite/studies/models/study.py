"""A study's settings. Their names are the keys of a study file, and their help is the form's."""

import secrets
from functools import cached_property
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q

from studysite.crops.models import MethodVersion
from studysite.imagesets.models import ImageSet

if TYPE_CHECKING:
    from studysite.participation.models.visits import Look

DRAFT, OPEN, PAUSED, CLOSED = "draft", "open", "paused", "closed"
LINK, LAB, PERSONAL, PROLIFIC, SONA = "link", "lab", "personal", "prolific", "sona"
SERVICES = (PROLIFIC, SONA)
EARLY_LOOK, EARLY_CLOSE, LATE_EXCLUSION = "early look", "early close", "late exclusion"
# The recruitment services' codes and secrets.
CODES = (
    "completion_code",
    "screened_out_code",
    "no_consent_code",
    "prolific_study",
    "sona_url",
    "sona_experiment",
    "sona_token",
)
CORRECTABLE = ("contact", *CODES)  # after opening, because no trial depends on them
FLAGS = {
    "checks": "failed attention checks",
    "speed": "answered too fast",
    "position": "kept to one position",
    "repeats": "answered repeats at chance",
    "address": "shared a network address with many others",
}


def _count(label: str, default: int | None, low: int, high: int, help_text: str = "") -> Any:
    limits = [MinValueValidator(low), MaxValueValidator(high)]
    unset = {"null": True, "blank": True} if default is None else {"default": default}
    return models.PositiveIntegerField(label, validators=limits, help_text=help_text, **unset)


def _switch(label: str, help_text: str = "") -> Any:
    return models.BooleanField(label, default=False, help_text=help_text)


def _text(help_text: str) -> Any:
    return models.TextField(blank=True, max_length=20_000, help_text=help_text)


def new_seed() -> int:
    return secrets.randbelow(10**9)


def new_key() -> str:
    return secrets.token_hex(32)


def default_exclusions() -> list[str]:
    return ["checks"]


class StudyQuerySet(models.QuerySet["Study"]):
    def visible_to(self, user: User) -> "StudyQuerySet":
        shared = Study.collaborators.through.objects.filter(user=user).values("study")
        return self if user.is_staff else self.filter(Q(owner=user) | Q(pk__in=shared))


class Study(models.Model):
    title = models.CharField(max_length=200, help_text="Participants see it, so name no method.")
    slug = models.SlugField(
        "Link name", unique=True, help_text="Participants go to /s/<link name>/."
    )
    image_sets = models.ManyToManyField(ImageSet, through="Source")
    images_per_set = _count(
        "Photos from each set", None, 1, 100_000, "A seeded random sample. Empty for all."
    )
    same_photos_as = models.ForeignKey(
        "self",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="clones",
        help_text="From that study's sets, use only the photos that it drew. Empty to draw anew.",
    )
    participants = _count(
        "Participants", None, 1, 100_000, "Completed, usable visits. Empty to run until closed."
    )

    photos_per_visit = _count(
        "Photos a visit",
        100,
        1,
        2000,
        "With more photos than this, visits rotate through them, which finds gaps with far"
        " fewer trials.",
    )
    shared_photos = _count(
        "Photos for everyone",
        2,
        0,
        2000,
        "When visits rotate, these measure agreement. Each costs a little power.",
    )
    options_per_trial = _count(
        "Options a trial",
        None,
        2,
        9,
        "Empty for all methods. Use 2 for your method against each rival: similar crops can't"
        " split votes there.",
    )
    best_and_worst = _switch(
        "Pick the worst too", "It finds a gap with fewer trials, and each takes a little longer."
    )
    primary = models.CharField(
        "Main method",
        max_length=40,
        blank=True,
        help_text="It is tested against each other method. Empty to test every pair.",
    )
    looks = models.JSONField(
        "Early looks",
        default=list,
        blank=True,
        help_text="Numbers of participants at which a clear result stops the study, like 20, 30.",
    )
    aspect = models.CharField(
        "Aspect ratio",
        max_length=20,
        blank=True,
        help_text="Like 16:9, for all crops. Empty for any shape.",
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
    leave_out_missing = _switch("Leave out photos that a method has no crop of")
    keep_trained_photos = _switch(
        "Keep photos that a method was trained on",
        "This flatters that method, and the exports say so.",
    )

    language = models.CharField(max_length=10, default="en", choices=settings.LANGUAGES)
    contact = models.CharField(
        "Contact for participants",
        max_length=200,
        blank=True,
        help_text="A name and an e-mail address. It is shown with the consent, and at the end.",
    )
    consent = _text("Markdown. Empty for a default text. Add your ethics approval.")
    instructions = _text("Markdown. Empty for a default text.")
    debrief = _text("Markdown, shown at the end. Empty for a default text.")
    ask_background = _switch("Ask for age band and experience with photography")
    ask_comments = _switch("Ask for comments at the end")
    practice_trials = _count("Practice trials", 0, 0, 10)
    break_every = _count("Trials between breaks", 50, 0, 2000, "0 for no breaks.")
    min_window_width = _count("Least window width", 0, 0, 4000, "In CSS pixels. 0 lets phones in.")
    min_window_height = _count("Least window height", 0, 0, 4000)

    checks = _count(
        "Attention checks", 0, 0, 20, "A trial in which all pictures but one are scrambled."
    )
    allowed_failed_checks = _count("Checks that may be failed", 0, 0, 20)
    repeats = _count(
        "Repeated trials", 0, 0, 50, "They measure consistency, and don't count as votes."
    )
    too_fast_ms = _count(
        "Too fast, in ms", 700, 0, 60_000, "A visit is flagged if its median answer is quicker."
    )
    exclude_on = models.JSONField(
        "Exclude whoever",
        default=default_exclusions,
        blank=True,
        help_text="Flags that are not ticked are only shown.",
    )
    abandon_minutes = _count(
        "Minutes until a place is offered again",
        30,
        1,
        10_080,
        "Whoever comes back later can still finish.",
    )

    recruitment = models.CharField(
        max_length=10,
        default=LINK,
        choices=[
            (LINK, "Anyone with the link"),
            (LAB, "A lab: people take turns at one computer"),
            (PERSONAL, "Personal one-use links"),
            (PROLIFIC, "Prolific"),
            (SONA, "SONA"),
        ],
    )
    completion_code = models.SlugField(
        blank=True,
        db_index=False,
        help_text="Shown at the end. For Prolific, copy the codes from your study there.",
    )
    screened_out_code = models.SlugField(blank=True, db_index=False)
    no_consent_code = models.SlugField(blank=True, db_index=False)
    prolific_signed = _switch(
        "Check Prolific's signed links", "Needs Prolific's secure external URL to be on."
    )
    prolific_study = models.CharField(
        "Prolific's study id",
        max_length=200,
        blank=True,
        help_text="Links from any other Prolific study are turned away. Split several by commas.",
    )
    sona_url = models.CharField(
        "SONA address",
        max_length=200,
        blank=True,
        help_text="Like https://yourschool.sona-systems.com",
    )
    sona_experiment = models.SlugField("SONA experiment id", blank=True, db_index=False)
    sona_token = models.SlugField("SONA credit token", max_length=100, blank=True, db_index=False)
    exclude_studies = models.ManyToManyField(
        "self",
        blank=True,
        verbose_name="Keep participants apart from",
        help_text="Nobody can take part in both.",
    )

    owner = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    collaborators = models.ManyToManyField(User, blank=True, related_name="+")
    state = models.CharField(max_length=10, default=DRAFT)
    simulated = models.BooleanField(default=False)
    left_out = models.JSONField(default=dict)  # counts of photos, by the reason
    created = models.DateTimeField(auto_now_add=True)
    opened = models.DateTimeField(null=True)
    revealed = models.DateTimeField(null=True)  # when tests stopped being held back
    was_filled = models.BooleanField(default=False)  # its planned sample was in, at some time
    revision = models.PositiveIntegerField(default=0)  # rises when who counts may have changed
    archived = models.BooleanField(default=False)
    deleted_links = models.JSONField(default=dict)  # by setting, the studies deleted since opening
    preset = models.CharField(max_length=50, blank=True)  # that its study file started from
    made_from = models.CharField(max_length=64, blank=True)  # a hash of that file's path
    bar_key = models.CharField(max_length=64, default=new_key)  # of the hashes in `Bar`

    objects = StudyQuerySet.as_manager()

    def __str__(self) -> str:
        return self.slug

    @cached_property
    def methods(self) -> list[MethodVersion]:
        return [arm.method for arm in self.arms.select_related("method").order_by("position")]

    @property
    def titles(self) -> dict[str, str]:
        return {method.name: method.card.title for method in self.methods}

    @property
    def trial_size(self) -> int:
        return min(self.options_per_trial or len(self.methods), len(self.methods))

    @property
    def asks_for_worst(self) -> bool:
        """Of two options, the worst is the one that was not picked."""
        return bool(self.best_and_worst) and self.trial_size > 2

    @property
    def photos_for_everyone(self) -> int:
        return int(min(self.shared_photos, self.photos_per_visit // 4))

    def set_names_at_opening(self) -> list[str]:
        sources = self.source_set.select_related("image_set")
        return sorted(source.name_at_opening or source.image_set.name for source in sources)

    def early_stop(self) -> "Look | None":
        """The planned look that stopped the study, if one did."""
        return self.taken_looks.filter(stopped=True).first()

    def log(
        self, text: str, user: User | None = None, reported: bool = False, kind: str = ""
    ) -> None:
        """An event of any `kind` is a caveat, and so is reported."""
        author = user.username if user else ""
        self.events.create(text=text, author=author, reported=reported or bool(kind), kind=kind)


class Source(models.Model):
    study = models.ForeignKey(Study, models.CASCADE)
    image_set = models.ForeignKey(ImageSet, models.PROTECT)
    name_at_opening = models.CharField(max_length=100, blank=True)  # if it was renamed since


class Arm(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="arms")
    method = models.ForeignKey(MethodVersion, models.PROTECT)
    position = models.PositiveSmallIntegerField()


class Event(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="events")
    time = models.DateTimeField(auto_now_add=True)
    author = models.CharField(max_length=150, blank=True)
    text = models.TextField()
    reported = models.BooleanField(default=False)  # a reader of the results has to know of it
    kind = models.CharField(max_length=20, blank=True)  # of those that go with every table

    class Meta:
        ordering = ["pk"]
