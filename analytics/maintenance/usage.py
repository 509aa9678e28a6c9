"""What takes up the disk."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db.models import Avg, QuerySet, Sum
from django.db.models.functions import Length

from analytics.models.alarms import Alarm, Clip, Pictures
from analytics.models.footage import Footage
from analytics.models.recordings import Recording
from analytics.models.tracks import Track

ROW_BYTES = 400  # a row's small columns, with their indexes
SAMPLE = 500

Heartbeat = Callable[[], None]


@dataclass(frozen=True)
class Usage:
    """In bytes. Rows are estimated, since a database's files do not shrink when rows are deleted."""

    live_alarms: int = 0  # with their clips and pictures
    live_tracks: int = 0
    uploads: int = 0  # with all that came of them
    buffers: int = 0  # live cameras' checkpoints, and their last minutes of video
    track_bytes: int = 0  # of one, on average
    alarm_bytes: int = 0  # without its clip
    recordings: int = 0


def measure(beat: Heartbeat) -> Usage:
    track = _mean_bytes(
        Track.objects.all(), "thumbnail", "packed_points", "packed_silhouettes", "simplified_path"
    )
    alarm = _mean_bytes(Pictures.objects.all(), "before", "after")
    clips = {path.stem: status.st_size for path, status in files("clips", beat)}
    live = Alarm.with_withdrawn.filter(footage=None)
    live_clips = sum(
        clips.pop(key.hex, 0) for key in live.filter(clip=Clip.READY).values_list("clip_key", flat=True)
    )
    live_tracks = Track.objects.filter(footage=None).count()
    beat()
    uploads = sum(clips.values()) + _bytes_in("footage", beat)
    uploads += track * Footage.objects.aggregate(tracks=Sum("track_count", default=0))["tracks"]
    uploads += alarm * Alarm.objects.exclude(footage=None).count()
    video = dict(Recording.objects.values_list("kept").annotate(Sum("size")))
    live_alarms, buffers = live_clips + alarm * live.count(), _bytes_in("live", beat) + video.get(False, 0)
    return Usage(live_alarms, track * live_tracks, uploads, buffers, track, alarm, video.get(True, 0))


def files(folder: str, beat: Heartbeat = lambda: None) -> Iterator[tuple[Path, os.stat_result]]:
    """Those in a folder of the media, at any depth. A link to an imported file takes no room."""
    for parent, _, names in os.walk(settings.MEDIA_ROOT / folder):
        for name in names:
            beat()
            with suppress(FileNotFoundError):
                yield Path(parent, name), Path(parent, name).lstat()


def size(path: Path) -> int:
    try:
        return path.lstat().st_size
    except FileNotFoundError:
        return 0


def _bytes_in(folder: str, beat: Heartbeat) -> int:
    return sum(status.st_size for _, status in files(folder, beat))


def _mean_bytes(rows: QuerySet[Any], *columns: str) -> int:
    latest = rows.filter(pk__in=rows.order_by("-pk").values("pk")[:SAMPLE])
    means = latest.aggregate(**{f"mean_{name}": Avg(Length(name), default=0) for name in columns})
    return ROW_BYTES + round(sum(means.values()))
