import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('analytics', '0017_index_page_headers'),
    ]

    operations = [
        migrations.AddField(
            model_name='camera',
            name='picture_of',
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name='footage',
            name='own_rate',
            field=models.FloatField(null=True),
        ),
        migrations.CreateModel(
            name='ReviewedTrack',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('label', models.CharField(blank=True, max_length=16)),
                ('start_s', models.FloatField(default=0)),
                ('packed_points', models.BinaryField(default=b'')),
                ('camera', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='analytics.camera')),
                ('footage', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='analytics.footage')),
                ('track', models.OneToOneField(db_constraint=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='analytics.track')),
            ],
        ),
        # No release had verdicts, so there are none to carry over.
        migrations.DeleteModel(name="Verdict"),
        migrations.CreateModel(
            name="Verdict",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("same", models.BooleanField()),
                ("by", models.CharField(max_length=150)),
                ("first", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="analytics.reviewedtrack")),
                ("second", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="analytics.reviewedtrack")),
            ],
            options={"constraints": [models.UniqueConstraint(fields=("first", "second"), name="one_verdict_a_pair")]},
        ),
    ]
