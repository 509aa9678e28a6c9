from uuid import uuid4

import django.db.models.deletion
import numpy as np
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

OLD_SUMMARY, ADDED = 57, 4  # bytes; zeros mean an unknown label and no colours


class AddColumn(migrations.AddField):
    """On SQLite, AddField copies the whole table for a column that is not null, and these tables are huge."""

    def database_forwards(self, app_label, schema_editor, from_state, to_state):
        model = to_state.apps.get_model(app_label, self.model_name)
        BaseDatabaseSchemaEditor.add_field(schema_editor, model, model._meta.get_field(self.name))


def widen_summaries(apps, schema_editor):
    pages = apps.get_model("analytics", "IndexPage").objects.using(schema_editor.connection.alias)
    for page_id in list(pages.values_list("id", flat=True)):
        page = pages.filter(id=page_id)
        old = np.frombuffer(page.values_list("summaries", flat=True).get(), np.uint8).reshape(-1, OLD_SUMMARY)
        page.update(summaries=np.pad(old, ((0, 0), (0, ADDED))).tobytes(), stamp=uuid4())


class Migration(migrations.Migration):

    dependencies = [
        ('analytics', '0003_track_index_names'),
    ]

    operations = [
        AddColumn(
            model_name='indexpage',
            name='descriptors',
            field=models.BinaryField(db_default=b'', default=b''),
        ),
        AddColumn(
            model_name='track',
            name='colours',
            field=models.CharField(db_default='', default='', max_length=64),
        ),
        AddColumn(
            model_name='track',
            name='descriptor',
            field=models.BinaryField(db_default=b'', default=b''),
        ),
        AddColumn(
            model_name='track',
            name='label',
            field=models.CharField(db_default='unknown', default='unknown', max_length=16),
        ),
        migrations.AddField(
            model_name='zone',
            name='direction',
            field=models.CharField(blank=True, default='', max_length=8),
        ),
        migrations.AddField(
            model_name='zone',
            name='labels',
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name='zone',
            name='place',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='zones', to='analytics.place'),
        ),
        migrations.AlterField(
            model_name='alarm',
            name='kind',
            field=models.CharField(choices=[('abandoned', 'Left object'), ('removed', 'Taken object'), ('parked', 'Parked vehicle'), ('intrusion', 'Intrusion'), ('loitering', 'Loitering'), ('crossing', 'Line crossed'), ('unusual_path', 'Unusual path'), ('unusual_volume', 'Unusual volume'), ('tamper', 'Tampering'), ('offline', 'Camera offline')], max_length=20),
        ),
        migrations.AlterField(
            model_name='zone',
            name='kind',
            field=models.CharField(choices=[('watch', 'Watch'), ('ignore', 'Ignore'), ('no_parking', 'No parking'), ('intrusion', 'Intrusion'), ('loitering', 'Loitering'), ('line', 'Line crossing')], max_length=10),
        ),
        migrations.RunPython(widen_summaries),
    ]
