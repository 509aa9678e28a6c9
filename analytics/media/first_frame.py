"""Runs in a child process, and so imports no Django."""

from pathlib import Path

from analytics.video.files import VideoFile


def first_frame(path: Path, longest: int) -> bytes:
    with VideoFile(path) as video:
        return next(video.frames()).jpeg(longest=longest)
