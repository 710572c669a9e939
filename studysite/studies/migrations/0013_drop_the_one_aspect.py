"""Apart from 0012, because PostgreSQL alters no table whose rows changed in the transaction."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("studies", "0012_shapes_groups_and_waves")]

    operations = [migrations.RemoveField("study", "aspect")]
