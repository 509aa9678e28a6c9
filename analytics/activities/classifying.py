"""Giving stored tracks, and objects in view, their classes and their unusualness."""

from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache

import numpy as np
from django.db import connection
from django.db.models import Max
from django.utils import timezone

from analytics.activities import anomalies, classes
from analytics.activities.training import ActivityModel, Finding, StoredTrack
from analytics.jobs import child, events
from analytics.jobs.leases import Lease, job
from analytics.learning.online import OnlineClassifier
from analytics.models.cameras import Camera
from analytics.models.tracks import Track
from analytics.models.trees import Learning, Tree
from analytics.tracks import index

BATCH = 1000


def in_use(camera_id: int) -> tuple[Learning, Tree, ActivityModel] | None:
    rows = Learning.objects.select_related("tree", "camera").defer("tree__data", "camera__picture")
    learning = rows.filter(camera_id=camera_id).first()
    if not (learning and learning.tree):
        return None
    return learning, learning.tree, _knowledge(learning.tree.id, learning.tree.created_at)


@lru_cache(maxsize=64)
def _knowledge(tree_id: int, created_at: datetime) -> ActivityModel:
    """The time is part of the key because a database may give a deleted row's id out again."""
    return ActivityModel.loads(bytes(Tree.objects.values_list("data", flat=True).get(id=tree_id)))


def stored(track: Track) -> StoredTrack:
    return StoredTrack(bytes(track.packed_points), np.array(track.segments), bytes(track.packed_silhouettes))


def classify(camera: Camera, tracks: Sequence[Track]) -> None:
    """For tracks that have just been stored, in the same transaction."""
    if tracks and (found := in_use(camera.id)):
        learning, tree, knowledge = found
        _record(tree, tracks, knowledge.judge([stored(track) for track in tracks], learning.camera.aspect))
        anomalies.consider(learning, knowledge.activities, tracks)


def online_classifier(camera_id: int) -> OnlineClassifier | None:
    """For an analysis that is under way, which should ask again now and then."""
    if not (found := in_use(camera_id)):
        return None
    learning, tree, knowledge = found
    rows, now = classes.of_leaves(tree, "activity"), timezone.now()
    watched = [row.always_alarm or anomalies.empty_slot(learning, row.id, now) is not None for row in rows]
    threshold = anomalies.threshold(learning, knowledge.activities)
    return OnlineClassifier(
        knowledge.activities, learning.camera.aspect, [row.name for row in rows], threshold, watched
    )


def start_over(learning: Learning) -> None:
    """Have every track classified by the tree in use. The caller saves the row."""
    learning.unclassified_below = (learning.camera.tracks.aggregate(last=Max("id"))["last"] or 0) + 1
    reclassify.request(learning.camera_id)


@job("reclassify_tracks", queue="batch")
def reclassify(lease: Lease) -> float | None:
    """One batch, the newest first. Tracks from before the camera was turned keep their classes."""
    found = in_use(lease.subject)
    if not found or found[0].unclassified_below is None:
        return None
    before, tree, knowledge = found
    waiting = before.camera.tracks.filter(id__gte=tree.first_track, id__lt=before.unclassified_below)
    tracks = list(waiting.defer("thumbnail").order_by("-id")[:BATCH])
    columns = [stored(track) for track in tracks]
    findings = child.call(lease.beat, knowledge.judge, columns, before.camera.aspect) if tracks else []
    with lease.writing():
        learning = classes.locked(before.camera)
        if (learning.tree_id, learning.unclassified_below) == (tree.id, before.unclassified_below):
            tree.refresh_from_db(fields=["leaves"])
            _write_batch(before, tree, knowledge, tracks, findings)
    return 0


def _write_batch(
    learning: Learning, tree: Tree, knowledge: ActivityModel, tracks: list[Track], findings: list[Finding]
) -> None:
    everyone = Track.objects.filter(id__in=[track.id for track in tracks])
    remaining = set(everyone.values_list("id", flat=True))
    # Those stored before there was a tree have never had their chance of an alarm.
    unjudged = [track for track in tracks if track.unusual is None and track.id in remaining]
    if _record(tree, tracks, findings):
        index.touch(everyone)
    anomalies.consider(learning, knowledge.activities, unjudged)
    learning.unclassified_below = tracks[-1].id if len(tracks) == BATCH else None
    learning.save(update_fields=["unclassified_below"])
    events.publish("learning" if learning.unclassified_below is None else "tracks", learning.camera_id)


def _record(tree: Tree, tracks: Sequence[Track], findings: Sequence[Finding]) -> bool:
    """Rows are large, and a new tree changes few of them enough to be worth writing."""
    changed = []
    for track, (classification, leaf) in zip(tracks, findings, strict=True):
        activity = tree.leaves["activity"][classification.leaf]
        shape = None if leaf is None else tree.leaves["shape"][leaf]
        same = (track.activity_id, track.shape_id, track.reason) == (activity, shape, classification.reason)
        if not same or track.unusual is None or abs(track.unusual - classification.unusual) > 0.5:
            track.activity_id, track.shape_id = activity, shape
            track.unusual, track.reason = classification.unusual, classification.reason
            changed.append((activity, shape, track.unusual, track.reason, track.id))
    # `bulk_update` spends far longer building its statement than the database does running it.
    with connection.cursor() as cursor:
        update = "UPDATE analytics_track SET activity_id = %s, shape_id = %s, unusual = %s, reason = %s"
        cursor.executemany(f"{update} WHERE id = %s", changed)
    return bool(changed)
