import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("crops", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="methodversion",
            name="origin",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="crops.methodversion",
            ),
        ),
        migrations.CreateModel(
            name="Refit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("state", models.CharField(default="pending", max_length=10)),
                ("holder", models.CharField(blank=True, max_length=32)),
                ("due", models.DateTimeField(null=True)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("error", models.TextField(blank=True)),
                (
                    "method",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="refit",
                        to="crops.methodversion",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
    ]
