"""Several files of one camera, read as one recording."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from analytics.core.errors import InputError
from analytics.video import channels, folders
from analytics.video.channels import SEAM
from analytics.video.files import VideoFile
from analytics.video.frame import Frame
from analytics.video.starts import numbered, start_from_name
from analytics.video.survey import survey


@dataclass
class Part:
    name: str
    path: Path
    start: datetime | None


class Playlist:
    """Files follow their starts if all have one, and else their names, end to end."""

    def __init__(
        self,
        paths: Sequence[Path],
        rate: float | None = None,
        needed_rate: float | None = None,
        needed_side: int | None = None,
    ) -> None:
        self._rate, self._needed_rate, self._needed_side = rate, needed_rate, needed_side
        self.frame_count, self.seconds, self.progress = 0, 0.0, 0.0
        self.complete = True
        self.warnings: list[str] = []
        with ExitStack() as self._open:
            self._parts = self._unpacked(folders.entries(paths))
            if len(self._parts) > 1:
                self._parts = self._in_order(self._parts)
            if not self._parts:
                raise InputError(" ".join(["There is no video there.", *self.warnings[:3]]))
            self._first = self._open.enter_context(self._video(self._parts[0]))
            self._open = self._open.pop_all()
        self.size, self.rate = self._first.size, self._first.rate
        self.recorded_at = self._parts[0].start or self._first.recorded_at

    def close(self) -> None:
        self._open.close()

    def _video(self, part: Part) -> VideoFile:
        return VideoFile(part.path, self._rate, needed_rate=self._needed_rate, needed_side=self._needed_side)

    def _unpacked(self, entries: list[folders.Entry]) -> list[Part]:
        parts, folder, counters = [], None, numbered(entry.name for entry in entries)
        with closing(folders.Opener()) as opener:
            for number, entry in enumerate(entries):
                start = None if entry.name in counters else start_from_name(entry.full_name)
                part = Part(entry.name, entry.path, start)
                try:
                    if entry.member or entry.error:
                        folder = folder or self._open.enter_context(tempfile.TemporaryDirectory())
                        part.path = Path(folder, str(number))
                        opener.unpack(entry, part.path)
                    parts.append(part)
                except InputError as error:
                    if len(entries) == 1:
                        raise
                    self._leave_out(part, error)
        return parts

    def _leave_out(self, part: Part, error: InputError) -> None:
        self.complete = False
        self.warnings.append(f"{part.name} was left out. {error}")

    def _in_order(self, parts: list[Part]) -> list[Part]:
        files, stamped = [], set()
        for number, part in enumerate(parts):
            try:
                found = survey(part.path, self._rate)
            except InputError as error:
                self._leave_out(part, error)
                continue
            if not part.start and found.recorded_at and found.recorded_at.tzinfo:
                stamped.add(_unix(found.recorded_at))
            part.start = part.start or found.recorded_at
            files.append(channels.File(number, part.name, _unix(part.start), found.duration, found.picture))
        if len(groups := channels.sort(files)) > 1:
            first, second = (group.files[0].name for group in groups[:2])
            raise InputError(
                f"These files are of {len(groups)} cameras, such as {first} and {second}. "
                "Analyse each camera's files by themselves."
            )
        parts, starts = [parts[file.id] for file in files], {file.start for file in files}
        distinct = {(it.start, it.duration, it.picture) for it in files if it.start is not None}
        exported = stamped & channels.piled((start, duration) for start, duration, _ in distinct)
        if len(parts) == 1 or (None not in starts and len(starts) > 1 and not exported):
            return sorted(parts, key=lambda part: _unix(part.start) or 0)
        if any(starts):
            self.warnings.append(
                "Not every file has a start of its own, so they were joined in the order of their names."
            )
        return [Part(part.name, part.path, None) for part in parts]

    def frames(self) -> Iterator[Frame]:
        for number, part in enumerate(self._parts):
            offset, covered = self._offset(part), self.seconds
            with self._video(part) if number else self._first as video:
                for frame in self._joined(video, offset, self.frame_count, covered):
                    self.progress = (number + video.progress) / len(self._parts)
                    yield frame
            if overlap := max(min(covered - offset, video.seconds), 0):
                self.warnings.append(
                    f"{part.name}: {overlap:.0f} s overlap an earlier file, and were left out."
                )
            self.complete &= video.complete
            self.warnings += [f"{part.name}: {it}" if len(self._parts) > 1 else it for it in video.warnings]

    def _offset(self, part: Part) -> float:
        first, start = _unix(self._parts[0].start), _unix(part.start)
        if first is None or start is None or abs(start - first - self.seconds) <= SEAM:
            return self.seconds
        return start - first

    def _joined(self, video: VideoFile, offset: float, count: int, covered: float) -> Iterator[Frame]:
        """What earlier files have `covered` is left out."""
        after_gap = offset > covered
        for frame in video.frames():
            if frame.t + offset < covered:
                count = self.frame_count - frame.index
                continue
            frame.index, frame.t, frame.size = frame.index + count, frame.t + offset, self.size
            frame.after_gap, after_gap = frame.after_gap or after_gap, False
            yield frame
        if offset + video.seconds > covered:
            self.frame_count, self.seconds = count + video.frame_count, offset + video.seconds


def _unix(start: datetime | None) -> float | None:
    """There is no site here, so a recorder's clock is taken as it reads."""
    return None if start is None else start.replace(tzinfo=start.tzinfo or UTC).timestamp()
