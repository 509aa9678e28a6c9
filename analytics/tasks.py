"""Celery's two tasks. What there is to do lives in the database: see `analytics.work.jobs`."""

from celery import shared_task
from django.db import connections

from analytics.work import jobs


@shared_task
def sweep() -> None:
    try:
        jobs.dispatch()
    finally:
        connections.close_all()


@shared_task
def run(job_id: int, passes: int) -> None:
    try:
        jobs.run(job_id, passes)
    finally:
        connections.close_all()
