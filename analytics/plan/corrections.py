"""Corrected labels and verdicts on journeys follow their objects through a new analysis of the footage."""

from collections.abc import Iterator, Sequence

from analytics.alarms import matching
from analytics.media import playback
from analytics.models.corrections import ReviewedTrack
from analytics.models.footage import Footage
from analytics.models.tracks import Track
from analytics.tracks import writer
from analytics.vision import packing
from analytics.vision.records import Label

MIN_SHARED = 0.5  # of the shorter track's time


def withdraw(footage: Footage) -> None:
    """Call before its tracks are deleted. What was said of them waits until they are found again."""
    for row in ReviewedTrack.objects.filter(footage=footage).exclude(track=None).select_related("track"):
        assert row.track
        row.start_s, row.packed_points, row.track = row.track.start_s, row.track.packed_points, None
        row.save()


def restore_labels(tracks: Sequence[Track]) -> None:
    """A track that goes on into the next file is stored again, with the detector's label."""
    by_id = {track.id: track for track in tracks}
    corrected = ReviewedTrack.objects.filter(track__in=by_id).exclude(label="")
    for track_id, label in corrected.values_list("track", "label"):
        writer.relabel(by_id[track_id], Label(label))


def find_again(footage: Footage) -> None:
    """The file's tracks are all stored now. The closest pairs are joined first, and each track only once."""
    waiting = ReviewedTrack.objects.filter(track=None, footage__in=footage.run_files().values("id"))
    pairs = [(score, row, track) for row in waiting for score, track in _candidates(row)]
    for _, row, track in sorted(pairs, key=lambda pair: -pair[0]):
        if row.track is None and not ReviewedTrack.objects.filter(track=track).exists():
            row.track, row.footage_id, row.packed_points = track, track.footage_id, b""
            row.save()
            restore_labels([track])


def _candidates(row: ReviewedTrack) -> Iterator[tuple[float, Track]]:
    """The tracks whose boxes coincide with the old one's, each with the seconds for which they do."""
    assert row.footage
    old = matching.trail_of(packing.unpack_points(row.packed_points), row.start_s)
    start, end = float(old[0, 0]), float(old[-1, 0])
    begins = dict(playback.tracks_in(row.footage, start, end).values_list("id", "begins"))
    for track in Track.objects.filter(id__in=begins).defer("packed_silhouettes", "thumbnail"):
        shared = min(end, begins[track.id] + track.duration) - max(start, begins[track.id])
        overlap = matching.mean_overlap(old, matching.trail_of(track.points, begins[track.id]))
        if overlap > matching.MIN_TRACK_OVERLAP and shared >= MIN_SHARED * min(end - start, track.duration):
            yield overlap * shared, track
