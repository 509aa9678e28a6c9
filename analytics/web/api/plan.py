from datetime import datetime
from typing import Any

from django.http import Http404, HttpRequest
from ninja import Field, Query, Router, Schema, Status
from ninja.pagination import paginate

from analytics.accounts import access
from analytics.core.checks import Id
from analytics.models.accounts import Role
from analytics.models.cameras import Camera
from analytics.models.tracks import Track
from analytics.plan import extent, hours, journeys, overview, suggestions
from analytics.plan.journeys import Journey
from analytics.search.filters import When

router = Router(tags=["Plan and journeys"])


class OfPlan(When):
    demo: bool | None = Field(
        None, description="The demo's plan. By default, only while no other has a camera."
    )

    def cameras(self, request: HttpRequest) -> tuple[list[Camera], bool]:
        """Those of the caller that are on the plan, and whether it is the demo's."""
        placed = extent.on_plan(access.cameras(access.require(request)))
        is_demo = bool(placed) and all(it.is_demo for it in placed) if self.demo is None else self.demo
        return [camera for camera in placed if camera.is_demo == is_demo], is_demo


class JourneyOut(Schema):
    track_ids: list[int] = Field(description="In the order of their starts; only those of your cameras")
    camera_ids: list[int]
    started_at: datetime
    duration_s: float = Field(alias="duration")


class SuggestionOut(Schema):
    track_id: int = Field(alias="track.id")
    camera_id: int = Field(alias="track.camera_id")
    from_track_id: int = Field(description="The part of the journey that it would join")
    gap_s: float = Field(alias="gap")
    similarity: float | None
    chance: float


class SuggestionsOut(Schema):
    next: list[SuggestionOut] = Field(description="The likeliest first")
    previous: list[SuggestionOut]


class VerdictIn(Schema):
    track_ids: list[Id] = Field(min_length=1, max_length=1000)
    same: bool | None = Field(description="Whether they are the same object. Null takes a verdict back.")


def visible_cameras(request: HttpRequest) -> list[Camera]:
    return list(access.cameras(access.require(request)).select_related("calibration"))


@router.get("/journeys", response=list[JourneyOut])
@paginate
def list_journeys(request: HttpRequest, when: Query[When]) -> list[Journey]:
    """Tracks that are joined across cameras, the latest first."""
    cameras = visible_cameras(request)
    return journeys.find(cameras, when.range([camera.id for camera in cameras]))


@router.get("/tracks/{int:track_id}/journey", response=JourneyOut)
def get_journey(request: HttpRequest, track_id: int) -> Journey:
    """It may hold this track alone."""
    return journeys.of_track(access.row(request, Track.objects.all(), id=track_id), visible_cameras(request))


@router.get("/tracks/{int:track_id}/suggestions", response=SuggestionsOut)
def list_suggestions(request: HttpRequest, track_id: int) -> dict[str, Any]:
    """Where its journey may have gone next, and where it may have come from."""
    journey, cameras = get_journey(request, track_id), visible_cameras(request)
    return {side: suggestions.suggest(journey, cameras, side) for side in suggestions.SIDES}


@router.post("/tracks/{int:track_id}/verdicts", response={204: None}, url_name="track-verdicts")
def judge_tracks(request: HttpRequest, track_id: int, body: VerdictIn) -> Status[None]:
    """Confirms or rejects that this track and each of those are one object."""
    tracks = access.visible(request, Track.objects.only("started_at"), Role.OPERATOR)
    found = tracks.in_bulk([track_id, *body.track_ids])
    if set(found) != {track_id, *body.track_ids}:
        raise Http404
    journeys.judge(found[track_id], [found[n] for n in body.track_ids], body.same, str(request.user))
    return Status(204, None)


@router.get("/plan", response=dict[str, Any])
def get_plan(request: HttpRequest, asked: Query[OfPlan]) -> dict[str, Any]:
    """Its `bounds` (west, south, width, height), `cameras`, and the period's `heat` and `arrows`."""
    cameras, is_demo = asked.cameras(request)
    plan, period = extent.describe(cameras, is_demo), asked.range([camera.id for camera in cameras])
    maps = overview.maps(cameras, period, plan["bounds"])
    return plan | {
        "objects": maps.tracks,
        "heat": maps.presence.astype(int).tolist(),
        "arrows": maps.arrows(),
        "extent": hours.extent(cameras, period),
    }


@router.get("/plan/alarms", response=list[dict[str, Any]])
@paginate
def list_placed_alarms(request: HttpRequest, asked: Query[OfPlan]) -> list[dict[str, Any]]:
    """The latest 200 that were not dismissed, each with its `ground`."""
    cameras, _ = asked.cameras(request)
    return overview.alarms(cameras, asked.range([camera.id for camera in cameras]))


@router.get("/plan/paths", response=list[dict[str, Any]], url_name="plan-paths")
@paginate
def list_paths(request: HttpRequest, asked: Query[OfPlan]) -> list[dict[str, Any]]:
    """Each track's `journey`, and its `path` as Unix time, east and north. For an hour at most."""
    cameras, _ = asked.cameras(request)
    return overview.paths(cameras, asked.range([camera.id for camera in cameras]))
