"""Keeping tracks."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import QuerySet

from analytics.jobs import events
from analytics.models.corrections import ReviewedTrack
from analytics.models.footage import Footage
from analytics.models.tracks import Track
from analytics.tracks import archive, index, simplified, stop_links
from analytics.tracks.sources import Source
from analytics.vision import packing, records

# A track that goes on into the next file keeps its footage and its start.
_GROWING = [
    "label",
    "colours",
    "descriptor",
    "duration",
    "simplified_path",
    "packed_points",
    "segments",
    "packed_silhouettes",
    "thumbnail",
]


def store(source: Source, tracks: Iterable[records.Track]) -> list[Track]:
    latest = {track.id: track for track in tracks}
    rows = [_row(source, track) for track in latest.values()]
    if rows:
        Track.objects.bulk_create(
            rows, update_conflicts=True, unique_fields=["run", "number"], update_fields=_GROWING
        )
        stop_links.note(rows)
    return rows


def _row(source: Source, track: records.Track) -> Track:
    start, end = float(track.points["t"][0]), float(track.points["t"][-1])
    return Track(
        camera=source.camera,
        footage=source.footage,
        run=source.run,
        number=track.id,
        started_at=source.when(start),
        start_s=source.seconds(start),
        duration=end - start,
        simplified_path=simplified.simplify(track.points),
        packed_points=packing.pack_points(track.points),
        segments=track.segments.tolist(),
        packed_silhouettes=packing.pack_silhouettes(track.silhouettes),
        thumbnail=track.thumbnail,
        label=track.label.value,
        colours=" ".join(track.colours),
        descriptor=track.descriptor,
    )


def redate(footage: Footage) -> None:
    rows = list(footage.tracks.only("start_s", "footage_id"))
    for row in rows:
        row.started_at = footage.when(row.start_s)
    Track.objects.bulk_update(rows, ["started_at"], batch_size=500)
    index.touch(footage.tracks.all())


@transaction.atomic
def relabel(track: Track, label: records.Label) -> None:
    """An operator's correction."""
    track.label = label.value
    track.save(update_fields=["label"])
    ReviewedTrack.objects.filter(id=ReviewedTrack.of(track).id).update(label=track.label)
    index.touch(Track.objects.filter(id=track.id))
    events.publish("tracks", track.camera_id)


@transaction.atomic
def expire(tracks: QuerySet[Track]) -> None:
    """Delete some hundreds of tracks, but go on counting and mapping them."""
    delete(Track.objects.filter(id__in=archive.add(tracks)))


@transaction.atomic
def delete(tracks: QuerySet[Track]) -> None:
    index.touch(tracks)
    stop_links.forget(tracks)
    ReviewedTrack.objects.filter(track__in=tracks).delete()
    tracks.delete()
