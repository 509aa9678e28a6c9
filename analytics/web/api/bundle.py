from django.http import HttpRequest, HttpResponse, JsonResponse
from ninja import Router

from analytics.accounts import access
from analytics.alarms import evidence
from analytics.media import privacy
from analytics.media.downloads import Download
from analytics.models.alarms import Alarm, Clip
from analytics.search import bundle

router = Router(tags=["Alarms"])


@router.get("/alarms/{int:alarm_id}/bundle.zip", url_name="alarm-bundle")
def alarm_bundle(request: HttpRequest, alarm_id: int, original: bool = False) -> Download | HttpResponse:
    """A page, the clip, pictures, history and checksums. Answers 202 while the clip is being cut.

    With `original`, privacy zones are left visible. That takes an admin, and is logged.
    """
    alarm = access.row(request, Alarm.with_possible.all(), id=alarm_id)
    if alarm.clip == Clip.PENDING:
        evidence.ask(alarm)
        waiting = {"Retry-After": "2", "Refresh": "2"}
        return JsonResponse(
            {"detail": "The clip is being cut; the bundle follows."}, status=202, headers=waiting
        )
    if original:
        privacy.disclose(
            access.require(request), alarm.camera, f"Downloaded the original of alarm {alarm.id}"
        )
    data = bundle.zipped(alarm, str(request.user), () if original else privacy.hidden(alarm.camera_id))
    return Download([data], "application/zip", f"alarm {alarm.id} {alarm}", "zip")
