from django.db import migrations

OLD_KINDS = {
    *("abandoned", "removed", "parked", "intrusion", "loitering"),
    *("unusual_path", "unusual_volume", "tamper", "offline"),
}


def add_crossings(apps, schema_editor):
    """A rule for every kind of alarm stays one."""
    for rule in apps.get_model("analytics", "Rule").objects.using(schema_editor.connection.alias):
        if set(rule.kinds) == OLD_KINDS:
            rule.kinds.append("crossing")
            rule.save(update_fields=["kinds"])


class Migration(migrations.Migration):
    dependencies = [("analytics", "0008_kept_evidence")]

    operations = [migrations.RunPython(add_crossings)]
