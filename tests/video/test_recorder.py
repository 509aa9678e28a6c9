from contextlib import closing
from io import BytesIO

import av
import pytest

from analytics.video import recorder
from analytics.video.connections import Arrival
from analytics.video.reading import Reader
from analytics.video.recorder import Recorder, segment_path
from tests.video.recordings import assert_shows_walker, read, record


def feed(kept, path, start=0, template=None):
    with closing(Reader(path)) as reader:
        for packet in reader.packets():
            t = float((packet.pts - reader.stream.start_time) * packet.time_base)
            kept.add(template or reader.stream, Arrival(packet, start + t, None, 0))


@pytest.mark.parametrize("name", ["base.ts", "hevc.ts", "mjpeg.avi", "reordered.mkv"])
def test_segments_follow_each_other_and_each_plays(made, tmp_path, monkeypatch, name):
    monkeypatch.setattr(recorder, "MIN_SEGMENT", 1.95)
    feed(kept := Recorder(tmp_path), made(name))
    kept.cut()
    segments = kept.take()
    assert [t for it in segments for t in it[:2]] == pytest.approx([0, 2, 2, 4, 4, 6], abs=0.11)
    video, frames = read(segment_path(tmp_path, segments[1].start))
    assert video.seconds == pytest.approx(2, abs=0.25) and not kept.take()
    assert_shows_walker(frames, start=2)


def test_with_a_keyframe_a_minute_there_is_no_hole_and_a_crash_costs_a_second(tmp_path):
    video = record(tmp_path / "smart.mkv", times=[n / 10 for n in range(700)], options={"g": "600"})
    feed(kept := Recorder(tmp_path), video)
    first, unfinished = kept.take()
    assert len(read(segment_path(tmp_path, first.start))[1]) == 600
    assert unfinished.start == 60 and len(read(segment_path(tmp_path, 60))[1]) >= 88


@pytest.mark.parametrize(("name", "codec"), [("hevc.ts", "hevc"), ("base.ts", "h264")])
def test_a_stream_that_was_opened_without_its_parameter_sets_is_recorded(made, tmp_path, name, codec):
    unit = b"\0\0\0\1" + (b"\x46\1\x50" if codec == "hevc" else b"\x09\xf0")  # a bare delimiter
    with av.open(BytesIO(unit * 9), format=codec) as described:
        template = described.streams.video[0]
        assert not (template.codec_context.width or template.codec_context.extradata)
        feed(kept := Recorder(tmp_path), made(name), template=template)
        kept.cut()
    assert_shows_walker(read(segment_path(tmp_path, 0))[1])


def test_nothing_is_recorded_on_a_full_disk(made, tmp_path):
    feed(kept := Recorder(tmp_path, min_free=10**18), made("base.ts"))
    assert not kept.take() and not list(tmp_path.iterdir())
