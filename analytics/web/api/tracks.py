from datetime import datetime

from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from ninja import Field, Router, Schema
from ninja.pagination import paginate

from analytics.accounts import access
from analytics.maintenance import usage
from analytics.media import privacy, track_clips
from analytics.models.accounts import Role
from analytics.models.tracks import Track
from analytics.tracks import measures, writer
from analytics.vision.records import Colour, Label
from analytics.web import responses

router = Router(tags=["Tracks"])


class TrackOut(Schema):
    id: int
    camera_id: int
    footage_id: int | None
    started_at: datetime | None
    start_s: float = Field(description="Seconds into its footage")
    duration_s: float = Field(alias="duration")
    activity_id: int | None
    shape_id: int | None
    unusual: float | None = Field(description="0 is typical, and higher is odder")
    reason: str
    label: Label
    colours: list[Colour] = Field(description="A person's upper and lower, or else the main ones")
    speed_kmh: float | None = Field(description="The median while it moves; null with no calibration")

    @staticmethod
    def resolve_speed_kmh(track: Track) -> float | None:
        return measures.speed_kmh(track)

    @staticmethod
    def resolve_colours(track: Track) -> list[str]:
        return track.colours.split()


class TrackPointsOut(TrackOut):
    points: list[list[float]] = Field(description="t, x, y, w, h, dx, dy, area; x and y are the box's centre")
    segments: list[list[int]] = Field(description="Start and stop indices of the stretches seen alone")

    @staticmethod
    def resolve_points(track: Track) -> list[list[float]]:
        return [[round(value, 5) for value in point] for point in track.points.tolist()]


class TrackChange(Schema):
    label: Label


@router.get("/tracks", response=list[TrackOut])
@paginate
def list_tracks(request: HttpRequest, camera: int, footage: int | None = None) -> QuerySet[Track]:
    tracks = access.camera(request, camera).tracks.defer("packed_points", "packed_silhouettes", "thumbnail")
    return (tracks.filter(footage_id=footage) if footage else tracks).order_by("id")


@router.get("/tracks/{int:track_id}", response=TrackPointsOut)
def get_track(request: HttpRequest, track_id: int) -> Track:
    return access.row(request, Track.objects.all(), id=track_id)


@router.patch("/tracks/{int:track_id}", response=TrackOut)
def correct_track(request: HttpRequest, track_id: int, body: TrackChange) -> Track:
    track = access.row(request, Track.objects.all(), Role.OPERATOR, id=track_id)
    writer.relabel(track, body.label)
    return track


@router.get("/tracks/{int:track_id}/thumbnail.jpg", url_name="track-thumbnail")
def get_thumbnail(request: HttpRequest, track_id: int) -> HttpResponse:
    track = access.row(request, Track.objects.only("thumbnail", "camera_id"), id=track_id)
    return responses.jpeg(privacy.thumbnail(track, privacy.hidden(track.camera_id)), fresh_for=60)


@router.get("/tracks/{int:track_id}/clip.mp4", url_name="track-clip")
def get_track_clip(request: HttpRequest, track_id: int) -> HttpResponse:
    """Its first ten minutes at most. Answers 202 while that is being cut, and 404 if there is no video."""
    track = get_track(request, track_id)
    if track_clips.ask(track):
        return JsonResponse({"detail": "The clip is being cut."}, status=202, headers={"Retry-After": "2"})
    if not usage.size(path := track_clips.path(track)):
        raise Http404
    return responses.send(path, "video/mp4")
