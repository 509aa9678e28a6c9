import cv2
import numpy as np
import pytest

from analytics.core.errors import InputError
from analytics.video.clips import plays_in_browser, write_clip, write_playable
from tests.video.recordings import assert_shows_walker, packets, picture, read, seen_at, walker_x

REMUXED = [
    "dahua.dav",
    "raw.h264",
    "midgop.ts",
    "pts_jump.mkv",
    "pts_reset.ts",
    "reordered.mkv",
    "rot270.mov",
]
ENCODED = ["hevc.ts", "tenbit.mp4", "odd_yuvj.avi", "reschange.ts", "reordered.avi", "lostpackets.ts"]


@pytest.mark.parametrize("name", REMUXED + ENCODED)
def test_a_playable_copy_keeps_every_frames_time(made, tmp_path, name):
    video, frames = read(made(name))
    assert not plays_in_browser(made(name))
    write_playable(made(name), out := tmp_path / "copy.mp4", intact=video.complete)
    copy, copied = read(out)
    assert plays_in_browser(out) and copy.complete
    assert [frame.t for frame in copied] == pytest.approx([frame.t for frame in frames], abs=0.002)
    assert seen_at(copied[-1]) == pytest.approx(seen_at(frames[-1]), abs=1)
    assert (copied[-1].yuv((80, 60)) == frames[-1].yuv((80, 60))).all() == (name in REMUXED)


def test_an_ordinary_mp4_needs_no_copy(made):
    assert plays_in_browser(made("base.mp4")) and plays_in_browser(made("open_gop.mp4"))


def test_a_copy_follows_the_rate_that_the_user_set(made, tmp_path):
    for name in ("raw.h264", "base.mp4"):
        write_playable(made(name), tmp_path / "copy.mp4", rate=5)
        assert read(tmp_path / "copy.mp4")[0].seconds == pytest.approx(12)


@pytest.mark.parametrize("name", ["open_gop.mp4", "hevc.ts", "raw.h264", "mpeg4.avi", "rot90.mp4"])
def test_a_clip_shows_the_time_asked_for(made, tmp_path, name):
    assert write_clip([(made(name), 3.3, 5)], tmp_path / "clip.mp4") == pytest.approx(1.7)
    assert_shows_walker(read(tmp_path / "clip.mp4")[1], start=3.3)


def test_stretches_of_several_files_are_joined_and_can_be_sought_in(made, tmp_path):
    stretches = [(made("base.mp4"), -5, 2), (made("reschange.ts"), 8, 10), (made("odd_yuvj.avi"), 4, 99)]
    write_clip(stretches, out := tmp_path / "clip.mp4")
    video, frames = read(out)
    assert video.seconds == pytest.approx(6) and plays_in_browser(out)
    assert_shows_walker(frames)
    assert sum(packet.is_keyframe for packet in packets(out)) >= 3
    assert out.read_bytes().index(b"moov") < out.read_bytes().index(b"mdat")


def test_a_clip_that_fails_leaves_nothing_behind(made, tmp_path):
    with pytest.raises(InputError, match="no video from that time"):
        write_clip([(made("base.mp4"), 50, 60)], tmp_path / "clip.mp4")
    with pytest.raises(InputError, match="no index"):
        write_clip([(made("base.mp4"), 0, 1), (made("nomoov.mp4"), 0, 1)], tmp_path / "clip.mp4")
    assert not list(tmp_path.iterdir())


def decoded(jpeg):
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB)


@pytest.mark.parametrize("name", ["base.mp4", "rot90.mp4", "anamorphic.mp4", "mjpeg.avi"])
def test_a_jpeg_is_upright_true_in_colour_and_cut_to_its_box(made, name):
    frame = read(made(name))[1][20]
    assert np.abs(decoded(frame.jpeg()).astype(int) - picture(2)).mean() < 6
    assert decoded(frame.jpeg(longest=80)).shape == (60, 80, 3)
    walker = decoded(frame.jpeg(((walker_x(2) - 4) / 160, 72 / 120, 8 / 160, 26 / 120)))
    assert walker.shape == (26, 8, 3) and walker.max() < 60
    assert decoded(frame.jpeg((0.9, -0.5, 0.5, 1))).shape == (60, 16, 3)
