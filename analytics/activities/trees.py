"""When a camera learns, and the versions of what it has learned."""

from collections.abc import Sequence
from datetime import datetime, timedelta

import numpy as np
from django.db import transaction
from django.db.models import Max, QuerySet, Sum
from django.utils import timezone

from analytics.activities import classes, classifying, training, volumes
from analytics.activities.training import ActivityModel, StoredTrack
from analytics.core import checks
from analytics.core.arrays import Array
from analytics.core.errors import InputError
from analytics.jobs import child, events
from analytics.jobs.leases import Lease, job
from analytics.learning.activities import MAX_TRAINING_TRACKS
from analytics.learning.anomalies import NOTABLE_SCORE
from analytics.learning.paths import sample
from analytics.models.cameras import Camera
from analytics.models.footage import BUSY, Footage, Status
from analytics.models.site import Site
from analytics.models.tracks import Track
from analytics.models.trees import ClassKind, Learning, TrackClass, Tree
from analytics.tracks import coverage
from analytics.vision.background.view import Fault
from analytics.vision.records import AlarmRecord

ENOUGH_TRACKS = 80
MIN_TRACKS = 10  # on request
REFRESH = timedelta(days=1)
VERSIONS_KEPT = 20
WORTH_WAITING = 3600.0  # seconds of queued footage
MAX_FILES_SUMMED = 400


def state(camera: Camera) -> Learning:
    return Learning.objects.filter(camera=camera).first() or Learning(camera=camera)


def first_track(learning: Learning) -> int:
    """The id from which tracks show the camera's present view."""
    if learning.turned_after is not None:
        return learning.turned_after + 1
    return learning.camera.trees.values_list("first_track", flat=True).first() or 0


def in_view(learning: Learning) -> QuerySet[Track]:
    return learning.camera.tracks.filter(id__gte=first_track(learning))


def training_set(learning: Learning) -> QuerySet[Track]:
    tracks = in_view(learning)
    if learning.since:
        tracks = tracks.filter(started_at__gte=learning.since)
    return tracks.filter(started_at__lt=learning.until) if learning.until else tracks


@transaction.atomic
def request(camera: Camera, since: datetime | None = None, until: datetime | None = None) -> None:
    """Learn now. A tree that is limited to a period stays in use until the next request."""
    since, until = (moment and Site.get().aware(checks.moment(moment)) for moment in (since, until))
    learning = classes.locked(camera)
    learning.since, learning.until, learning.held, learning.error = since, until, bool(since or until), ""
    if (count := training_set(learning).count()) < MIN_TRACKS:
        raise InputError(f"Learning needs at least {MIN_TRACKS} tracks, and there are {count} to learn from.")
    learning.save()
    learn.request(camera.id)
    events.publish("learning", camera.id)


@transaction.atomic
def restore(tree: Tree) -> None:
    learn.cancel(tree.camera_id)
    learning = classes.locked(tree.camera)
    learning.held = True
    _use(learning, tree)


@transaction.atomic
def separate(row: TrackClass) -> None:
    learning = classes.locked(row.camera)
    if found := classifying.in_use(row.camera_id):
        _, tree, model = found
        classes.separate(row, tree, model.leaf_names(row.kind), model.leaf_priors(row.kind))
        _use(learning, tree)


@transaction.atomic
def set_budget(camera: Camera, alarms_a_day: float) -> None:
    if not 0 <= alarms_a_day <= 1000:
        raise InputError("The budget must be from 0 to 1,000 alarms a day.")
    learning = classes.locked(camera)
    learning.alarms_a_day = alarms_a_day
    learning.save()
    volumes.check.request(camera.id)
    events.publish("learning", camera.id)


def check_turned(camera: Camera, alarms: Sequence[AlarmRecord]) -> None:
    """A turned camera makes its tree stale."""
    if any(each.fault == Fault.TURNED.value and each.cleared is None for each in alarms):
        Learning.objects.filter(camera=camera, tree__isnull=False, turned_after=None).update(
            turned_after=_last_track(camera)
        )
        events.publish("learning", camera.id)


def footage_added(footage: Footage) -> None:
    """A file has been analysed to its end, or given its start."""
    if footage.started_at:
        volumes.recheck_from(footage.camera, footage.started_at)
    keep_up(footage.camera)


def keep_up(camera: Camera) -> None:
    learning = state(camera)
    if learning.stale and _view_is_back(learning):
        Learning.objects.filter(camera=camera).update(turned_after=None)
        events.publish("learning", camera.id)
    elif not _is_nearly_through(camera) and _is_due(learning) and not learn.pending(camera.id):
        Learning.objects.filter(camera=camera).update(since=None, until=None, held=False)
        learn.request(camera.id)
        events.publish("learning", camera.id)


def _is_nearly_through(camera: Camera) -> bool:
    """Then one tree of all of its footage is made, and not several of ever more of it."""
    waiting = camera.footage.filter(status__in=BUSY, real_time=False).order_by()
    durations = waiting.values_list("duration", flat=True)[:MAX_FILES_SUMMED]
    return bool(durations) and sum(durations) < WORTH_WAITING


@job("schedule_learning", queue="control")
def schedule(lease: Lease) -> float:
    """Files are left to finish first: each asks for a tree when it is done."""
    busy = Camera.objects.filter(footage__status=Status.ANALYSING).values("id")
    for camera in Camera.objects.defer("picture").exclude(id__in=busy):
        keep_up(camera)
        if not camera.footage.filter(status=Status.QUEUED).exists():
            volumes.keep_up(camera)
        lease.beat()
    return 30


def _view_is_back(learning: Learning) -> bool:
    """Something that blocked the view for a while looks like a turn, but the old routes go on."""
    since = in_view(learning).exclude(unusual=None)
    scores = since.order_by("-id").values_list("unusual", flat=True)[: ENOUGH_TRACKS // 2]
    return len(scores) == ENOUGH_TRACKS // 2 and bool(np.quantile(np.array(scores), 0.7) < NOTABLE_SCORE)


def _is_due(learning: Learning) -> bool:
    tree = learning.camera.trees.defer("data").filter(id=learning.tree_id or 0).first()
    if learning.error:
        return False
    if tree is None or learning.stale:
        return in_view(learning).count() >= ENOUGH_TRACKS
    new = 0 if learning.held else learning.camera.tracks.filter(id__gt=tree.last_track).count()
    return new >= max(tree.track_count / 2, MIN_TRACKS) or (
        new >= MIN_TRACKS and timezone.now() - tree.created_at > REFRESH
    )


def _fail(camera_id: int) -> None:
    error = "Learning failed three times; the log has the details. “Learn now” tries again."
    if camera := Camera.objects.filter(id=camera_id).first():
        Learning.objects.update_or_create(camera=camera, defaults={"error": error})
        events.publish("learning", camera_id)


@job("learn_tree", queue="batch", give_up=_fail)
def learn(lease: Lease) -> float | None:
    if not (camera := Camera.objects.filter(id=lease.subject).first()):
        return None
    learning, last, choices = state(camera), _last_track(camera), _choices(camera)
    ids = list(training_set(learning).order_by("id").values_list("id", flat=True))
    tracks = _read(lease, [ids[index] for index in sample(len(ids), MAX_TRAINING_TRACKS)])
    if len(tracks) < MIN_TRACKS:
        return None
    columns = list(map(StoredTrack.of, tracks))
    chosen = _chosen_classes(lease, learning, columns)
    model = child.call(lease.beat, training.learn, columns, camera.aspect, chosen)
    leaves = child.call(lease.beat, model.leaves, columns, camera.aspect)
    tree = Tree(camera=camera, since=learning.since, until=learning.until, data=model.dumps())
    tree.first_track, tree.last_track = first_track(learning), last
    tree.track_count, tree.tracks_a_day = len(ids), len(ids) * 86400 / _seconds_seen(learning)
    with lease.writing():
        if _choices(classes.locked(camera).camera) != choices:
            return 0  # a user chose a class meanwhile, which the tree must keep
        before = np.where(chosen > 0, chosen, _other_classes(learning, tracks))
        _adopt(tree, model, leaves, before)
    return None


def _read(lease: Lease, ids: list[int]) -> list[Track]:
    tracks: list[Track] = []
    for start in range(0, len(ids), 500):
        tracks += Track.objects.filter(id__in=ids[start : start + 500]).defer("thumbnail").order_by("id")
        lease.beat()
    return tracks


def _last_track(camera: Camera) -> int:
    return camera.tracks.aggregate(last=Max("id"))["last"] or 0


def _choices(camera: Camera) -> dict[int, int]:
    """For each class that a user has chosen, the version in which that was."""
    return {row.id: row.chosen_in for row in camera.classes.all() if row.chosen_in}


def _chosen_classes(lease: Lease, learning: Learning, tracks: list[StoredTrack]) -> Array:
    """(tracks, 2): the activity and the shape that users' choices give each track, or 0. The oldest wins."""
    choices, found = _choices(learning.camera), np.zeros((len(tracks), 2), int)
    for tree in learning.camera.trees.filter(version__in=choices.values()).defer("data").order_by("version"):
        leaves = child.call(lease.beat, classifying.model_of(tree).leaves, tracks, learning.camera.aspect)
        for column, kind in enumerate(ClassKind.values):
            if kind == ClassKind.SHAPE or tree.first_track == first_track(learning):
                ids = [each if choices.get(each) == tree.version else 0 for each in tree.leaves[kind]]
                own = np.array([*ids, 0])[leaves[:, column]]
                found[:, column] = np.where(found[:, column] > 0, found[:, column], own)
    return found


def _other_classes(learning: Learning, tracks: list[Track]) -> Array:
    """(tracks, 2): each track's present activity and shape, where no user has chosen them, or 0."""
    unchosen = set(learning.camera.classes.filter(chosen_in=None).values_list("id", flat=True))
    fits = [(track.unusual or 0) < training.MAX_FAMILIAR_SCORE and not learning.stale for track in tracks]
    ids = [(track.activity_id if fit else 0, track.shape_id) for track, fit in zip(tracks, fits, strict=True)]
    return np.array([[each if each in unchosen else 0 for each in pair] for pair in ids])


def _seconds_seen(learning: Learning) -> float:
    """While the tracks that it learns from were recorded."""
    dated = training_set(learning).exclude(started_at=None).order_by("started_at")
    start = dated.values_list("started_at", flat=True).first()
    spans = coverage.spans(learning.camera, start, learning.until)
    seconds = sum((min(b, learning.until or b) - max(a, start or a)).total_seconds() for a, b in spans)
    if not (learning.since or learning.until):
        undated = learning.camera.footage.filter(started_at=None, track_count__gt=0)
        seconds += undated.aggregate(seconds=Sum("duration"))["seconds"] or 0
    return max(seconds, 60)


def _adopt(tree: Tree, model: ActivityModel, leaves: Array, before: Array) -> None:
    learning = classes.locked(tree.camera)
    tree.leaves = {
        kind: classes.inherit(tree.camera, kind, model.leaf_names(kind), leaves[:, column], before[:, column])
        for column, kind in enumerate(ClassKind.values)
    }
    tree.version = (tree.camera.trees.values_list("version", flat=True).first() or 0) + 1
    tree.save()
    if learning.turned_after is not None and tree.first_track > learning.turned_after:
        learning.turned_after = None
    _use(learning, tree)
    old = tree.camera.trees.filter(version__lte=tree.version - VERSIONS_KEPT)
    old.exclude(version__in=_choices(tree.camera).values()).only("id", "camera_id").delete()


def _use(learning: Learning, tree: Tree) -> None:
    learning.tree, learning.error, model = tree, "", classifying.model_of(tree)
    for kind, ids in tree.leaves.items():
        classes.name_automatically(ids, model.leaf_names(kind), model.leaf_priors(kind))
    classifying.start_over(learning)
    learning.save()
    events.publish("learning", learning.camera_id)
