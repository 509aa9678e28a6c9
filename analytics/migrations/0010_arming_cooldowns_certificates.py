import django.core.validators
import django.utils.timezone
from django.db import migrations, models


def fill(apps, schema_editor):
    database = schema_editor.connection.alias
    streams = apps.get_model("analytics", "Stream").objects.using(database)
    streams.filter(host__regex="^(rtsps|https):").update(certificate=None)  # see `cameras.trust`
    deliveries = apps.get_model("analytics", "Delivery").objects.using(database)
    deliveries.filter(alarm__footage__isnull=False).update(priority=2)
    # These quoted Apprise's log, which holds ntfy topics.
    failures = deliveries.filter(rule__channel="apprise", tries__gt=0).exclude(error="")
    failures.update(error="The service did not take it.")


class Migration(migrations.Migration):

    dependencies = [
        ('analytics', '0009_rules_for_crossings'),
    ]

    operations = [
        migrations.CreateModel(
            name='Arming',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('armed', models.BooleanField(default=True)),
                ('until', models.DateTimeField(null=True)),
                ('by', models.CharField(blank=True, max_length=150)),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                'ordering': ['-id'],
            },
        ),
        migrations.AddField(
            model_name='delivery',
            name='group',
            field=models.CharField(blank=True, max_length=100),
        ),
        migrations.AddField(
            model_name='delivery',
            name='held_back',
            field=models.IntegerField(default=0),
        ),
        migrations.AddField(
            model_name='delivery',
            name='note',
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name='delivery',
            name='priority',
            field=models.SmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name='retention',
            name='paths_days',
            field=models.IntegerField(blank=True, null=True, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(36500)]),
        ),
        migrations.AddField(
            model_name='rule',
            name='cooldown_minutes',
            field=models.FloatField(blank=True, null=True, validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(1440)]),
        ),
        migrations.AddField(
            model_name='rule',
            name='labels',
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name='rule',
            name='takes_arming',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='site',
            name='server_url',
            field=models.CharField(blank=True, max_length=300),
        ),
        migrations.AddField(
            model_name='site',
            name='url',
            field=models.CharField(blank=True, max_length=300),
        ),
        migrations.AddField(
            model_name='stream',
            name='certificate',
            field=models.TextField(blank=True, default='', null=True),
        ),
        migrations.AddField(
            model_name='stream',
            name='saved_at',
            field=models.DateTimeField(default=django.utils.timezone.now),
        ),
        migrations.AlterField(
            model_name='delivery',
            name='event',
            field=models.CharField(choices=[('alarm.raised', 'Raised'), ('alarm.cleared', 'Cleared'), ('alarm.unwatched', 'No longer watched'), ('test', 'Test')], max_length=20),
        ),
        migrations.AlterField(
            model_name='delivery',
            name='status',
            field=models.CharField(choices=[('waiting', 'Waiting'), ('sent', 'Sent'), ('failed', 'Failed'), ('skipped', 'Skipped'), ('held', 'Held')], default='waiting', max_length=10),
        ),
        migrations.AlterField(
            model_name='rule',
            name='channel',
            field=models.CharField(choices=[('email', 'Email'), ('apprise', 'Chat or push'), ('webhook', 'Webhook'), ('mqtt', 'MQTT')], default='apprise', max_length=10),
        ),
        migrations.AddIndex(
            model_name='delivery',
            index=models.Index(fields=['rule', 'status', 'priority', 'id'], name='analytics_d_rule_id_10efbc_idx'),
        ),
        migrations.AddIndex(
            model_name='delivery',
            index=models.Index(fields=['rule', 'group'], name='analytics_d_rule_id_a9bf77_idx'),
        ),
        migrations.RunPython(fill),
    ]
