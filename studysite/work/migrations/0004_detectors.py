from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("work", "0003_sent_tasks")]

    operations = [migrations.AddField("worker", "has_detector", models.BooleanField(default=False))]
