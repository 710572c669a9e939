from studysite.voting.models import Credit
from studysite.voting.sona import grant_credit
from studysite.work.jobs import Job, declare

declare(
    Job("SONA credit", 7, lambda: Credit.objects.order_by("pk"), grant_credit, "visit__study__slug")
)
