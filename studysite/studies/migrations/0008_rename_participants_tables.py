"""The first of three steps that hand participants' models to their own app. No row is copied."""

from django.db import migrations

MODELS = ("arrival", "bar", "invitation", "look", "place", "uncountedanswer", "visit", "vote")


class Migration(migrations.Migration):
    # The other two read these models under this app's name.
    dependencies = [
        ("studies", "0007_links_to_deleted_studies"),
        ("results", "0004_fits_of_erased_people"),
        ("voting", "0003_codes_of_owed_credits"),
    ]

    operations = [migrations.AlterModelTable(name, f"voting_{name}") for name in MODELS]
