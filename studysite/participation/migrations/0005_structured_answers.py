"""Stores what was shown as lists, and an answer as positions, in place of the exported text.

A vote's boxes are dropped: they are those of its stimulus's options, which never change.
"""

import json
from functools import cache
from typing import Any

from django.db import migrations, models
from django.db.migrations.exceptions import IrreversibleError

ROWS_AT_ONCE = 10_000


@cache
def structured(kind: str, shown: str, chosen: str, worst: str) -> tuple[str, str]:
    options, answer = shown.split("|"), {}
    if kind != "tie":
        answer["best"] = options.index(chosen) + 1
        if worst:
            answer["worst"] = options.index(worst) + 1
    return json.dumps([option.split("+") for option in options]), json.dumps(answer)


def restructure(apps: Any, schema_editor: Any) -> None:
    for name in ("Vote", "UncountedAnswer"):
        model, last = apps.get_model("voting", name), 0
        old = model.objects.order_by("pk").values_list("pk", "kind", "shown", "chosen", "worst")
        update = f"UPDATE {model._meta.db_table} SET shown = %s, chosen = %s WHERE id = %s"
        while rows := list(old.filter(pk__gt=last)[:ROWS_AT_ONCE]):
            with schema_editor.connection.cursor() as cursor:
                cursor.executemany(update, [(*structured(*cells), pk) for pk, *cells in rows])
            last = rows[-1][0]
        structured.cache_clear()


def check_no_answers(apps: Any, schema_editor: Any) -> None:
    """Going back is only for an empty installation, into which an earlier backup is restored."""
    if any(apps.get_model("voting", name).objects.exists() for name in ("Vote", "UncountedAnswer")):
        raise IrreversibleError("stored answers can't go back to their earlier form")


def new_columns(model: str) -> list[Any]:
    return [
        migrations.RemoveField(model, "worst"),
        migrations.RemoveField(model, "position"),
        migrations.RenameField(model, "chosen", "answer"),
        migrations.AlterField(model, "answer", models.JSONField()),
        migrations.AlterField(model, "shown", models.JSONField()),
    ]


class Migration(migrations.Migration):
    dependencies = [
        ("voting", "0004_take_over_participants_models"),
        ("studies", "0009_let_go_of_participants_models"),
    ]

    operations = [
        migrations.RenameField("place", "plan", "schedule"),
        migrations.RemoveField("vote", "boxes"),
        migrations.RunPython(restructure, migrations.RunPython.noop),
        *new_columns("vote"),
        *new_columns("uncountedanswer"),
        migrations.RunPython(migrations.RunPython.noop, check_no_answers),
    ]
