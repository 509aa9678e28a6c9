"""Jobs were stored under their functions' dotted paths."""

from django.db import migrations

NAMES = {
    "analytics.tuning.previews.run": "run_preview",
    "analytics.tuning.previews.expire": "expire_previews",
    "analytics.notifications.courier.deliver": "deliver_notices",
    "analytics.notifications.presence.keep": "publish_mqtt_state",
    "analytics.ingest.demo.generate": "generate_demo",
    "analytics.ingest.playback.prepare": "prepare_playback",
    "analytics.ingest.analysis.warm_up": "warm_up_jit",
    "analytics.ingest.analysis.analyse": "analyse_footage",
    "analytics.knowledge.volumes.check": "check_volumes",
    "analytics.knowledge.trees.schedule": "schedule_learning",
    "analytics.knowledge.trees.learn": "learn_tree",
    "analytics.knowledge.classifying.reclassify": "reclassify_tracks",
    "analytics.questions.ledger.keep": "index_tracks",
    "analytics.questions.digest.make": "make_digest",
    "analytics.watching.excerpts.tidy": "tidy_segments",
    "analytics.watching.job.watch": "watch_stream",
    "analytics.upkeep.retention.tidy": "apply_retention",
    "analytics.alarming.evidence.cut": "cut_clip",
}


def rename(apps, schema_editor):
    jobs = apps.get_model("analytics", "Job").objects.using(schema_editor.connection.alias)
    for old, new in NAMES.items():
        jobs.filter(kind=old).update(kind=new)


class Migration(migrations.Migration):
    dependencies = [("analytics", "0001_initial")]
    operations = [migrations.RunPython(rename)]
