"""Instructions get example images."""

import django.db.models.deletion
from django.db import migrations, models

import studysite.core.stored


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0013_drop_the_one_aspect"),
    ]

    operations = [
        migrations.CreateModel(
            name="Example",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveSmallIntegerField(default=0)),
                ("caption", models.TextField(blank=True)),
                ("token", models.CharField(max_length=32, unique=True)),
                ("width", models.PositiveIntegerField()),
                ("height", models.PositiveIntegerField()),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "study",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="examples",
                        to="studies.study",
                    ),
                ),
            ],
            options={
                "ordering": ["position"],
            },
            bases=(studysite.core.stored.WithFiles, models.Model),
        ),
    ]
