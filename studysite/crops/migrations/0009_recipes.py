from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("crops", "0008_noted_shapes"),
    ]

    operations = [
        migrations.AddField(
            model_name="methodversion",
            name="parts",
            field=models.ManyToManyField(related_name="+", to="crops.methodversion"),
        ),
        migrations.AlterField(
            model_name="methodversion",
            name="name",
            field=models.CharField(db_index=True, max_length=200),
        ),
    ]
