from datetime import UTC, datetime
from uuid import uuid4

import pytest

from analytics.analysis import results
from analytics.models.alarms import Alarm
from analytics.models.footage import Footage, Status
from analytics.simulation import Bag, Route, Scene, carried, walker
from analytics.tracks.sources import Source
from analytics.vision.records import AlarmRecord, Kind

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)


@pytest.fixture(scope="session")
def left_bag(tmp_path_factory):
    """44 s in which someone walks in, sets a bag down in the middle at about 6 s, and walks off."""
    there = Route.at(-0.05, 0.7, t=2, speed=0.16).to(0.5, 0.7)
    owner = walker(there.wait(0.5).to(1.1, 0.7), seed=1)
    scene = Scene([owner, carried(Bag(), owner, left=there.end)], seconds=44)
    return scene.write(tmp_path_factory.mktemp("video") / "bag.mp4")


@pytest.fixture
def file(camera):
    fields = {"size": 1, "duration": 600, "started_at": NOON, "run": uuid4(), "status": Status.DONE}
    return Footage.objects.create(camera=camera, name="noon.mp4", **fields)


@pytest.fixture
def found(file):
    """Stores an alarm record as an analysis of `file` would, and gives its alarm."""

    def store(number=1, kind=Kind.ABANDONED, since=10.0, wait=30, box=(0.4, 0.5, 0.1, 0.1), **fields):
        incident = AlarmRecord(kind, number, since, since + wait, "Something happened.", box=box, **fields)
        results.store(Source.of(file), [incident])
        return Alarm.with_possible.get(run=file.run, kind=kind, number=number)

    return store
