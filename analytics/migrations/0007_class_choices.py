from django.db import migrations, models
import django.db.models.deletion


def note_choices(apps, schema_editor):
    """A choice refers to the tree in use, or else to the newest that has the class."""
    database = schema_editor.connection.alias
    classes, trees, learning = (
        apps.get_model("analytics", name).objects.using(database) for name in ("TrackClass", "Tree", "Learning")
    )
    in_use = set(learning.values_list("tree", flat=True))
    chosen = classes.exclude(renamed=False, merged=False, clutter=False, always_alarm=False)
    versions = trees.values_list("id", "version", "leaves")
    for _, version, leaves in sorted(versions, key=lambda tree: (tree[0] in in_use, tree[1])):
        chosen.filter(id__in=[each for ids in leaves.values() for each in ids]).update(chosen_in=version)


def link_tracks(apps, schema_editor):
    database = schema_editor.connection.alias
    examples, tracks = (apps.get_model("analytics", name).objects.using(database) for name in ("NormalExample", "Track"))
    for example, run, number in examples.filter(count=None).values_list("id", "alarm__run", "alarm__track_number"):
        track = tracks.filter(run=run, number=number).values_list("id", flat=True).first()
        if track and not examples.filter(track=track).exists():
            examples.filter(id=example).update(track=track)


def run_deferred_checks(apps, schema_editor):
    """PostgreSQL alters no table that has checks pending."""
    schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [("analytics", "0006_submissions")]

    operations = [
        migrations.AddField("trackclass", "chosen_in", models.IntegerField(null=True)),
        migrations.AddField(
            "trackclass",
            "merged_into",
            models.ForeignKey(
                "analytics.trackclass", django.db.models.deletion.SET_NULL, null=True, related_name="parts"
            ),
        ),
        migrations.AddField("normalexample", "label", models.CharField(default="unknown", max_length=16)),
        migrations.AddField(
            "normalexample",
            "track",
            models.OneToOneField(
                "analytics.track", django.db.models.deletion.SET_NULL, null=True, related_name="normal_example"
            ),
        ),
        migrations.RunPython(note_choices),
        migrations.RunPython(link_tracks),
        migrations.RunPython(run_deferred_checks),
        migrations.RemoveField("trackclass", "merged"),
    ]
