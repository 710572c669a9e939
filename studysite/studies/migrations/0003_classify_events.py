"""Events told their kind only by their text, and a study did not record that it had filled."""

from typing import Any

from django.db import migrations


def classify_events(apps: Any, schema_editor: object) -> None:
    for study in apps.get_model("studies", "Study").objects.exclude(revealed=None):
        events = study.events.filter(reported=True)
        looked = events.filter(text__startswith="Tests were looked at").update(kind="early look")
        events.filter(text__endswith="after the tests were shown.").update(kind="late exclusion")
        closing = events.filter(text__startswith="The study was closed early").first()
        stopped = study.taken_looks.filter(stopped=True).exists()
        # Nothing but filling showed the tests by itself. Closing did so just after its event.
        shown_by_filling = not (looked or stopped or (closing and closing.time <= study.revealed))
        is_full = study.places.exclude(filled_by=None).count() >= (study.participants or 0)
        study.was_filled = bool(study.participants) and (shown_by_filling or is_full)
        study.save(update_fields=["was_filled"])
        if closing and shown_by_filling:
            closing.text = closing.text.replace(
                "was closed early, with",
                "reached its planned sample, and after later exclusions or erasures closed with",
            )
            closing.save(update_fields=["text"])
        elif closing:
            events.filter(pk=closing.pk).update(kind="early close")


class Migration(migrations.Migration):
    dependencies = [("studies", "0002_caveats_and_clones")]

    operations = [migrations.RunPython(classify_events, migrations.RunPython.noop)]
