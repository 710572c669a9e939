"""The last of three steps that hand participants' models to their own app."""

from django.db import migrations

MODELS = ("arrival", "bar", "invitation", "look", "uncountedanswer", "vote", "place", "visit")


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0008_rename_participants_tables"),
        ("voting", "0004_take_over_participants_models"),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[migrations.DeleteModel(name) for name in MODELS]
        )
    ]
