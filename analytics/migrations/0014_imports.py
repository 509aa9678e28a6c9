import django.db.models.deletion
import uuid
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('analytics', '0013_ground'),
    ]

    operations = [
        migrations.AddField(
            model_name='footage',
            name='fingerprint',
            field=models.CharField(blank=True, db_index=True, max_length=40),
        ),
        migrations.AddField(
            model_name='footage',
            name='picture',
            field=models.BinaryField(default=b''),
        ),
        migrations.AddField(
            model_name='footage',
            name='stated_start',
            field=models.CharField(blank=True, db_index=True, max_length=40),
        ),
        migrations.AlterField(
            model_name='footage',
            name='start_source',
            field=models.CharField(blank=True, choices=[('name', "from the file's name"), ('clock', "from the recorder's clock"), ('metadata', "from the file's metadata"), ('copy', 'from a copy of the file'), ('export', 'unknown: the file has only the time of its export'), ('user', 'set by hand')], max_length=10),
        ),
        migrations.CreateModel(
            name='Import',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=255)),
                ('stage', models.CharField(choices=[('receiving', 'Receiving'), ('sorting', 'Sorting'), ('planned', 'Planned'), ('started', 'Started')], default='receiving', max_length=10)),
                ('needs_consent', models.BooleanField(default=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('camera', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='analytics.camera')),
                ('user', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='imports', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='ImportGroup',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100)),
                ('left_out', models.BooleanField(default=False)),
                ('camera', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='analytics.camera')),
                ('plan', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='groups', to='analytics.import')),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='ImportFile',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.UUIDField(default=uuid.uuid4, unique=True)),
                ('name', models.CharField(max_length=255)),
                ('size', models.BigIntegerField()),
                ('fingerprint', models.CharField(db_index=True, max_length=40)),
                ('received', models.BooleanField(default=False)),
                ('error', models.TextField(blank=True)),
                ('stated_start', models.CharField(blank=True, max_length=40)),
                ('start_source', models.CharField(blank=True, max_length=10)),
                ('duration', models.FloatField(default=0)),
                ('picture', models.BinaryField(default=b'')),
                ('known_on', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='analytics.camera')),
                ('plan', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='files', to='analytics.import')),
                ('group', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='files', to='analytics.importgroup')),
            ],
            options={
                'ordering': ['stated_start', 'id'],
            },
        ),
    ]
