"""Each awkward kind of file, made once when a test first asks for it."""

from fractions import Fraction
from functools import cache

import numpy as np
import pytest

from tests.video.recordings import (
    TIMES,
    concatenated,
    dahua,
    packets,
    picture,
    record,
    spliced,
    with_sound,
)

B_FRAMES = {"bf": "3", "b_strategy": "0"}


def turned(degrees):
    return {
        "draw": lambda t: np.ascontiguousarray(np.rot90(picture(t), -degrees // 90)),
        "size": (160, 120) if degrees == 180 else (120, 160),
        "prepare": lambda _, stream: stream.set_display_rotation(degrees),
    }


def wide_pixels(_, stream):
    stream.codec_context.sample_aspect_ratio = Fraction(2)


def two_fields(t):
    rgb = picture(t)
    rgb[1::2] = picture(t + 0.4)[1::2]
    return rgb


RECORDED = {
    "base.mp4": {},
    "base.ts": {},
    "base.mkv": {},
    "faststart.mp4": {"muxing": {"movflags": "faststart"}},
    "fragments.mp4": {"muxing": {"movflags": "frag_keyframe+empty_moov"}},
    "raw.h264": {},
    "raw.265": {"codec": "libx265", "container": "hevc"},
    "hevc.ts": {"codec": "libx265"},
    "mpegps_named.mp4": {"container": "vob"},
    "mpeg2.mpg": {"codec": "mpeg2video"},
    "mpeg4.avi": {"codec": "mpeg4", "options": {"bf": "2"}},
    "reordered.avi": {"options": B_FRAMES},
    "reordered.mkv": {"options": B_FRAMES},
    "open_gop.mp4": {"options": B_FRAMES | {"x264-params": "open-gop=1"}},
    "vp9.webm": {"codec": "libvpx-vp9"},
    "old.wmv": {"codec": "wmv2"},
    "flash.flv": {},
    "late_origin.ts": {"stamps": [t + 95440 for t in TIMES]},  # where MPEG-TS's 33 bits wrap
    "vfr.mp4": {"times": TIMES[:30] + TIMES[30::5]},
    "wrongfps.ts": {"rate": 100},
    "rot90.mp4": turned(90),
    "rot180.mp4": turned(180),
    "rot270.mov": turned(270),
    "anamorphic.mp4": {"size": (80, 120), "prepare": wide_pixels},
    "interlaced.mp4": {"draw": two_fields, "options": {"flags": "+ildct+ilme", "x264-params": "tff=1"}},
    "tenbit.mp4": {"pix_fmt": "yuv420p10le"},
    "grey.mkv": {"codec": "ffv1", "pix_fmt": "gray"},
    "packed.mov": {"codec": "rawvideo", "pix_fmt": "uyvy422"},
    "rgb.avi": {"codec": "rawvideo", "pix_fmt": "bgr24"},
    "mjpeg.avi": {"codec": "mjpeg", "pix_fmt": "yuvj422p"},
    "odd_yuvj.avi": {"codec": "mjpeg", "pix_fmt": "yuvj420p", "size": (157, 119)},
    "rtsp: 100%d é.mp4": {},
    "pts_jump.mkv": {"stamps": TIMES[:30] + [t + 98000 for t in TIMES[30:]]},
    "larger.ts": {"size": (320, 240)},
    "fast.mp4": {"times": [n / 25 for n in range(150)], "rate": 25, "options": B_FRAMES | {"g": "25"}},
}


def cut(made, source, path):
    packet = packets(made(source))[36]
    return spliced(made(source), path, packet.pos + packet.size // 2)


def overwritten(made, source, path):
    start, stop = (packets(made(source))[n].pos + 2 for n in (24, 26))
    return spliced(made(source), path, start, stop, np.random.default_rng(0).bytes(stop - start))


def without(made, source, path, first, last):
    sent = packets(made(source))
    return spliced(made(source), path, sent[first].pos + 188 * (first > 0), sent[last].pos)


DERIVED = {
    "dahua.dav": lambda made, path: dahua(made("raw.h264"), path),
    "multitrack.mov": lambda made, path: with_sound(made("base.mp4"), path),
    "longer_sound.mkv": lambda made, path: with_sound(made("base.mp4"), path, seconds=9),
    "pts_reset.ts": lambda made, path: concatenated(path, made("base.ts"), made("base.ts")),
    "reschange.ts": lambda made, path: concatenated(path, made("base.ts"), made("larger.ts")),
    "midgop.ts": lambda made, path: without(made, "base.ts", path, 0, 3),
    "lostpackets.ts": lambda made, path: without(made, "base.ts", path, 20, 23),
    "corrupt.mp4": lambda made, path: overwritten(made, "base.mp4", path),
    "corrupt.mkv": lambda made, path: overwritten(made, "base.mkv", path),
    "cut.avi": lambda made, path: cut(made, "mjpeg.avi", path),
    "cut.mkv": lambda made, path: cut(made, "base.mkv", path),
    "cut_faststart.mp4": lambda made, path: cut(made, "faststart.mp4", path),
    "nomoov.mp4": lambda made, path: cut(made, "base.mp4", path),
}


@pytest.fixture(scope="session")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recordings")

    @cache
    def make(name):
        if name in DERIVED:
            return DERIVED[name](make, folder / name)
        return record(folder / name, **RECORDED[name])

    return make
