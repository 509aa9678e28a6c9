"""The timeline of the Watch tab, for uploads."""

import json
from datetime import timedelta
from uuid import uuid4

from analytics.models.footage import Status
from analytics.simulation import Route
from analytics.tracks import coverage
from tests.support.tracks import NOON, Recorder


def add_file(camera, start=None, **fields):
    done = {"status": Status.DONE, "run": uuid4(), "sha256": uuid4().hex, "spans": [[0, 60]]}
    file = camera.footage.create(name="gate.mp4", size=1, duration=60, started_at=start, **done, **fields)
    file.path.parent.mkdir(exist_ok=True)
    file.path.touch()
    coverage.of_footage(file)
    return file


def clicked(viewer, camera, **where):
    return json.loads(viewer.get(f"/cameras/{camera.id}/player", where)["HX-Trigger"])["play-file"]


def test_a_gap_between_files_shows_and_a_click_plays_that_file(camera, viewer):
    _, second = (add_file(camera, NOON + timedelta(minutes=minutes)) for minutes in (0, 3))
    Recorder(camera, second.started_at, second).add(Route.across(0.5, 10, 0.1, 0))

    [row] = viewer.get(f"/cameras/{camera.id}/latest").context["lanes"]["rows"]
    assert row["lane"].seen.tolist() == [1] * 60 + [0] * 120 + [1] * 60
    assert row["lane"].activity.nonzero()[0].tolist() == list(range(190, 201))
    assert clicked(viewer, camera, at=NOON.timestamp() + 195, within=2) == {
        "footage": second.id,
        "seconds": 15,
    }


def test_undated_files_lie_end_to_end(camera, viewer):
    _, second = add_file(camera, activity=[0, 0]), add_file(camera, activity=[0, 2])

    [row] = viewer.get(f"/cameras/{camera.id}/latest").context["undated"]["rows"]
    assert row["lane"].activity.tolist() == [0] * 180 + [2] * 60
    assert clicked(viewer, camera, at=100, elapsed=True) == {"footage": second.id, "seconds": 40}
