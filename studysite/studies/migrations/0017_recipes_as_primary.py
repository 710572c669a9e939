from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0016_registrations"),
    ]

    operations = [
        migrations.AlterField(
            model_name="study",
            name="primary",
            field=models.CharField(
                blank=True,
                help_text="It is tested against each other method. Empty to test every pair.",
                max_length=200,
                verbose_name="Main method",
            ),
        ),
    ]
