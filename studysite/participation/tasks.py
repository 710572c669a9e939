from django.db.models import Exists, OuterRef, Q

from studysite.participation.credits import grant_credit
from studysite.participation.looks import take_look
from studysite.participation.models import Credit, Look
from studysite.participation.wave_opening import prepare_wave
from studysite.studies.models import Extension, Stimulus
from studysite.work.jobs import INTERACTIVE, Job, declare
from studysite.work.models import PENDING

declare(
    Job(
        name="participation.take_look",
        title="Early looks",
        number=5,
        rows=lambda: Look.objects.order_by("pk"),
        run=take_look,
        owner="study__slug",
        priority=INTERACTIVE,
    )
)
declare(
    Job(
        name="participation.grant_credit",
        title="Participants' credit",
        number=7,
        rows=lambda: Credit.objects.order_by("pk"),
        run=grant_credit,
        owner="visit__study__slug",
    )
)
_unrendered = Stimulus.objects.filter(
    study=OuterRef("study"), wave=OuterRef("number"), state=PENDING
)
declare(
    Job(
        name="participation.prepare_wave",
        title="Further waves",
        number=9,
        rows=lambda: Extension.objects.order_by("pk"),
        run=prepare_wave,
        owner="study__slug",
        priority=INTERACTIVE,
        is_ready=Q(has_stimuli=False) | Q(~Exists(_unrendered)),
    )
)
