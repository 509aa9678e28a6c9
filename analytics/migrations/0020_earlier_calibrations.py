from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('analytics', '0001_squashed_0019'),
    ]

    operations = [
        migrations.AddField(
            model_name='calibration',
            name='earlier',
            field=models.JSONField(default=list),
        ),
    ]
