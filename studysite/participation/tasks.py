from studysite.participation.looks import take_look
from studysite.participation.models import Credit, Look
from studysite.participation.sona import grant_credit
from studysite.work.jobs import Job, declare

declare(Job("Early looks", 5, lambda: Look.objects.order_by("pk"), take_look, "study__slug"))
declare(
    Job("SONA credit", 7, lambda: Credit.objects.order_by("pk"), grant_credit, "visit__study__slug")
)
