"""Takes the planned early looks at an open study."""

from django.db import transaction
from django.utils import timezone

from studysite.participation.models import Look
from studysite.participation.standings import standings
from studysite.participation.vote_frames import rules_of, table_of
from studysite.stats.estimation.analysis import analyse
from studysite.stats.estimation.verdict import is_decisive
from studysite.studies.lifecycle import locked, note_change
from studysite.studies.models import Study
from studysite.work.leases import Lease


def take_look(lease: Lease[Look]) -> None:
    (look,) = lease.rows
    study = look.study
    rules = rules_of(study, look.participants)
    result = analyse(table_of(study, standings(study, look.visits)), rules).overall
    with transaction.atomic():
        study = locked(study)
        stops = not study.revealed and is_decisive(result.comparisons, bool(study.primary))
        if lease.finish(look, stopped=stops):
            outcome = "stopped the study" if stops else "did not stop the study"
            study.log(
                f"The planned look at {look.participants} participants (level {rules.level:.2g})"
                f" {outcome}.",
                reported=True,
            )
            if stops:
                Study.objects.filter(pk=study.pk).update(revealed=timezone.now())
                note_change(study)
