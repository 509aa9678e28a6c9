from contextlib import closing
from uuid import uuid4

import pytest

from analytics.media import cuts, recordings, track_clips
from analytics.models.recordings import folder
from analytics.models.streams import Stream
from analytics.tracks.periods import utc
from analytics.video import recorder
from analytics.video.connections import Arrival
from analytics.video.reading import Reader
from tests.support.rows import analysed, run_jobs
from tests.video.recordings import assert_shows_walker, read

START = 1_700_000_000


def clip_of(track, client):
    url = f"/api/tracks/{track.id}/clip.mp4"
    assert client.get(url).status_code == 202
    run_jobs()
    assert client.get(url).status_code == 200
    return read(track_clips.path(track))


def test_a_live_tracks_clip_is_cut_across_segments(camera, viewer, outsider, made, monkeypatch):
    monkeypatch.setattr(recorder, "MIN_SEGMENT", 1.95)
    kept = recorder.Recorder(folder(camera.id))
    with closing(Reader(made("base.ts"))) as reader:
        for packet in reader.packets():
            t = float((packet.pts - reader.stream.start_time) * packet.time_base)
            kept.add(reader.stream, Arrival(packet, START + t, None, 0))
        kept.cut()
    recordings.store(Stream.objects.create(camera=camera), kept.take(), [])
    seen, unrecorded = (
        camera.tracks.create(run=uuid4(), number=t, started_at=utc(START + t), start_s=t, duration=0.5)
        for t in (3, 60)
    )
    video, frames = clip_of(seen, viewer)
    assert video.seconds == pytest.approx(4.5, abs=0.15)
    assert_shows_walker(frames, start=1)
    assert viewer.get(f"/api/tracks/{unrecorded.id}/clip.mp4").status_code == 404
    assert outsider.get(f"/api/tracks/{seen.id}/clip.mp4").status_code == 404


def test_an_uploaded_tracks_clip_is_cut_from_its_file_and_expires(camera, viewer, walk, monkeypatch):
    track = analysed(camera, walk).tracks.get()
    assert clip_of(track, viewer)[0].seconds == pytest.approx(track.duration + 4, abs=0.2)
    monkeypatch.setattr(cuts, "KEPT_FOR", 0)
    cuts.expire()
    assert not track_clips.path(track).exists()
