import django.contrib.auth.models
import django.contrib.auth.validators
import django.db.models.deletion
import django.utils.timezone
import uuid
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('auth', '0012_alter_user_first_name_max_length'),
    ]

    operations = [
        migrations.CreateModel(
            name='Alarm',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('abandoned', 'Left object'), ('removed', 'Taken object'), ('parked', 'Parked vehicle'), ('intrusion', 'Intrusion'), ('loitering', 'Loitering'), ('unusual_path', 'Unusual path'), ('unusual_volume', 'Unusual volume'), ('tamper', 'Tampering'), ('offline', 'Camera offline')], max_length=20)),
                ('key', models.CharField(max_length=100)),
                ('run', models.UUIDField(db_index=True, null=True)),
                ('number', models.BigIntegerField(null=True)),
                ('reason', models.TextField()),
                ('details', models.JSONField(default=dict)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('since_at', models.DateTimeField(null=True)),
                ('raised_at', models.DateTimeField(null=True)),
                ('raised_s', models.FloatField(default=0)),
                ('waited', models.FloatField(default=0)),
                ('lasted', models.FloatField(null=True)),
                ('box', models.JSONField(null=True)),
                ('outline', models.JSONField(default=list)),
                ('zone_number', models.BigIntegerField(null=True)),
                ('track_number', models.BigIntegerField(null=True)),
                ('state', models.CharField(choices=[('new', 'New'), ('acknowledged', 'Acknowledged'), ('confirmed', 'Confirmed'), ('dismissed', 'Dismissed')], default='new', max_length=12)),
                ('accepted', models.BooleanField(default=False)),
                ('clip', models.CharField(choices=[('pending', 'Pending'), ('ready', 'Ready'), ('none', 'None')], default='pending', max_length=10)),
                ('withdrawn', models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name='Camera',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100)),
                ('is_demo', models.BooleanField(default=False)),
                ('tuning', models.JSONField(default=dict)),
                ('revision', models.IntegerField(default=0)),
                ('picture', models.BinaryField(default=b'')),
                ('width', models.IntegerField(default=0)),
                ('height', models.IntegerField(default=0)),
                ('frames_analyzed', models.BigIntegerField(default=0)),
                ('frames_dropped', models.BigIntegerField(default=0)),
                ('watched_until', models.DateTimeField(null=True)),
                ('inspected_until', models.DateTimeField(null=True)),
            ],
            options={
                'ordering': ['is_demo', 'name', 'id'],
            },
        ),
        migrations.CreateModel(
            name='Site',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('time_zone', models.CharField(default='UTC', max_length=64)),
                ('setup_code', models.CharField(blank=True, max_length=64)),
                ('demo_removed', models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name='Pictures',
            fields=[
                ('alarm', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='pictures', serialize=False, to='analytics.alarm')),
                ('before', models.BinaryField(default=b'')),
                ('after', models.BinaryField(default=b'')),
            ],
        ),
        migrations.AddField(
            model_name='alarm',
            name='camera',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='alarms', to='analytics.camera'),
        ),
        migrations.CreateModel(
            name='User',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('password', models.CharField(max_length=128, verbose_name='password')),
                ('last_login', models.DateTimeField(blank=True, null=True, verbose_name='last login')),
                ('is_superuser', models.BooleanField(default=False, help_text='Designates that this user has all permissions without explicitly assigning them.', verbose_name='superuser status')),
                ('username', models.CharField(error_messages={'unique': 'A user with that username already exists.'}, help_text='Required. 150 characters or fewer. Letters, digits and @/./+/-/_ only.', max_length=150, unique=True, validators=[django.contrib.auth.validators.UnicodeUsernameValidator()], verbose_name='username')),
                ('first_name', models.CharField(blank=True, max_length=150, verbose_name='first name')),
                ('last_name', models.CharField(blank=True, max_length=150, verbose_name='last name')),
                ('email', models.EmailField(blank=True, max_length=254, verbose_name='email address')),
                ('is_staff', models.BooleanField(default=False, help_text='Designates whether the user can log into this admin site.', verbose_name='staff status')),
                ('is_active', models.BooleanField(default=True, help_text='Designates whether this user should be treated as active. Unselect this instead of deleting accounts.', verbose_name='active')),
                ('date_joined', models.DateTimeField(default=django.utils.timezone.now, verbose_name='date joined')),
                ('role', models.CharField(choices=[('viewer', 'Viewer'), ('operator', 'Operator'), ('admin', 'Admin')], default='viewer', max_length=10)),
                ('all_cameras', models.BooleanField(default=True)),
                ('groups', models.ManyToManyField(blank=True, help_text='The groups this user belongs to. A user will get all permissions granted to each of their groups.', related_name='user_set', related_query_name='user', to='auth.group', verbose_name='groups')),
                ('user_permissions', models.ManyToManyField(blank=True, help_text='Specific permissions for this user.', related_name='user_set', related_query_name='user', to='auth.permission', verbose_name='user permissions')),
                ('cameras', models.ManyToManyField(blank=True, related_name='+', to='analytics.camera')),
            ],
            options={
                'verbose_name': 'user',
                'verbose_name_plural': 'users',
                'abstract': False,
            },
            managers=[
                ('objects', django.contrib.auth.models.UserManager()),
            ],
        ),
        migrations.CreateModel(
            name='Footage',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.UUIDField(default=uuid.uuid4, unique=True)),
                ('batch', models.UUIDField(default=uuid.uuid4)),
                ('name', models.CharField(max_length=255)),
                ('size', models.BigIntegerField()),
                ('uploaded_at', models.DateTimeField(auto_now_add=True)),
                ('started_at', models.DateTimeField(null=True)),
                ('start_source', models.CharField(blank=True, choices=[('name', "from the file's name"), ('metadata', "from the file's clock"), ('user', 'set by hand')], max_length=10)),
                ('rate', models.FloatField(null=True)),
                ('digest', models.CharField(blank=True, max_length=64)),
                ('duration', models.FloatField(default=0)),
                ('width', models.IntegerField(default=0)),
                ('height', models.IntegerField(default=0)),
                ('real_time', models.BooleanField(default=False)),
                ('needs_copy', models.BooleanField(null=True)),
                ('copy_error', models.TextField(blank=True)),
                ('status', models.CharField(choices=[('uploading', 'Uploading'), ('queued', 'Waiting'), ('analysing', 'Analysing'), ('done', 'Done'), ('failed', 'Failed'), ('cancelled', 'Cancelled')], default='uploading', max_length=10)),
                ('progress', models.FloatField(default=0)),
                ('seconds_left', models.FloatField(null=True)),
                ('attempts', models.IntegerField(default=0)),
                ('error', models.TextField(blank=True)),
                ('run', models.UUIDField(db_index=True, null=True)),
                ('offset', models.FloatField(default=0)),
                ('after_gap', models.BooleanField(default=False)),
                ('revision', models.IntegerField(default=0)),
                ('frames', models.BigIntegerField(default=0)),
                ('complete', models.BooleanField(default=True)),
                ('warnings', models.JSONField(default=list)),
                ('skipped', models.JSONField(default=list)),
                ('spans', models.JSONField(default=list)),
                ('stays', models.JSONField(default=list)),
                ('track_count', models.IntegerField(default=0)),
                ('activity', models.JSONField(default=list)),
                ('camera', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='footage', to='analytics.camera')),
            ],
            options={
                'verbose_name_plural': 'footage',
                'ordering': [models.OrderBy(models.F('started_at'), nulls_last=True), 'id'],
            },
        ),
        migrations.CreateModel(
            name='Coverage',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('start', models.DateTimeField()),
                ('end', models.DateTimeField()),
                ('camera', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='coverage', to='analytics.camera')),
                ('footage', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='coverage', to='analytics.footage')),
            ],
        ),
        migrations.CreateModel(
            name='Checkpoint',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('data', models.BinaryField()),
                ('footage', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='checkpoint', to='analytics.footage')),
            ],
        ),
        migrations.AddField(
            model_name='alarm',
            name='footage',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='alarms', to='analytics.footage'),
        ),
        migrations.CreateModel(
            name='Job',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(max_length=100)),
                ('subject', models.BigIntegerField()),
                ('queue', models.CharField(max_length=10)),
                ('due_at', models.DateTimeField(null=True)),
                ('sent_at', models.DateTimeField(null=True)),
                ('leased_until', models.DateTimeField(null=True)),
                ('worker', models.CharField(blank=True, max_length=300)),
                ('epoch', models.BigIntegerField(default=0)),
                ('attempts', models.IntegerField(default=0)),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('kind', 'subject'), name='one_job_a_subject')],
            },
        ),
        migrations.CreateModel(
            name='Review',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('by', models.CharField(max_length=150)),
                ('action', models.CharField(choices=[('acknowledge', 'Acknowledged'), ('confirm', 'Confirmed'), ('dismiss', 'Dismissed'), ('accept', 'Marked as belonging here'), ('reopen', 'Reopened'), ('note', 'Noted')], max_length=12)),
                ('note', models.TextField(blank=True)),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('alarm', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='reviews', to='analytics.alarm')),
                ('user', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='Token',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('digest', models.CharField(max_length=64, unique=True)),
                ('user', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='token', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Track',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('run', models.UUIDField()),
                ('number', models.BigIntegerField()),
                ('started_at', models.DateTimeField(null=True)),
                ('start_s', models.FloatField()),
                ('duration', models.FloatField()),
                ('sketch', models.BinaryField(default=b'')),
                ('packed_points', models.BinaryField()),
                ('segments', models.JSONField(default=list)),
                ('packed_silhouettes', models.BinaryField()),
                ('thumbnail', models.BinaryField()),
                ('camera', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='tracks', to='analytics.camera')),
                ('footage', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='tracks', to='analytics.footage')),
            ],
        ),
        migrations.CreateModel(
            name='TrackClass',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('activity', 'Activity'), ('shape', 'Shape')], max_length=10)),
                ('name', models.CharField(max_length=100)),
                ('color', models.CharField(max_length=7)),
                ('renamed', models.BooleanField(default=False)),
                ('merged', models.BooleanField(default=False)),
                ('clutter', models.BooleanField(default=False)),
                ('always_alarm', models.BooleanField(default=False)),
                ('camera', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='classes', to='analytics.camera')),
            ],
            options={
                'verbose_name_plural': 'track classes',
                'ordering': ['name', 'id'],
            },
        ),
        migrations.CreateModel(
            name='NormalExample',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('reason', models.TextField()),
                ('slot', models.IntegerField(null=True)),
                ('packed_points', models.BinaryField(default=b'')),
                ('segments', models.JSONField(default=list)),
                ('count', models.FloatField(null=True)),
                ('camera', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='normal_examples', to='analytics.camera')),
                ('activity', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='analytics.trackclass')),
            ],
        ),
        migrations.CreateModel(
            name='Tree',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('version', models.IntegerField()),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('since', models.DateTimeField(null=True)),
                ('until', models.DateTimeField(null=True)),
                ('track_count', models.IntegerField()),
                ('tracks_a_day', models.FloatField()),
                ('first_track', models.BigIntegerField()),
                ('last_track', models.BigIntegerField()),
                ('leaves', models.JSONField()),
                ('data', models.BinaryField()),
                ('camera', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='trees', to='analytics.camera')),
            ],
            options={
                'ordering': ['-version'],
            },
        ),
        migrations.CreateModel(
            name='Zone',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('watch', 'Watch'), ('ignore', 'Ignore'), ('no_parking', 'No parking'), ('intrusion', 'Intrusion'), ('loitering', 'Loitering')], max_length=10)),
                ('name', models.CharField(max_length=100)),
                ('polygon', models.JSONField()),
                ('wait', models.FloatField(default=0)),
                ('schedule', models.JSONField(default=list)),
                ('camera', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='zones', to='analytics.camera')),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='Learning',
            fields=[
                ('camera', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='learning', serialize=False, to='analytics.camera')),
                ('alarms_a_day', models.FloatField(default=2)),
                ('held', models.BooleanField(default=False)),
                ('since', models.DateTimeField(null=True)),
                ('until', models.DateTimeField(null=True)),
                ('error', models.TextField(blank=True)),
                ('turned_after', models.BigIntegerField(null=True)),
                ('unclassified_below', models.BigIntegerField(null=True)),
                ('volumes_from', models.DateTimeField(null=True)),
                ('empty_slots', models.JSONField(default=dict)),
                ('tree', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='analytics.tree')),
            ],
        ),
        migrations.AddIndex(
            model_name='footage',
            index=models.Index(fields=['camera', 'status'], name='analytics_f_camera__d37574_idx'),
        ),
        migrations.AddIndex(
            model_name='coverage',
            index=models.Index(fields=['camera', 'end'], name='analytics_c_camera__55ba03_idx'),
        ),
        migrations.AddIndex(
            model_name='alarm',
            index=models.Index(fields=['camera', 'raised_at'], name='analytics_a_camera__d43b44_idx'),
        ),
        migrations.AddIndex(
            model_name='alarm',
            index=models.Index(fields=['state', 'kind'], name='analytics_a_state_fb7ff3_idx'),
        ),
        migrations.AddConstraint(
            model_name='alarm',
            constraint=models.UniqueConstraint(condition=models.Q(('withdrawn', False)), fields=('camera', 'kind', 'key'), name='one_row_an_alarm'),
        ),
        migrations.AddIndex(
            model_name='track',
            index=models.Index(fields=['camera', 'started_at'], name='analytics_t_camera__9d74cd_idx'),
        ),
        migrations.AddIndex(
            model_name='track',
            index=models.Index(fields=['footage', 'start_s'], name='analytics_t_footage_588a73_idx'),
        ),
        migrations.AddConstraint(
            model_name='track',
            constraint=models.UniqueConstraint(fields=('run', 'number'), name='one_row_a_track'),
        ),
        migrations.AddConstraint(
            model_name='tree',
            constraint=models.UniqueConstraint(fields=('camera', 'version'), name='one_tree_a_version'),
        ),
    ]
