"""A checkpoint that cannot be used costs no result, no id and no open alarm."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from analytics.analysis.files import process
from analytics.analysis.session import Control
from analytics.cameras import cameras
from analytics.jobs import child
from analytics.models.footage import Footage, Status
from analytics.video.clips import write_clip
from analytics.video.files import VideoFile
from tests.analysis.live.scenes import bag_left
from tests.support.rows import analysed

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)
SEAM = 22


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """A bag is left at 8 s and fetched at 36 s, and someone passes on each side of the seam."""
    scene = bag_left(8, 46, passing=[14, 26], fetched=36)
    return scene.write(tmp_path_factory.mktemp("bag") / "whole.mp4")


def damage(path):
    path.write_bytes(path.read_bytes()[:-500])


def as_in_release_0_1(path):
    np.savez(path, **{"checkpoint_version": 1, "video.counts": [9, 1, 0, 0], "pipeline.size": [320, 240]})


def assert_results_of_one_run(camera):
    alarm = camera.alarms.get(kind__in=["abandoned", "removed"])
    assert {file.status for file in camera.footage.all()} == {Status.DONE}
    assert 36 < (alarm.cleared_at - NOON).total_seconds() < 46 and not alarm.interrupted
    starts = [(track.started_at - NOON).total_seconds() for track in camera.tracks.order_by("number")]
    assert starts == pytest.approx([6, 14, 26, 34], abs=1)


@pytest.fixture(autouse=True)
def short_wait(camera):
    cameras.tune(camera, replace(camera.settings, static_after=5))


def test_between_two_files(camera, whole, tmp_path):
    for name, start, end in [("first.mp4", 0, SEAM), ("second.mp4", SEAM, 46)]:
        write_clip([(whole, start, end)], tmp_path / name)
    first = analysed(camera, tmp_path / "first.mp4", start=NOON)
    assert camera.alarms.get().lasted is None
    as_in_release_0_1(first.checkpoint_path)
    assert analysed(camera, tmp_path / "second.mp4", start=NOON + timedelta(seconds=SEAM)).run == first.run
    assert_results_of_one_run(camera)


@pytest.mark.parametrize("spoil", [damage, as_in_release_0_1])
def test_half_way_through_a_file(camera, whole, monkeypatch, spoil):
    stream = child.stream

    def stopping_at_the_seam(beat, function, *args, **options):
        if function is not process.analyse:
            return (yield from stream(beat, function, *args, **options))
        monkeypatch.setattr(child, "stream", stream)
        with VideoFile(whole) as video:
            yield from process.FileSession(*args, video).run(lambda: [Control(stop=video.seconds >= SEAM)])
        assert camera.alarms.get().lasted is None
        spoil(Footage.objects.get().checkpoint_path)

    monkeypatch.setattr(child, "stream", stopping_at_the_seam)
    file = analysed(camera, whole, start=NOON)
    camera.refresh_from_db()
    assert (file.frames, camera.frames_analyzed, len(file.spans)) == (460, 460, 1)
    assert_results_of_one_run(camera)
