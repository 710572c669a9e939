from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("crops", "0007_request_size")]

    operations = [
        migrations.AddField("methodversion", "notes_shapes", models.BooleanField(default=False)),
    ]
