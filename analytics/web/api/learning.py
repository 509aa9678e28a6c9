from datetime import datetime
from typing import Any, Literal

from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema, Status
from ninja.pagination import paginate

from analytics.accounts import access
from analytics.activities import classes, examples, trees
from analytics.models.accounts import Role
from analytics.models.alarms import Alarm
from analytics.models.cameras import Camera
from analytics.models.tracks import Track
from analytics.models.trees import NormalExample, TrackClass, Tree

router = Router(tags=["Learning"])


class LearningOut(Schema):
    tree_id: int | None = Field(description="The tree in use; null while still learning")
    tracks: int = Field(description="Of the camera's present view")
    tracks_needed: int
    busy: bool = Field(description="A tree is being learned, or tracks are being reclassified")
    stale: bool = Field(description="The camera was turned")
    held: bool = Field(description="The schedule leaves this tree alone")
    alarms_a_day: float
    error: str


class Budget(Schema):
    alarms_a_day: float


class Period(Schema):
    since: datetime | None = None
    until: datetime | None = None


class TreeOut(Period):
    id: int
    version: int
    created_at: datetime
    track_count: int
    leaves: dict[str, list[int]] = Field(description="For activities and shapes, each leaf's class")

    @staticmethod
    def resolve_leaves(tree: Tree) -> dict[str, list[int]]:
        return classes.leaf_ids(tree)


class TrackClassOut(Schema, title="TrackClassOut"):
    id: int
    kind: str
    name: str
    color: str
    clutter: bool
    always_alarm: bool


TrackClassOut.__name__ = "ClassOut"  # names only its page, which was released as PagedClassOut


class Choices(Schema):
    name: str | None = None
    clutter: bool | None = None
    always_alarm: bool | None = None


class Merge(Schema):
    into: int


def _status(camera: Camera) -> LearningOut:
    learning = trees.state(camera)
    return LearningOut(
        tree_id=learning.tree_id,
        tracks=trees.in_view(learning).count(),
        tracks_needed=trees.ENOUGH_TRACKS,
        busy=trees.learn.pending(camera.id) or learning.unclassified_below is not None,
        stale=learning.stale,
        held=learning.held,
        alarms_a_day=learning.alarms_a_day,
        error=learning.error,
    )


def _class(request: HttpRequest, class_id: int) -> TrackClass:
    return access.row(request, TrackClass.objects.filter(merged_into=None), Role.OPERATOR, id=class_id)


@router.get("/cameras/{int:camera_id}/learning", response=LearningOut)
def get_learning(request: HttpRequest, camera_id: int) -> LearningOut:
    return _status(access.camera(request, camera_id))


@router.patch("/cameras/{int:camera_id}/learning", response=LearningOut)
def set_budget(request: HttpRequest, camera_id: int, budget: Budget) -> LearningOut:
    camera = access.camera(request, camera_id, Role.OPERATOR)
    trees.set_budget(camera, budget.alarms_a_day)
    return _status(camera)


@router.get("/cameras/{int:camera_id}/trees", response=list[TreeOut])
@paginate
def list_trees(request: HttpRequest, camera_id: int) -> QuerySet[Tree]:
    return access.camera(request, camera_id).trees.defer("data")


@router.post("/cameras/{int:camera_id}/trees", response={202: LearningOut})
def learn_now(request: HttpRequest, camera_id: int, period: Period) -> Status[LearningOut]:
    camera = access.camera(request, camera_id, Role.OPERATOR)
    trees.request(camera, period.since, period.until)
    return Status(202, _status(camera))


@router.post("/trees/{int:tree_id}/restore", response=LearningOut)
def restore_tree(request: HttpRequest, tree_id: int) -> LearningOut:
    tree = access.row(request, Tree.objects.defer("data"), Role.OPERATOR, id=tree_id)
    trees.restore(tree)
    return _status(tree.camera)


@router.get("/cameras/{int:camera_id}/classes", response=list[TrackClassOut])
@paginate
def list_classes(
    request: HttpRequest, camera_id: int, kind: Literal["activity", "shape"] = "activity"
) -> QuerySet[TrackClass]:
    return classes.current([access.camera(request, camera_id).id], kind)


@router.patch("/classes/{int:class_id}", response=TrackClassOut)
def change_class(request: HttpRequest, class_id: int, choices: Choices) -> TrackClass:
    row = _class(request, class_id)
    before: dict[str, Any] = {"name": row.name, "clutter": row.clutter, "always_alarm": row.always_alarm}
    classes.choose(row, **before | choices.model_dump(exclude_none=True))
    return row


@router.post("/classes/{int:class_id}/merge", response=TrackClassOut)
def merge_class(request: HttpRequest, class_id: int, merge: Merge) -> TrackClass:
    row = _class(request, class_id)
    into = get_object_or_404(row.camera.classes, id=merge.into)
    classes.merge(row, into)
    return into


@router.post("/classes/{int:class_id}/separate", response=TrackClassOut)
def separate_class(request: HttpRequest, class_id: int) -> TrackClass:
    row = _class(request, class_id)
    trees.separate(row)
    return row


@router.post("/alarms/{int:alarm_id}/normal", response={204: None})
def call_normal(request: HttpRequest, alarm_id: int) -> Status[None]:
    alarm = access.row(request, Alarm.objects.all(), Role.OPERATOR, id=alarm_id)
    examples.add_alarm(alarm, access.require(request))
    return Status(204, None)


@router.delete("/alarms/{int:alarm_id}/normal", response={204: None})
def alarm_again(request: HttpRequest, alarm_id: int) -> Status[None]:
    examples.delete(access.row(request, NormalExample.objects.all(), Role.OPERATOR, alarm_id=alarm_id))
    return Status(204, None)


@router.post("/tracks/{int:track_id}/normal", response={204: None})
def call_track_normal(request: HttpRequest, track_id: int) -> Status[None]:
    examples.add_track(
        access.row(request, Track.objects.all(), Role.OPERATOR, id=track_id), access.require(request)
    )
    return Status(204, None)


@router.delete("/tracks/{int:track_id}/normal", response={204: None})
def forget_track_normal(request: HttpRequest, track_id: int) -> Status[None]:
    examples.delete(access.row(request, NormalExample.objects.all(), Role.OPERATOR, track_id=track_id))
    return Status(204, None)
