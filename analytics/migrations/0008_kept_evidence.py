import django.db.models.deletion
from django.db import migrations, models


def freeze_confirmed(apps, schema_editor):
    alarms = apps.get_model("analytics", "Alarm").objects.using(schema_editor.connection.alias)
    alarms.filter(state="confirmed").update(frozen=True)


class Migration(migrations.Migration):
    dependencies = [
        ("analytics", "0007_class_choices"),
    ]

    operations = [
        migrations.CreateModel(
            name="KeptTrack",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("candidate", models.BooleanField(default=False)),
                ("track_id", models.BigIntegerField()),
                ("start", models.FloatField()),
                ("duration", models.FloatField()),
                ("label", models.TextField()),
                ("colours", models.TextField()),
                ("packed_points", models.BinaryField()),
                ("thumbnail", models.BinaryField()),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.RenameField("footage", "digest", "sha256"),
        migrations.AddField(
            model_name="alarm",
            name="candidates",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="alarm",
            name="clip_clock",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="alarm",
            name="clip_parts",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="alarm",
            name="frozen",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="alarm",
            name="label",
            field=models.CharField(default="unknown", max_length=12),
        ),
        migrations.AddField(
            model_name="alarm",
            name="moments",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="alarm",
            name="possible",
            field=models.BooleanField(default=False),
        ),
        migrations.AlterField(
            model_name="footage",
            name="sha256",
            field=models.CharField(blank=True, db_index=True, max_length=64),
        ),
        migrations.AddField(
            model_name="footage",
            name="tracks_from",
            field=models.FloatField(default=0),
        ),
        migrations.AddField(
            model_name="pictures",
            name="scene",
            field=models.BinaryField(default=b""),
        ),
        migrations.AddField(
            model_name="review",
            name="previous",
            field=models.JSONField(default=dict),
        ),
        migrations.AlterField(
            model_name="footage",
            name="start_source",
            field=models.CharField(
                blank=True,
                choices=[
                    ("name", "from the file's name"),
                    ("clock", "from the recorder's clock"),
                    ("metadata", "from the file's metadata"),
                    ("copy", "from a copy of the file"),
                    ("user", "set by hand"),
                ],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="footage",
            name="status",
            field=models.CharField(
                choices=[
                    ("uploading", "Uploading"),
                    ("queued", "Waiting"),
                    ("analysing", "Analysing"),
                    ("done", "Done"),
                    ("failed", "Failed"),
                    ("cancelled", "Cancelled"),
                    ("deleted", "Deleted"),
                ],
                default="uploading",
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="review",
            name="action",
            field=models.CharField(
                choices=[
                    ("acknowledge", "Acknowledged"),
                    ("confirm", "Confirmed"),
                    ("dismiss", "Dismissed"),
                    ("accept", "Marked as belonging here"),
                    ("reopen", "Reopened"),
                    ("raise", "Raised to an alarm"),
                    ("undo", "Undone"),
                    ("note", "Noted"),
                ],
                max_length=12,
            ),
        ),
        migrations.AddIndex(
            model_name="footage",
            index=models.Index(fields=["camera", "started_at"], name="analytics_f_camera__9ee6e2_idx"),
        ),
        migrations.AddField(
            model_name="kepttrack",
            name="alarm",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="kept_tracks", to="analytics.alarm"
            ),
        ),
        migrations.RunPython(freeze_confirmed, migrations.RunPython.noop),
    ]
