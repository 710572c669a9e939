"""Erasing a participant used to leave the weights that were fitted to their votes alone."""

import json
from typing import Any

from django.db import migrations

_ERASED = "A fusion that was fitted to votes. Its weights were erased with a participant's votes."


def erase_their_weights(apps: Any, schema_editor: object) -> None:
    versions = apps.get_model("crops", "MethodVersion").objects
    for visit in apps.get_model("studies", "Visit").objects.filter(erased=True):
        pseudonym = f"p{visit.number:03}"
        for fit in apps.get_model("results", "Fit").objects.filter(study=visit.study_id):
            if pseudonym in fit.participants:
                fit.delete()
        theirs = apps.get_model("results", "SavedFit").objects.filter(
            study=visit.study_id, participant=pseudonym
        )
        for version in versions.filter(name__in=theirs.values("method__name")):
            apps.get_model("crops", "Refit").objects.filter(method=version).delete()
            version.crops.all().delete()
            title = json.loads(version.card_json)["title"]
            version.card_json = json.dumps({"title": title, "architecture": _ERASED})
            version.erased, version.recipe, version.library_version = True, "", ""
            version.save()


class Migration(migrations.Migration):
    dependencies = [("results", "0003_link_saved_fits"), ("crops", "0003_erased_fits")]

    operations = [migrations.RunPython(erase_their_weights, migrations.RunPython.noop)]
