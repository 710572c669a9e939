"""Takes the planned early looks at an open study."""

from django.db import transaction
from django.utils import timezone

from studysite.participation.models import Look
from studysite.participation.rules import rules_of
from studysite.participation.standings import standings
from studysite.participation.vote_frames import table_of
from studysite.stats.estimation.analysis import analyse
from studysite.stats.estimation.verdict import is_decisive
from studysite.studies.lifecycle import locked, note_change
from studysite.studies.models import Study
from studysite.work.leases import Lease


def take_look(lease: Lease[Look]) -> None:
    (look,) = lease.rows
    study = look.study.as_in_wave(1)
    rules = rules_of(study, look.participants)
    visits = standings(study, look.visits)
    of_first_wave = {pk: standing for pk, standing in visits.items() if standing.wave == 1}
    result = analyse(table_of(study, of_first_wave), rules).overall
    with transaction.atomic():
        study = locked(study)
        is_running = study.wave == 1 and not study.revealed
        stops = is_running and is_decisive(result.comparisons, bool(study.primary))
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
