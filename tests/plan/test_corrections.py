"""What operators have said of tracks outlasts a new analysis."""

from uuid import uuid4

import pytest

from analytics.analysis import results
from analytics.analysis.files import footage
from analytics.cameras import cameras
from analytics.models.corrections import ReviewedTrack, Verdict
from analytics.models.footage import Status
from analytics.simulation import Route
from analytics.tracks.sources import Source
from tests.plan.test_journeys import journeys, judge
from tests.support.alarms import JSON
from tests.support.tracks import NOON, track_along

AHEAD, BEHIND, BESIDE = (Route.across(y, t, 0.1) for y, t in ((0.5, 2), (0.5, 4), (0.8, 2)))


def new_file(name):
    fields = {"size": 1, "duration": 60, "frames": 600, "started_at": NOON, "sha256": name}
    return cameras.create(name, None).footage.create(name=name, **fields)


def analyse(file, *routes, jitter=0.0):
    """The ids of the routes' tracks."""
    results.forget(file)
    file.run, file.status, file.progress, file.spans = uuid4(), Status.DONE, 1, [[0, file.duration]]
    file.save()
    results.store(Source.of(file), [track_along(n, it, jitter=jitter) for n, it in enumerate(routes)])
    results.finished(file)
    return list(file.tracks.order_by("number").values_list("id", flat=True))


def labels(file):
    return list(file.tracks.order_by("number").values_list("label", flat=True))


@pytest.fixture
def corrected(operator):
    """A file in which the object behind is a bus."""
    file = new_file("Gate")
    operator.patch(f"/api/tracks/{analyse(file, AHEAD, BEHIND, BESIDE)[1]}", {"label": "bus"}, JSON)
    return file


def test_a_corrected_label_follows_its_object_even_past_an_analysis_that_misses_it(corrected):
    analyse(corrected, AHEAD, BESIDE)
    assert labels(corrected) == ["unknown", "unknown"]
    analyse(corrected, BEHIND, BESIDE, AHEAD, jitter=0.002)
    assert labels(corrected) == ["bus", "unknown", "unknown"]


def test_a_corrected_label_stays_when_its_track_is_stored_again(corrected):
    results.store(Source.of(corrected), [track_along(1, BEHIND)])
    assert labels(corrected) == ["unknown", "bus", "unknown"]


def test_a_corrected_label_follows_a_new_frame_rate(corrected):
    corrected.rate = 5
    analyse(corrected, Route.across(0.5, 4, 0.05), Route.across(0.5, 8, 0.05))
    assert labels(corrected) == ["unknown", "bus"]


def test_verdicts_follow_both_of_their_tracks_and_go_with_a_file(operator):
    gate, yard = new_file("Gate"), new_file("Yard")
    (ahead, behind), [arrival] = analyse(gate, AHEAD, BEHIND), analyse(yard, Route.across(0.5, 30, 0.1))
    judge(operator, ahead, arrival, False)
    judge(operator, behind, arrival, True)

    analyse(yard)
    assert journeys(operator) == []
    [arrival], (behind, ahead) = analyse(yard, Route.across(0.5, 30, 0.1)), analyse(gate, BEHIND, AHEAD)
    assert journeys(operator) == [[behind, arrival]]
    assert [it.id for it in operator.get(f"/tracks/{arrival}/journey").context["rejected"]] == [ahead]

    footage.delete(gate)
    assert (Verdict.objects.count(), ReviewedTrack.objects.get().track_id) == (0, arrival)


def test_a_copy_that_takes_a_deleted_file_s_place_inherits_its_corrections(corrected):
    fields = {name: getattr(corrected, name) for name in ("size", "duration", "started_at", "sha256")}
    copy = corrected.camera.footage.create(name="Copy", status=Status.QUEUED, **fields)
    footage.delete(corrected)
    analyse(copy, AHEAD, BEHIND)
    assert labels(copy) == ["unknown", "bus"]
