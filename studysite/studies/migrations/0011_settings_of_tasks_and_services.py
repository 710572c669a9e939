"""Moves the settings that a task or a recruitment service declares out of their own columns."""

from typing import Any

from django.db import migrations, models

OF_TASKS = ("best_and_worst",)
OF_SERVICES = ("prolific_signed", "prolific_study", "sona_url", "sona_experiment", "sona_token")


def gather(apps: Any, schema_editor: Any) -> None:
    studies = apps.get_model("studies", "Study").objects
    for study in studies.values("pk", *OF_TASKS, *OF_SERVICES):
        studies.filter(pk=study["pk"]).update(
            task_settings={key: study[key] for key in OF_TASKS},
            service_settings={key: study[key] for key in OF_SERVICES},
        )


def spread(apps: Any, schema_editor: Any) -> None:
    studies = apps.get_model("studies", "Study").objects
    for pk, of_tasks, of_services in studies.values_list("pk", "task_settings", "service_settings"):
        studies.filter(pk=pk).update(**of_tasks, **of_services)


class Migration(migrations.Migration):
    dependencies = [("studies", "0010_preparations")]

    operations = [
        migrations.AddField("study", "task_settings", models.JSONField(default=dict)),
        migrations.AddField("study", "service_settings", models.JSONField(default=dict)),
        migrations.AlterField(
            "study", "recruitment", models.CharField(default="link", max_length=40)
        ),
        migrations.RunPython(gather, spread),
        *(migrations.RemoveField("study", name) for name in (*OF_TASKS, *OF_SERVICES)),
    ]
