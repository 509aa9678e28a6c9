"""What cameras do that a well-behaved RTSP server does not."""

import time
from contextlib import ExitStack, closing
from dataclasses import replace
from io import BytesIO

import av
import numpy as np
import pytest

from analytics.core.errors import InputError
from analytics.video import certificates, connections, logins, probe, streams
from analytics.video.addresses import Address
from analytics.video.recorder import Recorder
from tests.support.servers import wait_for
from tests.support.tls import Certificate
from tests.video.cameras import http_camera, jpeg, segments
from tests.video.recordings import SIZE, read
from tests.video.rtsp_camera import RtspCamera
from tests.video.test_streams import failure, take, video_stream, wait_for_problem


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(connections, "PATIENCE", 2.0)
    monkeypatch.setitem(connections._RTSP, "timeout", "2000000")
    monkeypatch.setitem(connections._PROBING, "analyzeduration", "500000")
    monkeypatch.setattr(streams, "STALLED_AFTER", 2.5)
    monkeypatch.setattr(streams, "LAST_RETRY", 0.2)
    monkeypatch.setattr(probe, "SAMPLE_SECONDS", 0.4)
    monkeypatch.setattr(probe, "KEYFRAME_WAIT", 0.5)


def watching(address):
    return closing(video_stream(address))


def test_video_that_stalls_while_rtcp_goes_on_is_reconnected_each_time():
    with RtspCamera() as camera, watching(Address.parse(camera.url)) as stream:
        for _ in range(2):
            take(stream, 3)
            camera.sends_video, plays = False, camera.plays
            wait_for_problem(stream)
            assert stream.problem == connections.SILENT
            wait_for(lambda before=plays: camera.plays > before, 30)
            camera.sends_video = True
        assert take(stream, 3) and not stream.problem


def test_a_test_of_a_camera_that_sends_only_rtcp_ends(monkeypatch):
    monkeypatch.setattr(connections, "HLS_PATIENCE", 2.0)
    with RtspCamera() as camera:
        camera.sends_video = False
        assert "sends no video" in failure(camera.url)


def test_a_camera_that_never_answers_is_not_called_a_web_page():
    with RtspCamera() as camera:
        camera.answers = False
        assert "does not answer" in failure(camera.url)


def test_a_recorders_channels_together_try_a_wrong_password_twice():
    with RtspCamera("right") as recorder, ExitStack() as stack:
        addresses = [Address.parse(f"{recorder.url}{n}", "viewer", "wrong") for n in range(4)]
        channels = [stack.enter_context(watching(address)) for address in addresses]
        wait_for(lambda: all("next try is in 30 min" in channel.problem for channel in channels), 30)
        assert recorder.failed_logins == 2 and logins.WRONG_PASSWORD in channels[0].problem

        recorder.password = "wrong"
        with watching(replace(addresses[0], saved_at=time.time())) as saved_again:
            take(saved_again, 1)


def test_another_process_does_not_try_a_refused_password_again():
    with RtspCamera("right") as recorder:
        for n in range(2):
            logins._account.cache_clear()  # as a new process starts
            with watching(Address.parse(f"{recorder.url}{n}", "viewer", "wrong")) as channel:
                wait_for(lambda: "next try" in channel.problem, 30)
        assert recorder.failed_logins == 2


def test_a_refused_password_is_tried_again_after_the_pause(monkeypatch):
    with RtspCamera("right") as camera, watching(Address.parse(camera.url, "viewer", "soon")) as stream:
        wait_for(lambda: "next try" in stream.problem, 30)
        camera.password = "soon"
        monkeypatch.setattr(logins, "PAUSE", 0)
        take(stream, 1)


@pytest.mark.parametrize(
    ("digests", "cause"),
    [(["SHA-256"], "SHA-256"), (["MD5", "SHA-256"], "SHA-256"), (["SHA-256", "MD5"], "name or password")],
)
def test_sha_256_digest_is_named(digests, cause):
    with RtspCamera("right", digests) as camera:
        assert cause in failure(camera.url, "wrong")


@pytest.mark.parametrize("codec", ["H264", "H265"])
def test_a_camera_between_keyframes_passes_the_test_and_is_not_offline(codec):
    with RtspCamera(codec=codec) as camera:
        camera.sends_keyframes = False
        sample = probe.probe(address := Address.parse(camera.url))
        assert "keyframes are far apart" in sample.warning and sample.rate == pytest.approx(10, rel=0.2)
        with watching(address) as stream:
            wait_for_problem(stream)
            assert stream.problem == streams.NO_KEYFRAME and stream.alive_at > time.time() - 5
            camera.sends_keyframes = True
            assert take(stream, 12)[-1].size == SIZE
            assert not stream.problem


@pytest.mark.parametrize("codec", ["H264", "H265"])
def test_video_with_no_parameter_sets_until_a_late_keyframe_is_recorded(tmp_path, codec):
    with RtspCamera(codec=codec) as camera:
        camera.sends_keyframes, recorder = False, Recorder(tmp_path)
        with closing(streams.VideoStream(lambda: Address.parse(camera.url), 10, recorder)) as stream:
            wait_for_problem(stream)
            camera.sends_keyframes = True
            take(stream, 25)
    wait_for(lambda: not stream._receiver.is_alive(), 30)
    _, frames = read(min(tmp_path.rglob("*.mkv")))
    assert len(frames) >= 15 and frames[0].size == SIZE


def test_a_snapshot_address_never_counts_as_a_picture():
    with http_camera({"/now.jpg": jpeg(0)}) as url, watching(Address.parse(f"{url}/now.jpg")) as stream:
        wait_for_problem(stream)
        assert (stream.problem, stream.alive_at, stream.read(0.1)) == (connections.STILL, 0, [])


def silence(codec, container):
    with av.open(file := BytesIO(), "w", container) as output:
        stream = output.add_stream(codec, 48000)
        frame = av.AudioFrame.from_ndarray(np.zeros((2, 48000), np.float32), "fltp", "stereo")
        frame.sample_rate = 48000
        output.mux(stream.encode(frame) + stream.encode())
    return file.getvalue()


@pytest.mark.parametrize("extension", ["vtt", "mp3", "ac3"])
def test_hls_may_have_subtitles_and_any_usual_sound(made, extension):
    kind = "SUBTITLES" if extension == "vtt" else "AUDIO"
    data = (
        b"WEBVTT\n\n00:00.000 --> 00:01.000\nGate\n" if extension == "vtt" else silence(extension, extension)
    )
    master = (
        f'#EXTM3U\n#EXT-X-MEDIA:TYPE={kind},GROUP-ID="a",NAME="a",DEFAULT=YES,URI="other.m3u8"\n'
        f'#EXT-X-STREAM-INF:BANDWIDTH=1,{kind}="a"\nlive.m3u8\n'
    )
    other = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n" + f"#EXTINF:1,\n0.{extension}\n" * 3
    files = {"/all.m3u8": master.encode(), "/other.m3u8": other.encode(), f"/0.{extension}": data}
    with http_camera(segments(made("base.ts")) | files) as url:
        assert probe.probe(Address.parse(f"{url}/all.m3u8")).size == SIZE


@pytest.mark.parametrize("days", [30, -1])
def test_a_cameras_own_certificate_works_once_it_is_trusted_and_until_it_changes(tmp_path, days):
    with RtspCamera(certificate=Certificate(tmp_path / "own.pem", days=days)) as camera:
        address = Address.parse(camera.url)
        with pytest.raises(certificates.Untrusted) as refused:
            probe.probe(address)
        trusted = certificates.trusting(address, refused.value.sha256.upper())
        assert probe.probe(trusted).size == SIZE

        camera.certificates = [Certificate(tmp_path / "other.pem")]
        with pytest.raises(InputError, match="not the one that was trusted"):
            probe.probe(trusted)
        with pytest.raises(certificates.Untrusted):
            certificates.trusting(address, refused.value.sha256)
        assert camera.plays == 1


@pytest.mark.parametrize("by_authority", [True, False])
def test_the_connection_that_carries_the_password_is_checked_too(tmp_path, monkeypatch, by_authority):
    own = Certificate(tmp_path / "own.pem", for_loopback=by_authority)
    if by_authority:
        monkeypatch.setenv("SSL_CERT_FILE", str(own.path))
    with RtspCamera(certificate=own) as camera:
        address = replace(Address.parse(camera.url), certificate="" if by_authority else own.pem)
        assert probe.probe(address).size == SIZE
        camera.certificates = [own] * (1 + by_authority) + [Certificate(tmp_path / "other.pem", True)]
        with pytest.raises(InputError):
            probe.probe(address)
        assert camera.plays == 1
