import time
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import islice
from unittest.mock import patch

import av
import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analytics.core import cpus, state
from analytics.core.errors import InputError
from analytics.simulation import Scene, walker
from analytics.video import ahead, containers, decoding
from analytics.video.decoding import Decoder
from analytics.video.entries import EntryPoints
from analytics.video.files import VideoFile
from analytics.video.shrinking import resize
from tests.video.recordings import (
    SIZE,
    TIMES,
    assert_shows_walker,
    packets,
    picture,
    read,
    record,
    silence,
    spliced,
)

SOUND = [
    "base.mp4", "fragments.mp4", "dahua.dav", "hevc.ts", "mpegps_named.mp4", "mpeg2.mpg", "mpeg4.avi",
    "reordered.avi", "reordered.mkv", "open_gop.mp4", "vp9.webm", "old.wmv", "flash.flv", "late_origin.ts",
    "multitrack.mov", "longer_sound.mkv", "wrongfps.ts", "rot90.mp4", "rot180.mp4", "rot270.mov",
    "anamorphic.mp4", "interlaced.mp4", "tenbit.mp4", "grey.mkv", "packed.mov", "rgb.avi", "mjpeg.avi",
    "rtsp: 100%d é.mp4",
]  # fmt: skip


@pytest.mark.parametrize("name", SOUND)
def test_however_it_is_stored_the_walker_is_at_the_same_places_and_times(made, name):
    video, frames = read(made(name))
    assert (video.size, video.complete, video.warnings, video.progress) == (SIZE, True, [], 1)
    assert [frame.t for frame in frames] == pytest.approx(TIMES, abs=0.002)
    assert video.seconds == pytest.approx(6, abs=0.01)
    assert_shows_walker(frames)


@pytest.mark.parametrize("name", ["odd_yuvj.avi", "tenbit.mp4", "rgb.avi", "packed.mov"])
def test_levels_are_the_same_whatever_the_range_and_depth(made, name):
    base, other = (read(made(each))[1][0].yuv((20, 15)).astype(int) for each in ("base.mp4", name))
    assert np.abs(base - other).mean(axis=(1, 2)).max() < 1.5


@pytest.mark.parametrize("name", ["raw.h264", "raw.265"])
def test_a_raw_stream_runs_at_its_codecs_rate_unless_told_another(made, name):
    video, frames = read(made(name))
    assert_shows_walker(frames)
    assert "10 frames a second" in video.warnings[0]
    video, _ = read(made(name), rate=20)
    assert (video.seconds, video.warnings) == (pytest.approx(3), [])


def test_a_falling_rate_is_timed_by_its_timestamps(made):
    video, frames = read(made("vfr.mp4"))
    assert_shows_walker(frames)
    assert video.complete and not any(frame.after_gap for frame in frames)


def test_a_leap_is_a_gap_of_its_own_length(made):
    video, frames = read(made("pts_jump.mkv"))
    assert [(frame.index, frame.t) for frame in frames if frame.after_gap] == [(31, 98003)]
    assert video.complete and "leap" in video.warnings[0]


@pytest.mark.parametrize("name", ["pts_reset.ts", "reschange.ts"])
def test_joined_recordings_follow_each_other_at_the_first_size(made, name):
    video, frames = read(made(name))
    assert (video.seconds, video.complete) == (pytest.approx(12), True)
    assert {frame.size for frame in frames} == {SIZE}
    assert [frame.index for frame in frames if frame.after_gap] == [61]
    assert_shows_walker(frames)


def test_a_start_between_keyframes_is_read_from_the_first_one(made):
    video, frames = read(made("midgop.ts"))
    assert video.complete and "between keyframes" in video.warnings[0]
    assert len(frames) == 50
    assert_shows_walker(frames, start=1)


@pytest.mark.parametrize("name", ["corrupt.mp4", "corrupt.mkv", "lostpackets.ts"])
def test_damage_is_read_past_and_its_smear_is_marked(made, name):
    video, frames = read(made(name))
    assert not video.complete and "damaged" in video.warnings[0]
    assert frames[-1].t == pytest.approx(5.9)
    assert not any(frame.damaged for frame in frames[-10:])
    assert_shows_walker(frame for frame in frames if not frame.damaged)


def test_damage_does_not_last_until_a_distant_keyframe(tmp_path):
    source = record(tmp_path / "whole.ts", options={"g": "600"})
    start = packets(source)[10].pos
    video, frames = read(spliced(source, tmp_path / "lost.ts", start, packets(source)[11].pos))
    damaged = [frame.t for frame in frames if frame.damaged]
    assert not video.complete and "damaged" in video.warnings[0]
    assert (damaged[0], damaged[-1], frames[-1].t) == pytest.approx((1, 3, 5.9), abs=0.25)


@pytest.mark.parametrize("name", ["cut.avi", "cut.mkv", "cut_faststart.mp4"])
def test_a_truncated_file_says_how_much_was_lost(made, name):
    video, frames = read(made(name))
    assert not video.complete and len(frames) >= 36
    assert f"the last {6 - len(frames) / 10:.1f} s of 6.0 s are missing" in video.warnings[-1]


def test_the_recorders_clock_is_offered_as_the_start(made, tmp_path):
    assert read(made("dahua.dav"))[0].recorded_at == datetime.fromisoformat("2024-10-01 10:00")
    assert read(made("base.mp4"))[0].recorded_at is None

    def dated(output, _):
        output.metadata["creation_time"] = "2025-03-04T05:06:07Z"

    video, _ = read(record(tmp_path / "dated.mp4", times=TIMES[:3], prepare=dated))
    assert video.recorded_at == datetime(2025, 3, 4, 5, 6, 7, tzinfo=UTC)


def test_frames_that_are_not_needed_are_counted_and_timed_but_not_decoded(made):
    _, every = read(made("fast.mp4"))
    video, frames = read(made("fast.mp4"), needed_rate=10)
    assert (video.frame_count, video.complete) == (150, True)
    assert {int(25 / 3 * frame.t + 0.25) for frame in frames} == set(range(50))
    assert len(frames) <= 50 + sum(frame.source.key_frame for frame in frames)
    assert fingerprints(frames) == fingerprints(every[frame.index - 1] for frame in frames)


def fingerprints(frames):
    return [(f.index, round(f.t, 6), f.after_gap, f.damaged, f.yuv((40, 30)).tobytes()) for f in frames]


@pytest.mark.parametrize(
    "name",
    [
        "fast.mp4", "open_gop.mp4", "reordered.avi", "reordered.mkv", "hevc.ts", "raw.h264", "dahua.dav",
        "mpegps_named.mp4", "pts_reset.ts", "pts_jump.mkv", "corrupt.mp4", "midgop.ts", "cut_faststart.mp4",
    ],
)  # fmt: skip
def test_resuming_equals_one_run(made, name):
    whole, frames = read(made(name), needed_rate=10)
    for stop in (0, 1, 10, 11, 27, len(frames) - 5, len(frames)):
        with VideoFile(made(name), needed_rate=10) as video:
            list(islice(video.frames(), stop))
            saved = state.save(video)
        with VideoFile(made(name), needed_rate=10) as video:
            state.restore(video, saved)
            assert fingerprints(video.frames()) == fingerprints(frames[stop:])
            assert (video.warnings, video.frame_count) == (whole.warnings, whole.frame_count)


@pytest.mark.parametrize(("keyframe_seconds", "exact"), [(1, False), (8, True)])
def test_deblocking_is_skipped_only_between_close_keyframes(tmp_path, keyframe_seconds, exact):
    path = Scene([walker()], seconds=9, crf=32, keyframe_seconds=keyframe_seconds).write(tmp_path / "a.mp4")
    (_, every), (_, frames) = read(path, needed_side=200), read(path, needed_side=100)
    with VideoFile(path, needed_side=100) as video:
        list(islice(video.frames(), 25))
        saved = state.save(video)
    errors = [
        np.abs(a.yuv((106, 80)) - b.yuv((106, 80)).astype(int)).mean()
        for a, b in zip(frames, every, strict=True)
    ]
    assert (max(errors) == 0, max(errors) < 1) == (exact, True)
    with decoders(3), VideoFile(path, needed_side=100) as video:
        state.restore(video, saved)
        assert fingerprints(video.frames()) == fingerprints(frames[25:])


@contextmanager
def decoders(count):
    """As if the reader always had to wait."""
    with patch.object(cpus, "available", lambda: count), patch.object(ahead, "IDLE_SHARE", -1e9):
        yield


def read_on(core_count, path):
    with decoders(core_count):
        video, frames = read(path, needed_rate=10)
    return fingerprints(frames), video.frame_count, video.complete


@pytest.mark.parametrize(
    "name", ["fast.mp4", "open_gop.mp4", "hevc.ts", "raw.h264", "rot90.mp4", "pts_reset.ts", "corrupt.mp4"]
)
def test_several_decoders_give_the_frames_of_one(made, name):
    assert read_on(3, made(name)) == read_on(1, made(name))


@pytest.mark.parametrize(("decoding", "analysing", "count"), [(0.01, 0, 2), (0, 0.01, 1)])
def test_a_second_decoder_is_used_only_if_the_reader_has_to_wait(
    tmp_path, monkeypatch, decoding, analysing, count
):
    path = Scene([], seconds=16, size=(64, 48), keyframe_seconds=1).write(tmp_path / "a.mp4")
    used, decode = set(), Decoder.decode

    def slow(decoder, packet):
        used.add(decoder)
        time.sleep(decoding)
        return decode(decoder, packet)

    monkeypatch.setattr(cpus, "available", lambda: 2)
    monkeypatch.setattr(Decoder, "decode", slow)
    with VideoFile(path) as video:
        for _ in video.frames():
            time.sleep(analysing)
    assert len(used) == count


@pytest.mark.parametrize(
    ("name", "count"), [("base.mp4", 6), ("base.ts", 6), ("open_gop.mp4", 1), ("vp9.webm", 0)]
)
def test_another_decoder_begins_only_where_nothing_earlier_is_needed(made, name, count):
    with av.open(made(name)) as container:
        entries = EntryPoints(container.streams.video[0])
        assert sum(map(entries.is_entry, container.demux(video=0))) == count


@given(st.sampled_from([1, 2, 4, 5, 8, 10]), st.integers(1, 40), st.integers(1, 40), st.integers(0, 9))
def test_shrinking_by_a_whole_factor_averages_each_block(factor, height, width, padding):
    plane = np.random.default_rng(0).integers(0, 256, (factor * height, factor * width + padding), np.uint8)
    plane, out = plane[:, : factor * width], np.empty((height, width), np.uint8)
    resize(plane, out)
    assert np.abs(out - plane.reshape(height, factor, width, factor).mean(axis=(1, 3))).max() <= 1


def test_resuming_does_not_decode_what_came_before(made, tmp_path):
    with VideoFile(made("base.mp4")) as video:
        list(islice(video.frames(), 45))
        saved = state.save(video)
    with VideoFile(made("corrupt.mp4")) as video:  # the same file, spoilt at 2.4 s
        state.restore(video, saved)
        assert len(list(video.frames())) == 15 and video.complete


def refusal(path, **options):
    with pytest.raises(InputError) as refused:
        read(path, **options)
    return str(refused.value)


def test_what_is_no_video_is_refused_by_its_cause(made, tmp_path):
    path = tmp_path / "upload.mp4"
    for content, cause in [
        (b"", "empty"),
        (b"Dear all,\n" * 500, "not a video"),
        (cv2.imencode(".png", picture(0))[1].tobytes(), "still picture"),
        (cv2.imencode(".jpg", picture(0))[1].tobytes(), "still picture"),
        (made("nomoov.mp4").read_bytes(), "no index"),
    ]:
        path.write_bytes(content)
        assert cause in refusal(path)
    assert "No such file" in refusal(tmp_path / "absent.mp4")
    assert "frame rate" in refusal(made("raw.h264"), rate=0)


@pytest.mark.parametrize("name", ["voice.m4a", "voice.aac"])
def test_sound_alone_is_refused(tmp_path, name):
    with av.open(tmp_path / name, "w") as output:
        silence(output)()
    assert "sound but no video" in refusal(tmp_path / name)


@pytest.mark.parametrize(
    "text",
    ["ffconcat version 1.0\nfile other.ts\n", "#EXTM3U\n#EXT-X-TARGETDURATION:6\n#EXTINF:6,\nother.ts\n"],
)
@pytest.mark.parametrize("name", ["list.mp4", "list.m3u8"])
def test_a_playlist_is_refused_though_the_file_it_names_is_there(made, tmp_path, name, text):
    (tmp_path / "other.ts").write_bytes(made("base.ts").read_bytes())
    (tmp_path / name).write_text(text)
    assert "playlist" in refusal(tmp_path / name)


def test_a_picture_past_the_limit_is_refused(made, monkeypatch):
    monkeypatch.setattr(containers, "MAX_PIXELS", 160 * 120 - 1)
    assert "160 x 120, over the limit" in refusal(made("base.mp4"))


def test_a_picture_at_the_limit_is_read_though_the_decoder_pads_it(tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "MAX_PIXELS", 1000 * 760)
    video, frames = read(record(tmp_path / "large.mp4", times=TIMES[:2], size=(1000, 760)))
    assert (video.complete, len(frames)) == (True, 2)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.sampled_from(["faststart.mp4", "base.ts", "reordered.mkv", "mpeg4.avi", "raw.265", "dahua.dav"]),
    st.floats(0, 1),
    st.integers(0, 2000),
    st.binary(max_size=40),
)
def test_any_damage_gives_rising_times_or_a_refusal(made, name, where, removed, junk):
    source = made(name)
    start = int(where * source.stat().st_size)
    try:
        video, frames = read(spliced(source, source.with_name("spoilt"), start, start + removed, junk))
    except InputError:
        return
    assert frames[0].t == 0 and (np.diff([frame.t for frame in frames]) > 0).all()
    assert video.complete or video.warnings
    assert frames[-1].yuv((8, 6)).shape == (3, 6, 8)
