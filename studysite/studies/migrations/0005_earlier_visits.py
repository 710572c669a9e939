"""Gives earlier visits what today's code reads from the visit itself."""

import re
import secrets
from typing import Any

from django.db import migrations
from django.db.models import Max


def stop_unfinished_visits_of_closed_studies(apps: Any, schema_editor: object) -> None:
    visits = apps.get_model("studies", "Visit").objects
    visits.filter(study__state="closed", completed=None, erased=False).update(after_close="stopped")


def know_sona_participants_by_their_code(apps: Any, schema_editor: object) -> None:
    """The experiment's id came before it. Someone who began twice keeps that on the second visit."""
    visits = apps.get_model("studies", "Visit").objects.filter(study__recruitment="sona")
    for visit in visits.filter(recruit__contains=":").order_by("pk"):
        code = visit.recruit.partition(":")[2]
        if not visits.filter(study=visit.study_id, recruit=code).exists():
            visits.filter(pk=visit.pk).update(recruit=code)


def lock_earlier_visits_in_labs(apps: Any, schema_editor: object) -> None:
    """All visits at one computer shared its cookie, which now opens only the latest."""
    visits = apps.get_model("studies", "Visit").objects.filter(study__recruitment="lab")
    for browser, latest in list(visits.values_list("browser").annotate(Max("pk"))):
        visits.filter(browser=browser, pk__lt=latest).update(browser="")


def erase_reasons_of_erased_visits(apps: Any, schema_editor: object) -> None:
    events = apps.get_model("studies", "Event").objects
    for visit in apps.get_model("studies", "Visit").objects.filter(erased=True):
        start = f"Participant p{visit.number:03} was excluded by hand ("
        for event in events.filter(study=visit.study_id, text__startswith=start):
            event.text = re.sub(r" \(.*\)(?=, \w+ the tests were shown\.$)", "", event.text)
            event.save()


def give_each_study_its_own_key(apps: Any, schema_editor: object) -> None:
    studies = apps.get_model("studies", "Study").objects
    for pk in list(studies.values_list("pk", flat=True)):
        studies.filter(pk=pk).update(bar_key=secrets.token_hex(32))


class Migration(migrations.Migration):
    dependencies = [("studies", "0004_undos_bars_and_late_visits")]

    operations = [
        migrations.RunPython(step, migrations.RunPython.noop)
        for step in (
            stop_unfinished_visits_of_closed_studies,
            know_sona_participants_by_their_code,
            lock_earlier_visits_in_labs,
            erase_reasons_of_erased_visits,
            give_each_study_its_own_key,
        )
    ]
