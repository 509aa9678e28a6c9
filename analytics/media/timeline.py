"""A camera's uploads and recordings on one time axis, for the player and for exports."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

from django.db.models import Max

from analytics.media import playback, recordings
from analytics.models.cameras import Camera
from analytics.models.footage import Footage, Status
from analytics.models.recordings import Recording
from analytics.models.tracks import Track
from analytics.video.clips import Stretch

MIN_PART = 0.05  # seconds; a shorter one is a rounding error, and holds no frame
MAX_TRACK = timedelta(days=1)  # how far back to look for tracks that are still in view


class Part(NamedTuple):
    """What one file holds of a period."""

    source: Footage | Recording
    zero: float  # the time on the axis at which the file begins
    first: float  # seconds into the file
    last: float

    @property
    def start(self) -> float:
        return self.zero + self.first

    @property
    def end(self) -> float:
        return self.zero + self.last

    @property
    def footage(self) -> Footage | None:
        return self.source if isinstance(self.source, Footage) else None

    @property
    def stretch(self) -> Stretch:
        return self.source.path, self.first, self.last


@dataclass(frozen=True)
class Timeline:
    """Its axis is Unix time. With `footage`, which may be undated, it is that file's seconds instead, and
    reaches into the files that were analysed as one recording with it."""

    camera: Camera
    footage: Footage | None = None

    def parts(self, start: float, end: float) -> Iterator[Part]:
        """In order. Where files overlap, the earlier plays to its end."""
        for whole in self._files(start, end):
            part = whole._replace(first=max(start - whole.zero, 0), last=min(end - whole.zero, whole.last))
            if part.last - part.first > MIN_PART and part.source.path.exists():
                yield part
                start = part.end

    def tracks(self, start: float, end: float) -> list[tuple[Track, float]]:
        """Those in view in a period, each with the time at which it begins."""
        if self.footage:
            begins = dict(playback.tracks_in(self.footage, start, end).values_list("id", "begins"))
        else:
            period = recordings.moment(start) - MAX_TRACK, recordings.moment(end)
            rows = self.camera.tracks.filter(started_at__range=period)
            begins = {
                track_id: at.timestamp()
                for track_id, at, duration in rows.values_list("id", "started_at", "duration")
                if at and at.timestamp() + duration >= start
            }
        found = Track.objects.only("number", "label", "duration", "packed_points").in_bulk(begins)
        return sorted(((track, begins[track.id]) for track in found.values()), key=lambda pair: pair[1])

    def is_recording(self, time: float) -> bool:
        """Whether video of this time may yet come."""
        return not self.footage and recordings.is_coming(self.camera.id, recordings.moment(time))

    def _files(self, start: float, end: float) -> Iterator[Part]:
        if self.footage:
            zero = self.footage.offset
            files = (file for file, _, _ in playback.parts(self.footage, start, end))
            return (Part(file, file.offset - zero, 0, file.duration) for file in files)
        rows = recordings.during(self.camera.id, recordings.moment(start), recordings.moment(end))
        recorded = (Part(it, it.start.timestamp(), 0, it.duration) for it in rows.iterator(20))
        return heapq.merge(self._uploads(start, end), recorded, key=lambda part: part.zero)

    def _uploads(self, start: float, end: float) -> Iterator[Part]:
        files = self.camera.footage.exclude(status=Status.FAILED).exclude(sha256="")
        longest = files.aggregate(longest=Max("duration", default=0))["longest"]
        period = recordings.moment(start - longest), recordings.moment(end)
        for file in files.filter(started_at__range=period).defer("activity", "stays").iterator(20):
            assert file.started_at
            yield Part(file, file.started_at.timestamp(), 0, file.duration)
