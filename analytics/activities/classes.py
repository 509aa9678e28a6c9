"""Classes as users know them: their choices, and how those pass from one tree to the next.

A choice is about the tracks that the class held in the tree where it was made. That tree is kept, and
sorts the tracks of every later one, so a version in between that lacks the class loses nothing.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from django.db import transaction
from django.db.models import Q, QuerySet

from analytics.core import checks
from analytics.core.arrays import Array
from analytics.core.errors import InputError
from analytics.jobs import events
from analytics.learning.figures import COLORS
from analytics.models.cameras import Camera
from analytics.models.trees import Learning, TrackClass, Tree
from analytics.tracks import archive, index


def current(camera_ids: Iterable[int], kind: str) -> QuerySet[TrackClass]:
    """The classes of the trees in use."""
    trees = Learning.objects.filter(camera_id__in=camera_ids).values_list("tree__leaves", flat=True)
    ids = [each for leaves in trees if leaves for each in leaves[kind]]
    wholes = TrackClass.objects.filter(id__in=ids).values("merged_into")
    return TrackClass.objects.filter(Q(id__in=ids) | Q(id__in=wholes), merged_into=None)


def of_leaves(tree: Tree, kind: str) -> list[TrackClass]:
    rows = TrackClass.objects.select_related("merged_into").in_bulk(tree.leaves[kind])
    return [rows[each].merged_into or rows[each] for each in tree.leaves[kind]]


def leaf_ids(tree: Tree) -> dict[str, list[int]]:
    return {kind: [row.id for row in of_leaves(tree, kind)] for kind in tree.leaves}


def locked(camera: Camera) -> Learning:
    """Whoever changes a camera's trees or classes holds this row."""
    return Learning.objects.select_for_update().get_or_create(camera=camera)[0]


@transaction.atomic
def choose(row: TrackClass, name: str, clutter: bool, always_alarm: bool) -> None:
    name = checks.name(name, "class")
    if clutter and always_alarm:
        raise InputError("A class cannot be both clutter and always worth an alarm.")
    learning = locked(row.camera)
    row.renamed |= name != row.name
    row.name, row.clutter, row.always_alarm = name, clutter, always_alarm
    row.save(update_fields=["name", "renamed", "clutter", "always_alarm"])
    if row.renamed or clutter or always_alarm:
        _note_choice(learning, row)
    events.publish("learning", row.camera_id)


def _note_choice(learning: Learning, row: TrackClass) -> None:
    trees = sorted(row.camera.trees.defer("data"), key=lambda tree: tree.id != learning.tree_id)
    version = next((tree.version for tree in trees if row.id in tree.leaves[row.kind]), None)
    TrackClass.objects.filter(id=row.id, chosen_in=None).update(chosen_in=version)


@transaction.atomic
def merge(row: TrackClass, into: TrackClass) -> None:
    """The class that is merged into keeps its name and its treatment."""
    learning = locked(row.camera)
    if row.camera.classes.filter(id__in=[row.id, into.id], kind=row.kind, merged_into=None).count() < 2:
        raise InputError(f"Choose another {row.kind} of the same camera to merge into.")
    for each in (row, into):
        _note_choice(learning, each)
    TrackClass.objects.filter(Q(id=row.id) | Q(merged_into=row)).update(merged_into=into)
    row.camera.tracks.filter(**{row.kind: row}).update(**{row.kind: into})
    index.touch(row.camera.tracks.filter(**{row.kind: into}))
    archive.relabel(row.camera_id, row.kind, row.id, into.id)
    row.camera.normal_examples.filter(activity=row).update(activity=into)
    events.publish("learning", into.camera_id)


def separate(row: TrackClass, tree: Tree, names: Sequence[str], priors: Sequence[float]) -> None:
    """Merged classes come back as they were. Otherwise each leaf but the largest becomes a new class."""
    ids = tree.leaves[row.kind]
    if row.parts.update(merged_into=None) or row.id not in ids:
        return
    own = sorted((leaf for leaf, each in enumerate(ids) if each == row.id), key=priors.__getitem__)
    for leaf in own[:-1]:
        ids[leaf] = _create(row.camera, row.kind, names[leaf], of_leaves(tree, row.kind)).id
    tree.save(update_fields=["leaves"])
    TrackClass.objects.filter(id__in=[ids[leaf] for leaf in own]).update(chosen_in=tree.version)


def inherit(camera: Camera, kind: str, names: Sequence[str], leaves: Array, before: Array) -> list[int]:
    """The class for each leaf of a new tree, from some tracks' leaves (or -1) and classes so far (or 0).

    A leaf takes the class that most of its tracks had. If a class has split, a user's choice goes to every
    part, and otherwise the largest part keeps the class and the others start new ones.
    """
    rows, sizes = camera.classes.filter(kind=kind).in_bulk(), Counter(leaves.tolist())
    heirs: dict[int, TrackClass] = {}
    for (leaf, class_id), count in Counter(zip(leaves.tolist(), before.tolist(), strict=True)).most_common():
        row = rows.get(class_id)
        if row and leaf >= 0 and 2 * count > sizes[leaf] and (row.chosen_in or row not in heirs.values()):
            heirs[leaf] = row
    for leaf, name in enumerate(names):
        if leaf not in heirs:
            heirs[leaf] = _create(camera, kind, name, beside=heirs.values())
    return [heirs[leaf].id for leaf in range(len(names))]


def name_automatically(ids: Sequence[int], names: Sequence[str], priors: Sequence[float]) -> None:
    """Those that no user has named. A class with several leaves takes the name of the largest."""
    for _, class_id, name in sorted(zip(priors, ids, names, strict=True)):
        TrackClass.objects.filter(id=class_id, renamed=False).update(name=name)


def _create(camera: Camera, kind: str, name: str, beside: Iterable[TrackClass]) -> TrackClass:
    used = Counter(row.color for row in beside)
    return camera.classes.create(kind=kind, name=name, color=min(COLORS, key=used.__getitem__))
