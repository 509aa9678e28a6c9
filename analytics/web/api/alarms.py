from datetime import datetime
from typing import Any, Literal

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from ninja import Field, Query, Router, Schema
from ninja.pagination import paginate

from analytics.accounts import access
from analytics.alarms import desk, evidence, reviews
from analytics.core.checks import Id
from analytics.core.errors import Conflict, InputError
from analytics.media import cuts, downloads, privacy, stills
from analytics.models.accounts import Role
from analytics.models.alarms import Action, Alarm, Clip, State
from analytics.vision.records import Kind
from analytics.web import responses

router = Router(tags=["Alarms"])


class ReviewOut(Schema):
    id: int
    by: str
    action: Action
    note: str
    at: datetime


class AlarmOut(Schema):
    id: int
    camera_id: int
    footage_id: int | None = Field(description="Null for an alarm from a live stream")
    kind: Kind
    urgent: bool
    reason: str
    state: State
    possible: bool = Field(description="A doubtful change, of which nobody was notified")
    accepted: bool = Field(description="An operator has said that its object belongs there")
    since_at: datetime | None = Field(description="Times are null while the footage has no known start")
    raised_at: datetime | None
    cleared_at: datetime | None
    interrupted: str = Field(description="If it ended without clearing, why it could no longer be followed")
    since_s: float | None = Field(description="Seconds into the footage; null for a live alarm")
    raised_s: float | None
    cleared_s: float | None
    box: list[float] | None = Field(description="Left, top, width and height, from 0 to 1")
    outline: list[list[float]]
    zone_id: int | None = Field(alias="zone_number")
    track_id: int | None = Field(description="Who did it, if that is known and their track has ended")
    candidate_ids: list[int] = Field(description="Otherwise the tracks that may have, likeliest first")
    label: str = Field(alias="object_label", description="Of that track")
    colours: list[str]
    clip: Clip
    reviews: list[ReviewOut]

    @staticmethod
    def resolve_since_s(alarm: Alarm) -> float | None:
        return None if alarm.live else alarm.since_s

    @staticmethod
    def resolve_raised_s(alarm: Alarm) -> float | None:
        return None if alarm.live else alarm.raised_s

    @staticmethod
    def resolve_cleared_s(alarm: Alarm) -> float | None:
        return None if alarm.live else alarm.cleared_s

    @staticmethod
    def resolve_track_id(alarm: Alarm) -> int | None:
        return alarm.track.id if alarm.track else None

    @staticmethod
    def resolve_candidate_ids(alarm: Alarm) -> list[int]:
        return [track.id for track in alarm.candidate_tracks]

    @staticmethod
    def resolve_colours(alarm: Alarm) -> list[str]:
        return alarm.colours.split()


class ReviewIn(Schema):
    action: Action = Field(description="`accept` is “this belongs here”; `note` changes no state")
    note: str = ""
    seen: Id | None = Field(None, description="The id of the latest review seen, or 0. Later verdicts stand.")


class ReviewsIn(ReviewIn):
    ids: list[Id] | None = Field(None, max_length=1000)
    matching: desk.Filter | None = Field(None, description="Instead of `ids`: every alarm that this finds")


class Reviewed(Schema):
    reviewed: int
    ids: list[int] | None = Field(None, description="With `seen`: the alarms that were reviewed")
    conflicts: int | None = Field(None, description="With `seen`: how many were spared for a later verdict")


class VerdictsOut(Schema):
    camera_id: int
    kind: Kind
    confirmed: int
    dismissed: int


@router.get("/alarms", response=list[AlarmOut])
@paginate
def list_alarms(request: HttpRequest, filters: Query[desk.Filter]) -> QuerySet[Alarm]:
    """Urgent alarms that await a verdict come first, then the rest; the latest first."""
    return desk.in_order(filters.find(request)).prefetch_related("reviews")


@router.get("/alarms.csv")
def export_alarms(request: HttpRequest, filters: Query[desk.Filter]) -> HttpResponseBase:
    return downloads.table("alarms", desk.COLUMNS, desk.table(filters.find(request)))


@router.get("/alarms/verdicts", response=list[VerdictsOut])
@paginate
def count_verdicts(request: HttpRequest, filters: Query[desk.Filter]) -> QuerySet[Alarm, dict[str, Any]]:
    """Confirmed against dismissed, for each camera and kind."""
    return desk.verdicts(filters.find(request), "camera_id", "kind")


@router.post("/alarms/reviews", response=Reviewed, exclude_none=True)
def review_alarms(request: HttpRequest, body: ReviewsIn) -> dict[str, Any]:
    user = access.require(request, Role.OPERATOR)
    if (body.ids is None) == (body.matching is None):
        raise InputError("Give either `ids` or `matching`.")
    by_id = access.visible(request, Alarm.with_possible.filter(id__in=body.ids or []))
    chosen = body.matching.find(request) if body.matching else by_id
    outcome = reviews.review(chosen, user, body.action, body.note, body.seen)
    details = {} if body.seen is None else {"ids": outcome.reviewed, "conflicts": len(outcome.conflicts)}
    return {"reviewed": len(outcome.reviewed), **details}


@router.get("/alarms/{int:alarm_id}", response=AlarmOut)
def get_alarm(request: HttpRequest, alarm_id: int) -> Alarm:
    return access.row(request, Alarm.with_possible.all(), id=alarm_id)


@router.post("/alarms/{int:alarm_id}/reviews", response=AlarmOut)
def review_alarm(request: HttpRequest, alarm_id: int, body: ReviewIn) -> Alarm:
    user = access.require(request, Role.OPERATOR)
    outcome = reviews.review([get_alarm(request, alarm_id)], user, body.action, body.note, body.seen)
    for newer in outcome.conflicts:
        raise Conflict(f"{newer} in the meantime. Do it again to overrule that.")
    if body.action == Action.UNDO and not outcome.reviewed:
        raise Conflict("The last step on this alarm is not yours to undo.")
    return get_alarm(request, alarm_id)


@router.get("/alarms/{int:alarm_id}/{name}.jpg")
def alarm_picture(
    request: HttpRequest,
    alarm_id: int,
    name: Literal["before", "after", "marked", "scene", "thumbnail", "who"],
) -> HttpResponse:
    """`marked` is the scene with the outline and path drawn on it; `who` is the track's picture."""
    alarm = get_alarm(request, alarm_id)
    draw = {
        "marked": stills.marked,
        "thumbnail": stills.thumbnail,
        "who": stills.who,
        "scene": stills.scene,
    }.get(name)
    hidden = privacy.hidden(alarm.camera_id)
    return responses.jpeg(draw(alarm, hidden) if draw else stills.picture(alarm, name, hidden), fresh_for=60)


@router.get("/alarms/{int:alarm_id}/candidates/{int:number}.jpg")
def candidate_picture(request: HttpRequest, alarm_id: int, number: int) -> HttpResponse:
    """They are numbered from 0."""
    alarm = get_alarm(request, alarm_id)
    chosen = alarm.candidate_tracks[number : number + 1]
    return responses.jpeg(privacy.thumbnail(chosen[0], privacy.hidden(alarm.camera_id)) if chosen else b"")


@router.get("/alarms/{int:alarm_id}/clip.mp4")
def alarm_clip(request: HttpRequest, alarm_id: int) -> HttpResponse:
    """Answers 202 while the clip is being cut, and 404 if there is none."""
    alarm = get_alarm(request, alarm_id)
    if alarm.clip != Clip.PENDING:
        return responses.send(cuts.alarm_clip(alarm, privacy.hidden(alarm.camera_id)), "video/mp4")
    evidence.ask(alarm)
    return JsonResponse({"detail": "The clip is being cut."}, status=202, headers={"Retry-After": "2"})
