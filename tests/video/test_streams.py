import signal
import time
import traceback
from contextlib import closing
from unittest.mock import Mock

import av
import numpy as np
import pytest

from analytics.core.errors import InputError
from analytics.video import connections, streams
from analytics.video.addresses import Address
from analytics.video.connections import Connection, WallClock
from analytics.video.probe import probe
from analytics.video.recorder import Recorder
from analytics.video.streams import VideoStream
from benchmarks import rtsp
from tests.support.servers import free_port
from tests.video.cameras import PASSWORD, http_camera, jpeg, segments
from tests.video.recordings import SIZE, SPEED, seen_at


@pytest.fixture(scope="module")
def server(made, tmp_path_factory):
    server = rtsp.Server(tmp_path_factory.mktemp("rtsp"), PASSWORD)
    camera = rtsp.Camera(made("base.mp4"), server.url("yard"))
    yield server
    server.stop()
    camera.stop()


def video_stream(address):
    return VideoStream(lambda: address, 10, Mock(Recorder))


def watching(url, password=PASSWORD):
    return closing(video_stream(Address.parse(url, "viewer", password)))


def take(stream, count):
    frames, deadline = [], time.monotonic() + 15
    while len(frames) < count:
        assert time.monotonic() < deadline, stream.problem
        frames += stream.read(0.1)
    return frames


def wait_for_problem(stream):
    while not stream.problem:
        stream.read(0.1)


def speed(frames):
    steps = np.diff([seen_at(frame)[0] for frame in frames])
    return np.median(steps / np.diff([frame.t for frame in frames]))


def test_rtsp_gives_frames_by_the_wall_clock_and_comes_back_after_a_restart(server):
    with watching(server.url("yard")) as stream:
        frames = take(stream, 12)
        assert speed(frames) == pytest.approx(SPEED, rel=0.1)
        assert frames[-1].t == pytest.approx(time.time(), abs=3)
        server.stop()
        wait_for_problem(stream)
        server.start()
        later = take(stream, 15)
        assert sum(frame.after_gap for frame in later) == 1 and later[0].t > frames[-1].t
        assert stream.problem == ""


def test_a_frozen_camera_is_noticed_and_taken_up_again(server, monkeypatch):
    monkeypatch.setitem(connections._RTSP, "timeout", "1000000")
    with watching(server.url("yard")) as stream:
        take(stream, 1)
        server.process.send_signal(signal.SIGSTOP)
        try:
            wait_for_problem(stream)
        finally:
            server.process.send_signal(signal.SIGCONT)
        assert any(frame.after_gap for frame in take(stream, 15))


@pytest.mark.parametrize("far_behind", [0.4, 99])
def test_a_reader_that_falls_behind_drops_and_counts_frames(server, monkeypatch, far_behind):
    monkeypatch.setattr(streams, "BEHIND", 0.3)
    monkeypatch.setattr(streams, "FAR_BEHIND", far_behind)
    with watching(server.url("yard")) as stream:
        (before,) = take(stream, 1)
        dropped = stream.dropped
        time.sleep(1.5)
        (after,) = take(stream, 1)
        assert stream.lag <= 0.3 and not after.damaged
        assert stream.dropped - dropped == pytest.approx((after.t - before.t) * 10 - 1, abs=1)
        assert stream.dropped >= 10


def test_frames_still_come_when_even_decoding_is_too_slow(server, monkeypatch):
    monkeypatch.setattr(streams, "BEHIND", 0.2)
    monkeypatch.setattr(streams, "FAR_BEHIND", 1.3)
    with watching(server.url("yard")) as stream:
        decode = streams.Decoder.decode
        monkeypatch.setattr(streams.Decoder, "decode", lambda *args: time.sleep(0.2) or decode(*args))
        assert not any(frame.damaged for frame in take(stream, 4))
        assert stream.dropped > 4


def test_mjpeg_is_timed_by_its_arrival():
    with http_camera(password="a:b?c") as url, watching(f"{url}/mjpeg", "a:b?c") as stream:
        frames = take(stream, 15)
    assert speed(frames[3:]) == pytest.approx(SPEED, rel=0.3)


def test_hls_is_played_out_evenly(made):
    with http_camera(segments(made("base.ts"))) as url, watching(f"{url}/live.m3u8") as stream:
        frames = take(stream, 25)
    assert speed(frames) == pytest.approx(SPEED, rel=0.1)
    assert not any(frame.after_gap or frame.damaged for frame in frames[1:])


def test_a_probe_shows_the_picture_and_measures_the_stream(server):
    sample = probe(Address.parse(server.url("yard"), "viewer", PASSWORD))
    assert (sample.size, sample.codec, sample.rate) == (SIZE, "h264", pytest.approx(10, abs=0.5))
    assert sample.jpeg.startswith(b"\xff\xd8") and 0 < sample.decoding < 0.2


def failure(url, password=PASSWORD):
    with pytest.raises(InputError) as failed:
        probe(Address.parse(url, "viewer", password))
    assert failed.value.__context__ is None and "p%40ss" not in "".join(
        traceback.format_exception(failed.value)
    )
    return str(failed.value)


def test_a_probe_says_what_is_wrong_with_rtsp(server):
    assert "user name or password" in failure(server.url("yard"), "p@ss")
    assert "no stream at that path" in failure(server.url("lobby"))
    assert "Nothing is listening" in failure(f"rtsp://127.0.0.1:{free_port()}/yard")


def test_a_probe_says_what_is_wrong_with_http(made):
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:6\n#EXTINF:6,\nfile:{made('base.ts')}\n#EXT-X-ENDLIST\n"
    files = {
        "/index.html": b"<html>" + b"Welcome " * 500,
        "/snapshot.jpg": jpeg(0),
        "/film.mp4": made("faststart.mp4").read_bytes(),
        "/local.m3u8": playlist.encode(),
    }
    with http_camera(files) as url:
        assert "not with video" in failure(f"{url}/index.html")
        assert "still picture" in failure(f"{url}/snapshot.jpg")
        assert "finished recording" in failure(f"{url}/film.mp4")
        assert "not with video" in failure(f"{url}/local.m3u8")


def test_time_follows_our_clock_through_drift_leaps_and_restarts():
    clock = WallClock(tolerance=6)
    now = np.arange(36_000) / 10
    stamps = now * 1.002 + np.select([now > 2000, now > 1000], [-2000, 9800])
    late = np.random.default_rng(0).exponential(0.05, len(now))
    times = np.array([stamp + clock.offset(stamp, at) for stamp, at in zip(stamps, now + late, strict=True)])
    assert np.abs(times - now).max() < 0.3
    assert np.percentile(np.abs(np.diff(times) - 0.1), 99.9) < 0.002


def test_the_wait_for_the_first_keyframe_does_not_put_frames_in_the_future(made, monkeypatch):
    held_back = [Mock(pts=n, time_base=0.1, is_keyframe=n == 40) for n in range(43)]
    monkeypatch.setattr(Connection, "_packets", lambda self: iter(held_back))
    monkeypatch.setattr(connections, "time", Mock(time=lambda: 100))
    monkeypatch.setattr(connections, "_FILES", ())
    with av.open(made("base.mp4")) as container:
        times = [arrival.t for arrival in Connection(container).arrivals()]
    assert times[40:] == pytest.approx([100, 100.1, 100.2], abs=0.01)
