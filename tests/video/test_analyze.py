import json
import os
import subprocess
import sys
from zipfile import ZipFile

import av
import numpy as np
import pytest
from click.testing import CliRunner

from surveil_site.cli import main
from tests.video.recordings import SPEED, walker_x


def analyze(video, out, *options):
    return CliRunner().invoke(main, ["analyze", str(video), "--out", str(out), *options])


def results(video, out, *options):
    run = analyze(video, out, *options)
    assert run.exit_code == 0, run.output
    rows = np.loadtxt(out / "tracks.csv", delimiter=",", skiprows=1)
    return rows, *(json.loads((out / f"{name}.json").read_text()) for name in ("summary", "alarms"))


@pytest.mark.parametrize(
    ("name", "walkers", "complete"),
    [
        ("dahua.dav", 1, True),
        ("vfr.mp4", 1, True),
        ("rot90.mp4", 1, True),
        ("anamorphic.mp4", 1, True),
        ("reschange.ts", 2, True),
        ("corrupt.mp4", 1, False),
        ("lostpackets.ts", 1, False),
        ("cut.avi", 1, False),
    ],
)
def test_the_walker_is_tracked_in_upright_source_pixels(made, tmp_path, name, walkers, complete):
    rows, summary, alarms = results(made(name), tmp_path)
    assert (summary["width"], summary["height"], summary["complete"], alarms) == (160, 120, complete, [])
    assert len(set(rows[:, 0])) == walkers
    assert np.median(np.abs(rows[:, 2] - walker_x(rows[:, 1] % 6))) < 2
    assert np.median(rows[:, 3:], axis=0) == pytest.approx([85, 12, 30], abs=4)


def test_a_leap_fires_no_alarm(made, tmp_path):
    _, summary, alarms = results(made("pts_jump.mkv"), tmp_path, "--static-after", "10")
    assert alarms == [] and "leap" in summary["warnings"][0]


def test_skipped_frames_are_interpolated(made, tmp_path):
    rows, summary, _ = results(made("fast.mp4"), tmp_path)
    mot = np.loadtxt(tmp_path / "tracks.txt", delimiter=",")
    assert (summary["frames"], summary["duration_s"]) == (150, 6)
    assert len(mot) > 2 * len(rows) and (np.diff(mot[:, 0]) == 1).all()
    assert np.median(np.abs(mot[:, 2] + mot[:, 4] / 2 - walker_x((mot[:, 0] - 1) / 25))) < SPEED / 25
    assert (mot[:, 6:] == [1, -1, -1, -1]).all()


def test_masks_have_one_lossless_frame_for_each_decoded_one(made, tmp_path):
    results(made("fast.mp4"), tmp_path, "--masks")
    with av.open(tmp_path / "masks.mkv") as container:
        masks = np.array([frame.to_ndarray(format="gray") for frame in container.decode(video=0)])
    assert len(masks) == 150 and set(np.unique(masks)) == {0, 255}
    assert masks[75, 85, round(walker_x(3))] == 255


def test_bad_input_gets_one_line_and_no_results(made, tmp_path):
    for video, options, cause in [
        (made("nomoov.mp4"), [], "no index"),
        (tmp_path, [], "no video there"),
        (made("base.mp4"), ["--static-after", "-1"], "must be from"),
    ]:
        run = analyze(video, tmp_path / "out", *options)
        assert run.exit_code == 1 and cause in run.stderr and run.stderr.count("\n") == 1
    assert not (tmp_path / "out").exists()


def test_a_terminated_command_removes_what_it_has_unpacked(tmp_path):
    with ZipFile(archive := tmp_path / "export.zip", "w") as file:
        file.writestr("gate.mp4", "video")
    script = (
        "import signal; from surveil_site.cli import main; from analytics.video.playlist import Playlist;"
        "Playlist._video = lambda *_: signal.raise_signal(signal.SIGTERM); main()"
    )
    command = [sys.executable, "-c", script, "analyze", archive, "--out", tmp_path / "out"]
    done = subprocess.run(command, env=os.environ | {"TMPDIR": str(tmp_path)}, capture_output=True)
    assert b"Aborted" in done.stderr and list(tmp_path.iterdir()) == [archive]


def test_names_need_not_be_utf_8(made, tmp_path):
    (folder := tmp_path / os.fsdecode(b"G\xe4rten")).mkdir()
    (folder / os.fsdecode(b"b\xe4d.mp4")).write_text("junk")
    (folder / os.fsdecode(b"T\xfcr_20241001100000.mp4")).write_bytes(made("base.mp4").read_bytes())
    _, summary, _ = results(folder, folder / "out", "--masks")
    [warning] = summary["warnings"]
    assert "not a video" in warning and (summary["tracks"], summary["recorded_at"]) == (
        1,
        "2024-10-01T10:00:00",
    )
