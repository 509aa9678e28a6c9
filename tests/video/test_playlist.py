from contextlib import closing
from datetime import datetime

import numpy as np
import pytest

from analytics.core.errors import InputError
from analytics.video import channels, folders
from analytics.video.playlist import Playlist
from analytics.video.survey import survey


def folder_of(tmp_path, files):
    for name, path in files.items():
        (tmp_path / name).write_bytes(path.read_bytes())
    return [tmp_path]


def test_files_follow_their_starts_with_pauses_kept_and_overlaps_left_out(tmp_path, views):
    names = ["z 20241001100000.mp4", "z 20241001100001.mp4", "z 20241001100020.mp4"]
    with closing(Playlist(folder_of(tmp_path, dict(zip(names, views[0], strict=True))))) as video:
        frames = [(frame.index, frame.t, frame.after_gap) for frame in video.frames()]
    indices, times, gaps = np.array(frames).T
    assert video.recorded_at == datetime.fromisoformat("2024-10-01 10:00") and video.complete
    assert (np.diff(indices) == 1).all() and indices[-1] == video.frame_count == 90
    assert times[gaps == 1].tolist() == [20] and video.seconds == pytest.approx(24)
    assert len(video.warnings) == 1 and "100001.mp4: 3 s overlap an earlier file" in video.warnings[0]


def test_a_counter_or_the_time_of_an_export_is_no_start(piled_folder):
    with closing(Playlist([piled_folder])) as video:
        assert [frame.t for frame in video.frames()] == pytest.approx(np.arange(120) / 10)


def test_undated_files_go_end_to_end_and_an_unreadable_one_is_named(tmp_path, views):
    (tmp_path / "part 3.mp4").write_bytes(b"not a video")
    paths = folder_of(tmp_path, {"part 10.mp4": views[0][1], "part 2.mp4": views[0][0]})
    with closing(Playlist(paths)) as video:
        assert [frame.t for frame in video.frames()] == pytest.approx(np.arange(80) / 10)
    assert not video.complete and "part 3.mp4 was left out" in video.warnings[0]


def test_a_file_comes_before_its_numbered_namesakes():
    names = ["gate.mp4", "gate (1).mp4", "gate (2).mp4", "gate (10).mp4"]
    assert sorted([*names[1:], names[0]], key=folders.natural) == names


def test_linked_folders_are_read_once(tmp_path):
    for name in ("disk/monday", "second disk"):
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "1.mp4").touch()
    for link, target in {"latest": "disk/monday", "more": "second disk", "up": "."}.items():
        (tmp_path / "disk" / link).symlink_to(tmp_path / target)
    assert [it.name for it in folders.entries([tmp_path / "disk"])] == [
        "disk/monday/1.mp4",
        "disk/more/1.mp4",
    ]


def test_two_cameras_are_not_one_recording(tmp_path, views):
    with pytest.raises(InputError, match="of 2 cameras"):
        Playlist(folder_of(tmp_path, {"1.mp4": views[0][0], "2.mp4": views[1][0]}))


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ([("ch1_a.mp4", 0, 0), ("ch2_a.mp4", 0, 0), ("ch01_b.mp4", 60, 1)], [[0, 2], [1]]),
        ([("x/gate/1.mp4", 0, 0), ("x/yard/1.mp4", 0, 0)], [[0], [1]]),
        ([("x/Monday/1.mp4", 0, 0), ("x/Tuesday/1.mp4", 86400, 0)], [[0, 1]]),
        ([("x/2026-02-19/23/gate/1.mp4", 0, 0), ("x/2026-02-20/00/gate/1.mp4", 60, 1)], [[0, 1]]),
        ([("001.mp4", None, 0), ("002.mp4", None, 1), ("003.mp4", None, 0)], [[0, 2], [1]]),
        ([("Back cam 1.mp4", 0, 0), ("Front cam 1.mp4", 0, 1)], [[0], [1]]),
        ([("Cam 25-10-2024.mp4", 0, 0), ("Cam 26-10-2024.mp4", 86400, 0)], [[0, 1]]),
        ([("ch120260219232112.mp4", 0, 0), ("ch1220260219232112.mp4", 0, 0)], [[0], [1]]),
    ],
)
def test_files_are_sorted_by_channel_folder_and_picture(views, files, expected):
    pictures = [survey(parts[0]).picture for parts in views]
    listed = [
        channels.File(n, name, start, 60, pictures[view]) for n, (name, start, view) in enumerate(files)
    ]
    assert [[file.id for file in group.files] for group in channels.sort(listed)] == expected
