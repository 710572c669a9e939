"""A study gets several shapes, groups, questions and waves. An opened one becomes its first wave."""

from typing import Any

import django.db.models.deletion
from django.db import migrations, models

import studysite.studies.models.photos


def fill(apps: Any, schema_editor: Any) -> None:
    studies, stimuli, waves = (
        apps.get_model("studies", name).objects for name in ("Study", "Stimulus", "Wave")
    )
    for study in studies.values("pk", "aspect", "participants", "opened", "revealed"):
        # Nothing recorded who looked at tests, so all that could be seen count as seen.
        studies.filter(pk=study["pk"]).update(
            aspects=[study["aspect"] or "free"], were_tests_seen=bool(study["revealed"])
        )
        stimuli.filter(study=study["pk"]).update(aspect=study["aspect"])
        waves.filter(study=study["pk"]).update(
            places=[["", study["participants"]]], opened=study["opened"]
        )


def keep_first_shape(apps: Any, schema_editor: Any) -> None:
    studies = apps.get_model("studies", "Study").objects
    for pk, (aspect, *_) in studies.values_list("pk", "aspects"):
        studies.filter(pk=pk).update(aspect="" if aspect == "free" else aspect)


def first_wave() -> Any:
    return models.PositiveSmallIntegerField(default=1)


class Migration(migrations.Migration):
    dependencies = [("studies", "0011_settings_of_tasks_and_services")]

    operations = [
        migrations.RenameModel("Layout", "Wave"),
        migrations.AlterModelOptions("wave", {"ordering": ["number"]}),
        migrations.AlterField(
            "wave",
            "study",
            models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="waves",
                to="studies.study",
            ),
        ),
        migrations.AddField("wave", "number", first_wave()),
        migrations.AddField("wave", "places", models.JSONField(default=list)),
        migrations.AddField("wave", "opened", models.DateTimeField(null=True)),
        migrations.AddField("wave", "follows_a_look", models.BooleanField(default=False)),
        migrations.AddConstraint(
            "wave", models.UniqueConstraint(fields=("study", "number"), name="one_wave")
        ),
        migrations.AddField("arm", "wave", first_wave()),
        migrations.AddField("stimulus", "wave", first_wave()),
        migrations.AddField("stimulus", "aspect", models.CharField(blank=True, max_length=20)),
        migrations.AddField("study", "wave", first_wave()),
        migrations.AddField("study", "were_tests_seen", models.BooleanField(default=False)),
        migrations.AddField("study", "questions", models.JSONField(blank=True, default=list)),
        migrations.AddField(
            "study",
            "groups",
            models.JSONField(
                blank=True,
                default=list,
                help_text="Like expert = 10, novice = 30. Each group has its own link and its own"
                " places.",
            ),
        ),
        migrations.AddField(
            "study",
            "aspects",
            models.JSONField(
                blank=True,
                default=studysite.studies.models.photos.one_free_shape,
                help_text="Like 16:9, or free for any shape. With several, like free, 1:1, 16:9,"
                " each photo is cropped to each.",
                verbose_name="Shapes",
            ),
        ),
        migrations.RunPython(fill, keep_first_shape),
    ]
