from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("imagesets", "0003_remarks")]

    operations = [migrations.AddField("upload", "is_large", models.BooleanField(default=False))]
