from zoneinfo import ZoneInfo

from django.db import migrations

from analytics.video.starts import start_from_name


def note_clock_readings(apps, schema_editor):
    """A start that was read off a recorder's local clock keeps that reading when the site's zone changes."""
    database = schema_editor.connection.alias
    site = apps.get_model("analytics", "Site").objects.using(database).first()
    zone = ZoneInfo(site.time_zone if site else "UTC")
    files = apps.get_model("analytics", "Footage")._base_manager.using(database)
    dated = files.exclude(started_at=None).values_list("id", "name", "start_source", "started_at")
    for file_id, name, source, start in list(dated):
        named = source == "name" and start_from_name(name)
        if source == "clock" or (named and not named.tzinfo):
            files.filter(id=file_id).update(stated_start=start.astimezone(zone).replace(tzinfo=None).isoformat())


class Migration(migrations.Migration):
    dependencies = [("analytics", "0014_imports")]
    operations = [migrations.RunPython(note_clock_readings)]
