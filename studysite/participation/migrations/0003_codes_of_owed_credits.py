"""A credit that was still owed read its survey code from the visit."""

from typing import Any

from django.db import migrations


def copy_codes(apps: Any, schema_editor: object) -> None:
    for credit in apps.get_model("voting", "Credit").objects.exclude(state="done"):
        credit.survey_code = credit.visit.recruit_details.get("survey_code", "")
        if not credit.survey_code:
            credit.state, credit.error = "failed", "the survey code was erased with the visit"
        credit.save()


class Migration(migrations.Migration):
    dependencies = [("voting", "0002_credits_keep_their_code")]

    operations = [migrations.RunPython(copy_codes, migrations.RunPython.noop)]
