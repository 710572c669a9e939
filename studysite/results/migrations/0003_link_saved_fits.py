"""Saved fits named their study and participant only in the method's name."""

import re
from typing import Any

from django.db import migrations


def link_saved_fits(apps: Any, schema_editor: object) -> None:
    studies = apps.get_model("studies", "Study").objects
    fusions = apps.get_model("crops", "MethodVersion").objects.filter(is_built_in=False)
    for method in fusions.exclude(recipe=""):
        parts = re.fullmatch(r"(?:fit|simulated)(\d+)-.*-(?:all|(p\d+))", method.name)
        if parts and (study := studies.filter(pk=int(parts[1])).first()):
            apps.get_model("results", "SavedFit").objects.get_or_create(
                {"study": study, "participant": parts[2] or ""}, method=method
            )


class Migration(migrations.Migration):
    dependencies = [("results", "0002_refits")]

    operations = [migrations.RunPython(link_saved_fits, migrations.RunPython.noop)]
