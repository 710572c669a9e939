from studysite.participation.credits import grant_credit
from studysite.participation.looks import take_look
from studysite.participation.models import Credit, Look
from studysite.work.jobs import INTERACTIVE, Job, declare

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
