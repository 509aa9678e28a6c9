import asyncio
import io
import json
import re
from concurrent.futures import ThreadPoolExecutor
from zipfile import ZipFile

import cv2
import numpy as np
import pytest
from django.urls import get_resolver

from analytics.alarms import reviews
from analytics.analysis import results
from analytics.media import privacy
from analytics.models.alarms import Action, Alarm
from analytics.models.notifications import Delivery, Event
from analytics.models.previews import Preview
from analytics.notifications import notices
from analytics.tracks.sources import Source
from analytics.video import redaction
from analytics.vision.records import AlarmRecord, Kind
from analytics.web.consumers import Dashboard
from tests.support.alarms import JSON, add_rule
from tests.support.rows import run_jobs
from tests.support.stored_video import LEFT_THIRD, PICTURE, VIEW, body, decoded, stored_file, stored_track
from tests.web.test_access import routes

ZONE = {"kind": "privacy", "name": "Window", "polygon": LEFT_THIRD}
PICTURE_NAMES = ("before", "after", "marked", "scene", "thumbnail", "who")
LAYERS = {"picture": PICTURE, "mask": cv2.imencode(".png", VIEW[..., 0])[1].tobytes()}
_HEADER = json.dumps({"pictures": [(name, len(data)) for name, data in LAYERS.items()]}).encode()
PACKET = b"".join([len(_HEADER).to_bytes(4, "big"), _HEADER, *LAYERS.values()])


def unpacked(packet):
    data = io.BytesIO(packet)
    header = json.loads(data.read(int.from_bytes(data.read(4), "big")))
    return [data.read(size) for _, size in header["pictures"]]


def is_hidden(data):
    """The left third of every frame is black, and the right is not. Lines and text may be drawn over it."""
    shares = [
        (np.mean(it[:, : it.shape[1] * 3 // 10] < 40), np.mean(it[:, it.shape[1] // 2 :] < 40))
        for it in decoded(data)
    ]
    return all(left > 0.8 and right < 0.2 for left, right in shares)


def add_zone(client, camera, **fields):
    return client.post(f"/api/cameras/{camera.id}/zones", ZONE | fields, JSON)


@pytest.fixture
def ids(camera, admin):
    """Rows from before there was a privacy zone, with confirmed evidence."""
    camera.picture, camera.width, camera.height = PICTURE, 320, 180
    camera.save()
    file = stored_file(camera, 6)
    track = stored_track(
        camera, file, 1, 2, (0.2, 0.8), thumbnail=redaction.with_region(PICTURE, (0, 0, 1, 1))
    )
    fields = {"box": (0.05, 0.05, 0.9, 0.9), "before": PICTURE, "after": PICTURE, "candidates": (1,)}
    results.store(
        Source.of(file), [AlarmRecord(Kind.ABANDONED, 1, 1, 3, "<b>A bag</b>", track_id=1, **fields)]
    )
    reviews.review(Alarm.objects.all(), admin.user, Action.CONFIRM, "")
    preview = Preview.objects.create(camera=camera, user=admin.user, tuning={}, outcomes={})
    preview.path.parent.mkdir(exist_ok=True)
    with ZipFile(preview.path, "w") as archive:
        archive.writestr("saved/0", PACKET)
    run_jobs()
    rows = {
        "camera": camera,
        "footage": file,
        "track": track,
        "alarm": Alarm.objects.get(),
        "preview": preview,
    }
    return {f"{name}_id": row.id for name, row in rows.items()} | {"number": 0, "side": "saved"}


def shown(client, ids):
    """Every picture and video that any route gives, by address."""
    client.post(f"/api/footage/{ids['footage_id']}/digest")
    Preview.objects.update(outcomes={"saved": {"times": [0]}})
    found = {}
    for route in set(routes(get_resolver().url_patterns)):
        names = set(re.findall(r"<(\w+)>", route))
        if not names or names - {"name", *ids} or route.endswith("<preview_id>"):
            continue
        for name in PICTURE_NAMES if route.endswith("<name>.jpg") else [""]:
            url = "/" + route.replace("<", "{").replace(">", "}").format(name=name, **ids)
            if route.endswith(".mp4"):
                client.get(url)
                run_jobs()
            found |= media_in(url, client.get(url))
    return found


def media_in(url, reply):
    kind = reply.get("Content-Type", "") if reply.status_code == 200 else ""
    if kind == "application/zip":
        with ZipFile(io.BytesIO(body(reply))) as bundle:
            return {f"{url} {it}": bundle.read(it) for it in bundle.namelist() if it.endswith(("jpg", "mp4"))}
    if kind == "application/octet-stream" and "previews" in url:
        return {f"{url} {n}": data for n, data in enumerate(unpacked(body(reply)))}
    return {url: body(reply)} if kind.startswith(("image/", "video/", "application/octet-stream")) else {}


def test_a_zone_is_black_in_all_that_any_route_gives_and_nothing_stored_changes(camera, ids, admin, operator):
    before = shown(operator, ids)
    assert len(before) >= 21 and not any(map(is_hidden, before.values()))
    zone = add_zone(operator, camera).json()["id"]
    after = shown(operator, ids)
    assert [url for url, data in after.items() if not is_hidden(data)] == []
    assert set(before) - set(after) == {
        f"/footage/{ids['footage_id']}/{it}" for it in ("original", "video.mp4")
    }
    assert admin.delete(f"/api/zones/{zone}").status_code == 204
    clip, picture = (f"/api/alarms/{ids['alarm_id']}/{name}" for name in ("clip.mp4", "after.jpg"))
    assert (body(operator.get(clip)), body(operator.get(picture))) == (before[clip], PICTURE)


def test_notices_and_live_pictures_are_blacked_out(camera, ids, admin):
    add_zone(admin, camera)
    rule = add_rule(admin, "http://127.0.0.1:9/", with_picture=True)
    for event in (Event.RAISED, Event.TEST):
        alarm_id = ids["alarm_id"] if event == Event.RAISED else None
        assert is_hidden(notices._picture(Delivery(rule_id=rule, alarm_id=alarm_id, event=event)))

    socket, sent = Dashboard(), []
    socket.scope = {"cookies": {name: cookie.value for name, cookie in admin.cookies.items()}}
    socket.wanted, socket.inspected, socket.unacknowledged, socket.watched = set(), set(), set(), {camera.id}
    vars(Dashboard)["check_access"].func(socket)

    async def send(bytes_data):
        sent.extend(unpacked(bytes_data))

    socket.send = send
    # In a thread, since a browser that an earlier test opened keeps a loop running in this one.
    with ThreadPoolExecutor() as pool:
        pool.submit(asyncio.run, socket.picture({"camera": camera.id, "packet": PACKET})).result()
    assert list(map(is_hidden, sent)) == [True, True]


def test_only_an_admin_takes_an_original_or_lifts_a_zone_and_that_is_logged(camera, ids, admin, operator):
    original, bundle = f"/footage/{ids['footage_id']}/original", f"/api/alarms/{ids['alarm_id']}/bundle.zip"
    assert operator.get(original).status_code == 200
    assert "all hours" in add_zone(operator, camera, schedule=[[0, 0, 60]]).json()["detail"]
    zone = f"/api/zones/{add_zone(operator, camera).json()['id']}"
    refused = [operator.get(original), operator.get(f"{bundle}?original=true"), operator.delete(zone)]
    refused += [operator.put(zone, ZONE | {"kind": "ignore"}, JSON), operator.get("/api/disclosures")]
    assert {reply.status_code for reply in refused} == {403}
    assert admin.get("/api/disclosures").json()["count"] == 0

    assert not any(is_hidden(body(admin.get(original))) for _ in range(2))
    assert not any(map(is_hidden, media_in(bundle, admin.get(f"{bundle}?original=true")).values()))
    assert admin.put(zone, ZONE | {"name": "Door"}, JSON).status_code == 200
    assert [it["what"] for it in admin.get("/api/disclosures").json()["items"]] == [
        "Changed the privacy zone “Window”",
        f"Downloaded the original of alarm {ids['alarm_id']}",
        "Downloaded the original of noon.mp4",
    ]
    assert "original of noon.mp4" in admin.get("/system/disclosures").text


def test_a_bundle_opens_with_a_page_that_shows_its_files(ids, viewer):
    with ZipFile(io.BytesIO(body(viewer.get(f"/api/alarms/{ids['alarm_id']}/bundle.zip")))) as bundle:
        first, *others = bundle.namelist()
        page = bundle.read("index.html").decode()
    assert first == "index.html"
    assert set(re.findall(r'(?:src|href)="(.*?)"', page)) == set(others) - {"SHA256SUMS"}
    assert "&lt;b&gt;A bag" in page and "Confirmed by admin" in page and "2 March 2026" in page


@pytest.mark.parametrize(
    ("across", "region", "black"),
    [
        ((0.1, 0.9), (0.23, 0.4, 0.2, 0.4), 0.5),
        ((0.1, 0.9), (0.7, 0.4, 0.2, 0.4), 0),
        ((0.1, 0.9), None, 1),
        ((0.6, 0.9), None, 0),
    ],
)
def test_a_thumbnail_is_black_wherever_it_may_show_the_zone(camera, across, region, black):
    jpeg = redaction.with_region(PICTURE, region) if region else PICTURE
    track = stored_track(camera, None, 0, 5, across, thumbnail=jpeg)
    [picture] = decoded(privacy.thumbnail(track, (tuple(map(tuple, LEFT_THIRD)),)))
    assert np.mean(picture < 40) == pytest.approx(black, abs=0.02)
