"""A track's video, cut from its footage or its camera's recordings when someone asks for it."""

from datetime import timedelta
from pathlib import Path

from analytics.core.errors import InputError
from analytics.jobs import child
from analytics.jobs.leases import Lease, job
from analytics.media import cuts, disk, playback, privacy, recordings
from analytics.models.tracks import Track
from analytics.video.clips import Stretch, write_clip
from analytics.video.redaction import Polygons

AROUND, MAX_LENGTH = 2.0, 600.0  # seconds


def path(track: Track) -> Path:
    """An empty file means that its video could not be read."""
    return _path(track, privacy.hidden(track.camera_id))


def _path(track: Track, hidden: Polygons) -> Path:
    return cuts.path(track.camera_id, track.footage, track.run, track.number, track.duration, hidden)


def stretches(track: Track) -> list[Stretch] | None:
    """None while some of it is still to be recorded."""
    length = min(track.duration, MAX_LENGTH) + 2 * AROUND
    if track.footage:
        parts = playback.parts(track.footage, track.start_s - AROUND, track.start_s - AROUND + length)
        return [(file.path, first, last) for file, first, last in parts if file.path.exists()]
    assert track.started_at  # a live track's time is always known
    start = track.started_at - timedelta(seconds=AROUND)
    return recordings.stretches(track.camera_id, start, start + timedelta(seconds=length))


def ask(track: Track) -> bool:
    """Whether it is being cut. If not, it is at its `path`, or there is none."""
    if path(track).exists() or stretches(track) == []:
        return False
    if not disk.has_room():
        raise InputError("The disk is too full to cut a clip. Free some space, then try again.")
    if not cut.pending(track.id):
        cut.request(track.id)
    return True


def _give_up(track_id: int) -> None:
    for track in Track.objects.filter(id=track_id):
        path(track).touch()


@job("cut_track_clip", queue="batch", give_up=_give_up)
def cut(lease: Lease) -> float | None:
    if not (track := Track.objects.filter(id=lease.subject).first()):
        return None
    if (parts := stretches(track)) is None:
        return 2
    hidden = privacy.hidden(track.camera_id)
    out = _path(track, hidden)
    try:
        rate = track.footage and track.footage.rate
        child.call(lease.beat, write_clip, parts, out, rate, hidden, patience=child.PATIENCE + 5 * MAX_LENGTH)
    except InputError:
        _give_up(track.id)
    if not Track.objects.filter(id=track.id).exists():  # deleted meanwhile, perhaps with its footage
        out.unlink(missing_ok=True)
    return None
