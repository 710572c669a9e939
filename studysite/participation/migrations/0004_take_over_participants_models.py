"""The second of three steps that hand participants' models to this app. Their tables exist."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0008_rename_participants_tables"),
        ("voting", "0003_codes_of_owed_credits"),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.CreateModel(
                    name="Invitation",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        ("token", models.CharField(max_length=32, unique=True)),
                        (
                            "study",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="invitations",
                                to="studies.study",
                            ),
                        ),
                    ],
                ),
                migrations.CreateModel(
                    name="Place",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        ("number", models.PositiveIntegerField()),
                        ("plan", models.JSONField(null=True)),
                        (
                            "study",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="places",
                                to="studies.study",
                            ),
                        ),
                    ],
                ),
                migrations.CreateModel(
                    name="Visit",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        ("number", models.PositiveIntegerField()),
                        ("token", models.CharField(max_length=32, unique=True)),
                        ("browser", models.CharField(blank=True, db_index=True, max_length=32)),
                        ("recruit", models.CharField(blank=True, max_length=200)),
                        ("recruit_details", models.JSONField(default=dict)),
                        ("consent_version", models.CharField(max_length=12)),
                        ("consented", models.DateTimeField()),
                        ("has_begun", models.BooleanField(default=False)),
                        ("answers", models.JSONField(default=dict)),
                        ("comment", models.TextField(null=True)),
                        ("step", models.PositiveIntegerField(default=0)),
                        ("last_seen", models.DateTimeField()),
                        ("completed", models.DateTimeField(null=True)),
                        ("flags", models.JSONField(default=list)),
                        ("excluded", models.CharField(blank=True, max_length=200)),
                        ("erased", models.BooleanField(default=False)),
                        ("had_completed", models.BooleanField(default=False)),
                        ("paid", models.BooleanField(default=False)),
                        ("undos", models.PositiveIntegerField(default=0)),
                        ("can_undo", models.BooleanField(default=False)),
                        ("after_close", models.CharField(blank=True, max_length=10)),
                        ("shares_address", models.BooleanField(default=False)),
                        (
                            "place",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.PROTECT,
                                related_name="visits",
                                to="voting.place",
                            ),
                        ),
                        (
                            "study",
                            models.ForeignKey(
                                db_index=False,
                                on_delete=django.db.models.deletion.PROTECT,
                                related_name="visits",
                                to="studies.study",
                            ),
                        ),
                    ],
                ),
                migrations.CreateModel(
                    name="UncountedAnswer",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        ("step", models.PositiveIntegerField()),
                        ("kind", models.CharField(max_length=10)),
                        ("shown", models.TextField()),
                        ("chosen", models.TextField()),
                        ("worst", models.TextField(blank=True)),
                        ("position", models.PositiveSmallIntegerField()),
                        ("time", models.DateTimeField()),
                        ("milliseconds", models.PositiveIntegerField(null=True)),
                        ("is_late", models.BooleanField(default=False)),
                        ("undone", models.DateTimeField(null=True)),
                        (
                            "stimulus",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.PROTECT,
                                related_name="+",
                                to="studies.stimulus",
                            ),
                        ),
                        (
                            "visit",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.PROTECT,
                                related_name="uncounted_answers",
                                to="voting.visit",
                            ),
                        ),
                    ],
                ),
                migrations.AddField(
                    model_name="place",
                    name="filled_by",
                    field=models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="voting.visit",
                    ),
                ),
                migrations.AddField(
                    model_name="place",
                    name="holder",
                    field=models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="voting.visit",
                    ),
                ),
                migrations.CreateModel(
                    name="Arrival",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        ("digest", models.CharField(db_index=True, max_length=64)),
                        ("time", models.DateTimeField()),
                        (
                            "visit",
                            models.OneToOneField(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="voting.visit",
                            ),
                        ),
                    ],
                ),
                migrations.AlterField(
                    model_name="credit",
                    name="visit",
                    field=models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="credit",
                        to="voting.visit",
                    ),
                ),
                migrations.CreateModel(
                    name="Vote",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        ("step", models.PositiveIntegerField()),
                        ("kind", models.CharField(max_length=10)),
                        ("shown", models.TextField()),
                        ("chosen", models.TextField()),
                        ("worst", models.TextField(blank=True)),
                        ("boxes", models.TextField(blank=True)),
                        ("position", models.PositiveSmallIntegerField(null=True)),
                        ("time", models.DateTimeField()),
                        ("milliseconds", models.PositiveIntegerField(null=True)),
                        ("window", models.CharField(blank=True, max_length=30)),
                        ("displayed", models.CharField(blank=True, max_length=150)),
                        (
                            "stimulus",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.PROTECT,
                                related_name="votes",
                                to="studies.stimulus",
                            ),
                        ),
                        (
                            "visit",
                            models.ForeignKey(
                                db_index=False,
                                on_delete=django.db.models.deletion.PROTECT,
                                related_name="votes",
                                to="voting.visit",
                            ),
                        ),
                    ],
                ),
                migrations.CreateModel(
                    name="Bar",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        ("digest", models.CharField(max_length=64)),
                        (
                            "study",
                            models.ForeignKey(
                                db_index=False,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="bars",
                                to="studies.study",
                            ),
                        ),
                    ],
                    options={
                        "constraints": [
                            models.UniqueConstraint(fields=("study", "digest"), name="one_bar")
                        ],
                    },
                ),
                migrations.CreateModel(
                    name="Look",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        ("state", models.CharField(default="pending", max_length=10)),
                        ("holder", models.CharField(blank=True, max_length=32)),
                        ("due", models.DateTimeField(null=True)),
                        ("attempts", models.PositiveSmallIntegerField(default=0)),
                        ("error", models.TextField(blank=True)),
                        ("participants", models.PositiveIntegerField()),
                        ("visits", models.JSONField()),
                        ("stopped", models.BooleanField(default=False)),
                        (
                            "study",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="taken_looks",
                                to="studies.study",
                            ),
                        ),
                    ],
                    options={
                        "constraints": [
                            models.UniqueConstraint(
                                fields=("study", "participants"), name="one_look"
                            )
                        ],
                    },
                ),
                migrations.AddIndex(
                    model_name="visit",
                    index=models.Index(fields=["recruit"], name="visit_recruit"),
                ),
                migrations.AddConstraint(
                    model_name="visit",
                    constraint=models.UniqueConstraint(
                        fields=("study", "number"), name="one_pseudonym"
                    ),
                ),
                migrations.AddConstraint(
                    model_name="visit",
                    constraint=models.UniqueConstraint(
                        condition=models.Q(("recruit", ""), _negated=True),
                        fields=("study", "recruit"),
                        name="one_visit_a_recruit",
                    ),
                ),
                migrations.AddConstraint(
                    model_name="place",
                    constraint=models.UniqueConstraint(
                        fields=("study", "number"), name="one_place"
                    ),
                ),
                migrations.AddConstraint(
                    model_name="vote",
                    constraint=models.UniqueConstraint(fields=("visit", "step"), name="one_vote"),
                ),
            ]
        )
    ]
