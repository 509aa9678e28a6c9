"""Sorting a recorder's files into cameras: by channel, by folder, and by what their pictures show."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import PurePosixPath
from typing import NamedTuple

from analytics.video.folders import natural
from analytics.video.survey import same_view

SEAM = 2.0  # seconds
MAX_OVERLAP = 0.25  # the share of a file that one camera's own files may have in common
RECENT = 4  # files of a group that a picture is compared with

# The number may run straight on into a date, but is not the start of one, as in "Front Cam 10-25-2024".
_CHANNEL = re.compile(
    r"(?<![a-z])(?:ch|chn|channel|cam|camera|ipc)(?![-_ ]\d\d?[-_.]\d\d?[-_.]20\d\d(?!\d))"
    r"[-_ ]?(\d{1,3}?)(?=20\d{6}(?:\d{6})?(?!\d)|(?!\d))",
    re.IGNORECASE,
)
_TIMES = re.compile(r"[\d\W_]*\d{2}[\d\W_]*|\d{1,2}")


class File(NamedTuple):
    id: int
    name: str
    start: float | None  # Unix time
    duration: float
    picture: bytes

    @property
    def end(self) -> float | None:
        return None if self.start is None else self.start + self.duration


class Source(NamedTuple):
    """What a file's path says about its camera."""

    folders: tuple[str, ...]
    channel: int | None
    prefix: str

    @classmethod
    def of(cls, name: str) -> "Source":
        path = PurePosixPath(name)
        channel = next(filter(None, map(_CHANNEL.search, reversed(path.parts))), None)
        folders = tuple(it for it in path.parts[:-1] if not (_TIMES.fullmatch(it) or _CHANNEL.fullmatch(it)))
        # Before a channel, the words may name one of several recorders: "Front cam 1", "Back cam 1".
        words = _CHANNEL.split(path.stem)[0] if not channel or _CHANNEL.search(path.stem) else ""
        prefix = re.split(r"\d", words)[0].strip(" -_.,(")
        return cls(folders, channel and int(channel[1]), prefix)

    @property
    def title(self) -> str:
        if self.channel is not None:
            return f"Channel {self.channel}"
        return self.folders[-1] if len(self.folders) > 1 else self.prefix or "".join(self.folders)


@dataclass
class Group:
    source: Source
    files: list[File] = field(default_factory=list)

    def shows(self, picture: bytes) -> bool:
        return any(
            same_view(picture, it.picture) is not False for it in [*self.files[-RECENT:][::-1], self.files[0]]
        )

    def leads_to(self, file: File) -> bool:
        """A switch to infrared changes the picture from one file to the next."""
        end = self.files[-1].end
        return end is not None and file.start is not None and abs(file.start - end) <= SEAM


def sort(files: Iterable[File]) -> list[Group]:
    by_source: dict[Source, list[File]] = {}
    for file in sorted(files, key=lambda it: (it.start is None, it.start, natural(it.name))):
        by_source.setdefault(Source.of(file.name), []).append(file)
    groups: list[Group] = []
    for group in (group for source, alike in by_source.items() for group in _by_view(source, alike)):
        if earlier := next((it for it in groups if _one_camera(it, group)), None):
            earlier.files += group.files
        else:
            groups.append(group)
    return sorted(groups, key=lambda it: (it.source.folders, natural(it.source.title)))


def piled(spans: Iterable[tuple[float, float]]) -> set[float]:
    """Of one camera's (start, duration), the starts that put most of a file on top of another.

    Exporters stamp files with the time of their export, which is the same for all or seconds apart.
    """
    return {
        each
        for (start, duration), (next_start, next_duration) in pairwise(sorted(spans))
        if start == next_start or start + duration - next_start > next_duration / 2
        for each in (start, next_start)
    }


def _by_view(source: Source, files: Sequence[File]) -> list[Group]:
    if source.channel is not None:
        return [Group(source, list(files))]
    groups: list[Group] = []
    for file in files:
        group = next((it for it in groups if it.shows(file.picture)), None)
        if not (group := group or next((it for it in groups if it.leads_to(file)), None)):
            groups.append(group := Group(source))
        group.files.append(file)
    return groups


def _one_camera(group: Group, other: Group) -> bool:
    """Such as a folder for each day, or names with no pattern. One camera cannot film two things at once."""
    if group.source.channel != other.source.channel or not group.shows(other.files[0].picture):
        return False
    if group.source.title == other.source.title and _contents(group) & _contents(other):
        return True  # copies, such as a zip beside what was unpacked from it
    if group.files[0].start is None or other.files[0].start is None:
        return group.source.folders == other.source.folders
    spans = sorted(
        (it.start, it.duration, side)
        for side, files in enumerate([group.files, other.files])
        for it in files
        if it.start is not None
    )
    return not any(
        side != next_side and start + duration - next_start > MAX_OVERLAP * duration
        for (start, duration, side), (next_start, _, next_side) in pairwise(spans)
    )


def _contents(group: Group) -> set[tuple[str, float, bytes]]:
    return {(it.name.rpartition("/")[2], it.duration, it.picture) for it in group.files}
