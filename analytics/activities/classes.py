"""Classes as users know them: their choices, and how those pass from one tree to the next."""

from collections import Counter
from collections.abc import Iterable, Sequence

from django.db import transaction
from django.db.models import QuerySet

from analytics.core import checks
from analytics.core.errors import InputError
from analytics.jobs import events
from analytics.learning.figures import COLORS
from analytics.models.cameras import Camera
from analytics.models.trees import Learning, TrackClass, Tree
from analytics.tracks import archive, index


def current(camera_ids: Iterable[int], kind: str) -> QuerySet[TrackClass]:
    """The classes of the trees in use."""
    trees = Learning.objects.filter(camera_id__in=camera_ids).values_list("tree__leaves", flat=True)
    return TrackClass.objects.filter(id__in=[each for leaves in trees if leaves for each in leaves[kind]])


def of_leaves(tree: Tree, kind: str) -> list[TrackClass]:
    rows = TrackClass.objects.in_bulk(tree.leaves[kind])
    return [rows[each] for each in tree.leaves[kind]]


def locked(camera: Camera) -> Learning:
    """Whoever changes a camera's trees or classes holds this row."""
    return Learning.objects.select_for_update().get_or_create(camera=camera)[0]


@transaction.atomic
def choose(row: TrackClass, name: str, clutter: bool, always_alarm: bool) -> None:
    name = checks.name(name, "class")
    if clutter and always_alarm:
        raise InputError("A class cannot be both clutter and always worth an alarm.")
    row.renamed |= name != row.name
    row.name, row.clutter, row.always_alarm = name, clutter, always_alarm
    row.save(update_fields=["name", "renamed", "clutter", "always_alarm"])
    events.publish("learning", row.camera_id)


@transaction.atomic
def merge(row: TrackClass, into: TrackClass) -> None:
    """The class that is merged into keeps its name and its treatment."""
    if row == into or (row.camera_id, row.kind) != (into.camera_id, into.kind):
        raise InputError(f"Choose another {row.kind} of the same camera to merge into.")
    locked(row.camera)
    for tree in row.camera.trees.only("leaves", "camera_id"):
        tree.leaves[row.kind] = [into.id if each == row.id else each for each in tree.leaves[row.kind]]
        tree.save(update_fields=["leaves"])
    row.camera.tracks.filter(**{row.kind: row}).update(**{row.kind: into})
    index.touch(row.camera.tracks.filter(**{row.kind: into}))
    archive.relabel(row.camera_id, row.kind, row.id, into.id)
    row.camera.normal_examples.filter(activity=row).update(activity=into)
    TrackClass.objects.filter(id=into.id).update(merged=True)
    TrackClass.objects.filter(id=row.id).only("id").delete()
    events.publish("learning", into.camera_id)


def inherit(
    camera: Camera, kind: str, names: Sequence[str], votes: Iterable[tuple[int, int | None]]
) -> list[int]:
    """The class for each leaf of a new tree. A vote is one track's new leaf and its class until now.

    A leaf takes the class that most of its tracks had. If a class has split, a user's choice goes to every
    part, and otherwise the largest part keeps the class and the others start new ones.
    """
    tally, rows = Counter(votes), camera.classes.filter(kind=kind).in_bulk()
    sizes = Counter(leaf for leaf, _ in tally.elements())
    heirs: dict[int, TrackClass] = {}
    for (leaf, before), count in tally.most_common():
        row = rows.get(before)
        if row and 2 * count > sizes[leaf] and (row.chosen or row not in heirs.values()):
            if not row.renamed and row not in heirs.values():
                camera.classes.filter(id=row.id).update(name=names[leaf])
            heirs[leaf] = row
    for leaf, name in enumerate(names):
        if leaf not in heirs:
            heirs[leaf] = create(camera, kind, name, beside=heirs.values())
    return [heirs[leaf].id for leaf in range(len(names))]


def create(camera: Camera, kind: str, name: str, beside: Iterable[TrackClass]) -> TrackClass:
    used = Counter(row.color for row in beside)
    return camera.classes.create(kind=kind, name=name, color=min(COLORS, key=used.__getitem__))
