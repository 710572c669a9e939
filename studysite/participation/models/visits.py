"""The places of a study, and who came to fill them."""

from django.db import models
from django.db.models import Q

from studysite.studies.models.study import Study
from studysite.work.models import Leased

LATE, STOPPED = "late", "stopped"  # what a visit that was unfinished at the close may still do


class Place(models.Model):
    """One participant's share of the balanced design. It is offered until someone fills it."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="places")
    wave = models.PositiveSmallIntegerField(default=1)
    group = models.CharField(max_length=40, blank=True)
    number = models.PositiveIntegerField()  # from 0, within its wave and group
    schedule = models.JSONField(null=True)  # its steps, once a visit has needed them
    holder = models.ForeignKey("Visit", models.SET_NULL, null=True, related_name="+")
    filled_by = models.ForeignKey("Visit", models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "wave", "group", "number"], name="one_place")
        ]


class Visit(models.Model):
    study = models.ForeignKey(Study, models.PROTECT, related_name="visits", db_index=False)
    place = models.ForeignKey(Place, models.PROTECT, related_name="visits")
    number = models.PositiveIntegerField()
    token = models.CharField(max_length=32, unique=True)
    browser = models.CharField(max_length=32, blank=True, db_index=True)  # a cookie's random value
    recruit = models.CharField(max_length=200, blank=True)  # an id at the recruitment service
    recruit_details = models.JSONField(default=dict)
    consent_version = models.CharField(max_length=12)
    consented = models.DateTimeField()
    has_begun = models.BooleanField(default=False)  # has read the instructions
    answers = models.JSONField(default=dict)
    comment = models.TextField(null=True)
    step = models.PositiveIntegerField(default=0)  # how much of the schedule is stored
    last_seen = models.DateTimeField()
    completed = models.DateTimeField(null=True)
    flags = models.JSONField(default=list)
    excluded = models.CharField(max_length=200, blank=True)
    screened_out = models.BooleanField(default=False)  # by an answer before the trials
    erased = models.BooleanField(default=False)
    had_completed = models.BooleanField(default=False)  # when it was erased, so it earned its pay
    paid = models.BooleanField(default=False)
    undos = models.PositiveIntegerField(default=0)  # with a step, this names one answer
    can_undo = models.BooleanField(default=False)
    after_close = models.CharField(max_length=10, blank=True)
    shares_address = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "number"], name="one_pseudonym"),
            models.UniqueConstraint(
                fields=["study", "recruit"], condition=~Q(recruit=""), name="one_visit_a_recruit"
            ),
        ]
        indexes = [models.Index(fields=["recruit"], name="visit_recruit")]

    def __str__(self) -> str:
        return pseudonym(self.number)

    @property
    def all_flags(self) -> list[str]:
        """Its flags: those raised at completion, and the one that later arrivals can raise."""
        return [*self.flags, "address"] if self.shares_address else list(self.flags)

    @property
    def has_earned_pay(self) -> bool:
        return bool(self.completed) or self.had_completed


def pseudonym(number: int) -> str:
    return f"p{number:03}"


class Bar(models.Model):
    """A keyed hash of an id or a cookie of someone who was erased. Nothing links it to a visit."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="bars", db_index=False)
    digest = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "digest"], name="one_bar")]


class Arrival(models.Model):
    """A keyed hash of the address that a visit began from. It is deleted within a day."""

    visit = models.OneToOneField(Visit, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, db_index=True)
    time = models.DateTimeField()


class Invitation(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="invitations")
    token = models.CharField(max_length=32, unique=True)
    group = models.CharField(max_length=40, blank=True)


class Look(Leased):
    """A planned early test, on the visits that counted when it fell due."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="taken_looks")
    participants = models.PositiveIntegerField()
    visits = models.JSONField()
    stopped = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "participants"], name="one_look")]

    def __str__(self) -> str:
        return f"{self.study}: the look at {self.participants} participants"


def early_stop(study: Study) -> Look | None:
    """The planned look that stopped the study's first wave, if one did. No other has looks."""
    return study.taken_looks.filter(stopped=True).first()
