import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("analytics", "0002_job_names")]

    operations = [
        migrations.RenameModel("LedgerPage", "IndexPage"),
        migrations.RenameField("IndexPage", "facts", "summaries"),
        migrations.AlterField(
            "IndexPage",
            "camera",
            models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="index_pages", to="analytics.camera"
            ),
        ),
        migrations.RenameModel("Rest", "StopLink"),
        migrations.RenameField("StopLink", "sequel", "departure"),
        migrations.RenameField("Track", "sketch", "simplified_path"),
    ]
