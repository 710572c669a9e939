"""An admin's method used to be only a name that its versions shared."""

from typing import Any

from django.db import migrations


def gather_versions(apps: Any, schema_editor: object) -> None:
    own = apps.get_model("crops", "MethodVersion").objects.filter(is_built_in=False)
    for name in sorted(set(own.values_list("name", flat=True))):
        newest = own.filter(name=name, origin=None).order_by("pk").last()
        method, _ = apps.get_model("crops", "Method").objects.get_or_create(
            {"current": newest}, name=name
        )
        own.filter(name=name).update(family=method)


class Migration(migrations.Migration):
    dependencies = [("crops", "0004_methods")]

    operations = [migrations.RunPython(gather_versions, migrations.RunPython.noop)]
