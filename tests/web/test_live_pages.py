import re
from datetime import timedelta

import pytest
from django.core import serializers
from django.utils import timezone

from analytics.accounts import encryption
from analytics.analysis.files.config import Controller
from analytics.analysis.live import streams
from analytics.models.cameras import Camera
from analytics.models.jobs import Job
from analytics.models.streams import Stream
from analytics.models.tracks import Track
from analytics.models.trees import TrackClass
from analytics.simulation import Route
from analytics.video.addresses import Address
from analytics.video.probe import Sample
from tests.support.rows import upload
from tests.support.servers import free_port
from tests.support.tracks import Recorder
from tests.video.cameras import http_camera

JSON = "application/json"
URL = "rtsp://admin:hunter2@127.0.0.1:1/live?token=hunter3"


def test_only_admins_set_or_test_addresses(camera, operator):
    body = {"name": "Yard", "url": URL}
    for reply in (
        operator.post("/api/cameras", body, JSON),
        operator.put(f"/api/cameras/{camera.id}/stream", body, JSON),
        operator.patch(f"/api/cameras/{camera.id}", {"paused": True}, JSON),
        operator.post("/api/streams/test", body, JSON),
        operator.post("/streams/new", body),
        operator.post("/streams/test", body),
        operator.post(f"/cameras/{camera.id}/stream", body),
    ):
        assert reply.status_code == 403
    assert Camera.objects.count() == 1 and not Stream.objects.exists()


def test_a_password_is_in_no_row_page_or_reply(admin):
    created = admin.post("/api/cameras", {"name": "Yard", "url": URL}, JSON)
    camera_id = created.json()["id"]
    assert (created.json()["status"], created.json()["stream"]["host"]) == (
        "connecting",
        "rtsp://127.0.0.1:1",
    )
    replies = [
        created,
        admin.post("/streams/test", {"url": f"rtsp://admin:hunter2@127.0.0.1:{free_port()}/"}),
        admin.post("/streams/new", {"url": "ftp://admin:hunter2@127.0.0.1/", "password": "hunter4"}),
        admin.post("/api/cameras", {"url": URL}, JSON),
        *map(admin.get, ["/", "/api/cameras", f"/cameras/{camera_id}/stream"]),
    ]
    rows = serializers.serialize("json", [*Stream.objects.all(), *Job.objects.all()])
    assert "hunter" not in rows + "".join(reply.text for reply in replies)
    assert encryption.decrypt(Stream.objects.get().sealed_url) == URL


def test_a_refused_address_makes_no_camera(admin):
    reply = admin.post("/api/cameras", {"name": "Yard", "url": "file:///tmp/film.mp4"}, JSON)
    assert reply.status_code == 400 and "rtsp://" in reply.json()["detail"]
    assert "must begin" in admin.post("/streams/new", {"url": "/tmp/film.mp4"}).text
    assert not Camera.objects.exists()


def test_a_password_can_be_changed_alone_but_never_follows_to_another_address(camera, admin):
    streams.connect(camera, Address.parse(URL))
    admin.post(f"/cameras/{camera.id}/stream", {"password": "n@w"})
    assert encryption.decrypt(Stream.objects.get().sealed_url) == URL.replace("hunter2", "n%40w")
    admin.post(f"/cameras/{camera.id}/stream", {"url": "rtsp://127.0.0.1:2/"})
    assert encryption.decrypt(Stream.objects.get().sealed_url) == "rtsp://127.0.0.1:2/"


def test_testing_a_connection_warns_when_the_other_cameras_leave_no_room(camera, admin):
    streams.connect(camera, Address.parse(URL))
    with http_camera() as url:
        free = admin.post("/api/streams/test", {"url": f"{url}/mjpeg"}, JSON).json()
        Stream.objects.update(load=1000)
        full = admin.post("/streams/test", {"url": f"{url}/mjpeg"}).text
    assert (free["width"], free["codec"], free["warning"]) == (160, "mjpeg", "")
    assert "cannot carry it" in full and "substream" in full and "data:image/jpeg" in full
    assert "can use only one" in streams.shortfall(Sample(b"", (7680, 4320), "hevc", 30, 2.5), camera)


@pytest.mark.parametrize(
    ("reported", "framed", "status"), [(0, 0, "online"), (0, 15, "connecting"), (15, 15, "stalled")]
)
def test_a_camera_is_online_only_while_frames_arrive(camera, viewer, reported, framed, status):
    streams.connect(camera, Address.parse(URL))
    reported_at, last_frame_at = (timezone.now() - timedelta(seconds=ago) for ago in (reported, framed))
    Stream.objects.update(reported_at=reported_at, last_frame_at=last_frame_at)
    assert viewer.get(f"/api/cameras/{camera.id}").json()["status"] == status


def test_the_wall_counts_todays_tracks_by_class_for_those_who_may_see_them(camera, viewer, outsider):
    walkers, flies = (
        TrackClass.objects.create(camera=camera, name=name, clutter=name == "Flies")
        for name in ("Walkers", "Flies")
    )
    for activity, days_ago in [(walkers, 0), (walkers, 0), (walkers, 1), (flies, 0), (None, 0)]:
        (track,) = Recorder(camera, timezone.now() - timedelta(days=days_ago, seconds=2)).add(
            Route.across(0.5, 0, 1)
        )
        Track.objects.filter(id=track.id).update(activity=activity)
    for path in ("/", "/wall/counts"):
        assert "Today: Walkers <strong>2</strong> · Other <strong>1</strong>" in viewer.get(path).text
        assert "Walkers" not in outsider.get(path).text


def test_a_new_alarm_enters_the_feed_past_any_backlog_and_ended_ones_say_how(camera, viewer):
    def feed():
        return re.findall(
            r'<li data-alarm="(\d+)".*?class="badge[^>]*>([^<]+)', viewer.get("/alarms/feed").text, re.S
        )

    for number in range(20):
        camera.alarms.create(kind="intrusion", key=number)
    cleared = camera.alarms.create(kind="intrusion", key="cleared", lasted=5)
    lost = camera.alarms.create(kind="offline", key="lost", lasted=5, interrupted="The camera was paused.")
    newest = camera.alarms.create(kind="loitering", key="newest")
    assert feed()[:3] == [
        (str(newest.id), "New"),
        (str(lost.id), "No longer watched"),
        (str(cleared.id), "Cleared"),
    ]


def test_an_upload_to_a_live_camera_sends_no_live_pictures(camera, walk):
    Camera.objects.update(watched_until=timezone.now() + timedelta(minutes=1))
    file = upload(camera, walk)
    assert Controller(file).control().interest
    streams.connect(camera, Address.parse(URL))
    assert not Controller(file).control().interest
