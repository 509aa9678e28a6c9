from datetime import timedelta

import pytest
from django.utils import timezone

from analytics.jobs import leases
from analytics.maintenance import retention
from analytics.media import recordings
from analytics.models.alarms import Clip, State
from analytics.models.jobs import Job
from analytics.models.maintenance import Retention
from analytics.models.recordings import Recording
from analytics.models.streams import Keep, Stream
from analytics.video.recorder import Segment

NOW = timezone.now().replace(microsecond=0)
HOUR_AGO = NOW.timestamp() - 3600


@pytest.fixture
def stream(camera, settings, tmp_path):
    settings.MEDIA_ROOT, settings.MIN_FREE_BYTES = tmp_path, 0
    return Stream.objects.create(camera=camera)


def record(stream, start=HOUR_AGO, sightings=()):
    """A minute, in six segments."""
    segments = [Segment(start + t, start + t + 10, 10**6) for t in range(0, 60, 10)]
    recordings.store(stream, segments, [(start + first, start + last) for first, last in sightings])
    for row in Recording.objects.all():
        row.path.parent.mkdir(parents=True, exist_ok=True)
        row.path.touch()


def left_after_retention(media):
    retention.tidy.request()
    retention.tidy.function(leases.claim(Job.objects.get(kind=retention.tidy.kind).id))
    Job.objects.all().delete()
    rows = Recording.objects.order_by("start")
    assert {row.path for row in rows} == set(media.glob("recordings/*/*/*"))
    return [round(row.start.timestamp() - HOUR_AGO) for row in rows]


def at(seconds):
    return NOW + timedelta(seconds=seconds - 3600)


@pytest.mark.parametrize(
    ("keep", "left"),
    [(Keep.SIGHTINGS, [10, 20]), (Keep.CONTINUOUS, [0, 10, 20, 30, 40, 50]), (Keep.ALARMS, [])],
)
def test_the_cameras_setting_decides_what_is_kept(stream, admin, tmp_path, keep, left):
    reply = admin.patch(f"/api/cameras/{stream.pk}", {"keep": keep}, "application/json")
    assert reply.json()["stream"]["keep"] == keep
    record(Stream.objects.get(), sightings=[(18, 24)])
    assert left_after_retention(tmp_path) == left


def test_video_stays_for_a_waiting_bag_and_then_until_its_clip_is_cut(stream, tmp_path):
    record(stream)
    Stream.objects.update(causes=[(HOUR_AGO + 2, HOUR_AGO + 15)])
    assert left_after_retention(tmp_path) == [0, 10]
    Stream.objects.update(causes=[])
    stream.camera.alarms.create(kind="abandoned", since_at=at(8), raised_at=at(3000))
    assert left_after_retention(tmp_path) == [0, 10]
    stream.camera.alarms.update(clip=Clip.READY)
    assert left_after_retention(tmp_path) == []


def test_nothing_is_decided_or_cut_until_the_results_of_an_outage_are_in(stream, tmp_path):
    record(stream)
    Stream.objects.update(reported_at=at(60))
    assert len(left_after_retention(tmp_path)) == 6
    assert recordings.stretches(stream.pk, at(45), at(65)) is None
    Stream.objects.update(reported_at=NOW)
    assert [it[1:] for it in recordings.stretches(stream.pk, at(45), at(65))] == [(5, 25), (-5, 15)]


def test_the_oldest_go_by_age_and_for_the_budget_but_never_confirmed_evidence(stream, tmp_path):
    stream.keep, week = Keep.CONTINUOUS, 7 * 86400
    record(stream, HOUR_AGO - week)
    record(stream)
    stream.camera.alarms.create(
        kind="tamper",
        since_at=at(-week - 20),
        raised_at=at(-week - 10),
        state=State.CONFIRMED,
        clip=Clip.READY,
    )
    assert left_after_retention(tmp_path) == [-week, 0, 10, 20, 30, 40, 50]
    Retention.objects.update(budget_gb=0.0035)
    assert left_after_retention(tmp_path) == [-week, 40, 50]
