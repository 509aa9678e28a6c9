"""Every kind of job, and Celery's two tasks. The jobs to do are rows: see `analytics.jobs.leases`."""

import logging

from celery import shared_task
from django.db import OperationalError, connections

from analytics.activities import classifying, trees, volumes
from analytics.alarms import evidence
from analytics.analysis.files import job as files
from analytics.analysis.live import job as live
from analytics.analysis.preview import job as preview
from analytics.cameras import demo, imports, trust
from analytics.jobs import leases
from analytics.maintenance import retention
from analytics.media import backgrounds, exports, playback, track_clips
from analytics.models.jobs import Job
from analytics.notifications import delivery, mqtt_state
from analytics.search import digest
from analytics.tracks import index

logger = logging.getLogger(__name__)

JOBS = {
    work.kind: work
    for work in (
        backgrounds.replace,
        classifying.reclassify,
        delivery.deliver,
        demo.generate,
        digest.make,
        evidence.cut,
        exports.make,
        files.analyse,
        files.warm_up,
        imports.sort,
        index.keep,
        live.watch,
        mqtt_state.keep,
        playback.prepare,
        preview.expire,
        preview.run,
        retention.tidy,
        track_clips.cut,
        trees.learn,
        trees.schedule,
        trust.trust_first_certificates,
        volumes.check,
    )
}


def run_job(job_id: int, passes: int = 0) -> None:
    if row := Job.objects.filter(id=job_id).first():
        leases.run(job_id, JOBS[row.kind], passes)


@shared_task
def sweep() -> None:
    try:
        leases.sweep()
    except OperationalError as error:
        logger.warning("Jobs wait for the database: %s", error)
    finally:
        connections.close_all()


@shared_task
def run(job_id: int, passes: int) -> None:
    try:
        run_job(job_id, passes)
    finally:
        connections.close_all()
