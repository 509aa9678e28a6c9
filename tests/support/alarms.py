"""Alarms and tracks that enter through the same door as a pipeline's."""

from datetime import timedelta
from uuid import uuid4

import numpy as np
from django.utils import timezone

from analytics.analysis import results
from analytics.models.alarms import Alarm
from analytics.tracks.sources import Source
from analytics.video.pixels import to_jpeg
from analytics.vision.records import AlarmRecord, Kind

JSON = "application/json"
SCENE = to_jpeg(np.full((90, 160, 3), 120, np.uint8))


def live(camera, days_ago=0.0, at=None):
    return Source(camera, uuid4(), at or timezone.now() - timedelta(days=days_ago))


def raised(source, kind=Kind.ABANDONED, **fields):
    """The same source gives the same incident."""
    incident = AlarmRecord(kind, 1, 0, 0, "A bag was left.", box=(0.4, 0.4, 0.2, 0.2), after=SCENE, **fields)
    results.store(source, [incident])
    return Alarm.objects.get(run=source.run, kind=kind.value)


def add_rule(admin, address, channel="webhook", **fields):
    reply = admin.post(
        "/api/rules", {"name": "Guards", "channel": channel, "address": address} | fields, JSON
    )
    assert reply.status_code == 201, reply.json()
    return reply.json()["id"]
