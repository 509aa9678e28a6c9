"""Input past a limit is refused in words by a process that has little memory and time."""

import resource
import subprocess
import sys

import av

from tests.support.site import ROOT


def refusal(*args):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    command = [sys.executable, "-m", "surveil_site", *map(str, args)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, preexec_fn=cap)
    assert done.returncode == 1 and done.stderr.count("\n") == 1, done.stderr
    return done.stderr


def test_too_large_a_picture(tmp_path):
    with av.open(str(tmp_path / "wide.avi"), "w") as output:
        stream = output.add_stream("mjpeg", 10, width=10_000, height=6_000, pix_fmt="yuvj420p")
        for _ in range(2):
            output.mux(stream.encode(av.VideoFrame(10_000, 6_000, "yuvj420p")))
    assert "10000 x 6000" in refusal("analyze", tmp_path / "wide.avi", "--out", tmp_path)


def test_too_large_a_table_of_tracks(tmp_path):
    with (tmp_path / "tracks.csv").open("w") as file:
        file.write("track_id,t,x,y\n")
        file.truncate(5 * 2**30)
    assert "over the limit" in refusal("learn", tmp_path / "tracks.csv", "--out", tmp_path)
