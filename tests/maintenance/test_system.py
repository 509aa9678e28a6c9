from datetime import timedelta

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone
from playwright.sync_api import expect
from prometheus_client.parser import text_string_to_metric_families

from analytics.accounts import tokens
from analytics.maintenance.health import PURPOSES
from analytics.models.accounts import Role
from analytics.models.cameras import Camera
from analytics.models.jobs import Job
from analytics.models.maintenance import Worker
from analytics.models.streams import Stream
from analytics.vision.detection.model import MAKERS_URL
from tests.support.alarms import JSON


def scrape(token):
    text = Client().get("/metrics", headers={"Authorization": f"Bearer {token}"}).text
    families = text_string_to_metric_families(text)
    return {(it.name, *sorted(it.labels.values())): it.value for one in families for it in one.samples}


def test_metrics_give_each_cameras_rate_lag_and_drops(db):
    name = 'Gate "A" \\ {1}'
    camera = Camera.objects.create(name=name, frames_analyzed=900, frames_dropped=7)
    Stream.objects.create(camera=camera, last_frame_at=timezone.now(), rate=9.5, lag=0.25)
    Job.objects.create(kind="any", subject=1, queue="batch", due_at=timezone.now() - timedelta(minutes=1))
    token = tokens.create("Prometheus", Role.VIEWER)
    names = ("online", "frames_per_second", "lag_seconds", "frames_dropped_total")

    def readings():
        return [scrape(token)[f"surveil_camera_{it}", str(camera.id), name] for it in names]

    assert readings() == [1, 9.5, 0.25, 7]
    assert scrape(token)["surveil_queue_longest_wait_seconds", "batch"] >= 60
    Stream.objects.update(reported_at=timezone.now() - timedelta(minutes=1))
    assert readings() == [0, 0, 0, 7]


def test_metrics_need_a_token_for_every_camera(outsider):
    assert Client().get("/metrics").status_code == 401
    assert Client().get("/metrics", headers={"Authorization": "Bearer sv_wrong"}).status_code == 401
    assert outsider.get("/metrics").status_code == 403


def test_a_queue_without_a_worker_is_named(admin):
    assert (
        "No worker is running for live cameras (the live queue)."
        in admin.get("/api/system").json()["problems"]
    )


def test_a_worker_that_reports_but_gets_nothing_done_is_a_problem(admin):
    def problems():
        return " ".join(admin.get("/api/system").json()["problems"])

    now, earlier = timezone.now(), timezone.now() - timedelta(minutes=1)
    Worker.objects.create(
        name="w", queues=list(PURPOSES), started_at=now, seen_at=now, cores=1, load=0, memory=0
    )
    Job.objects.create(kind="cut_clip", subject=1, queue="batch", due_at=earlier)
    assert problems() == ""  # it has only just started
    Worker.objects.update(started_at=earlier)
    assert "(the batch queue) is not being started" in problems()
    Job.objects.create(kind="learn_tree", subject=1, queue="batch", leased_until=now + timedelta(minutes=1))
    assert problems() == ""
    Job.objects.filter(kind="cut_clip").update(attempts=3)
    assert "keeps failing: cut clip" in problems()


def test_an_admin_is_told_how_to_get_the_detector_and_a_bad_model_changes_nothing(admin, monkeypatch):
    monkeypatch.delenv("SURVEIL_DETECTOR")
    assert admin.get("/api/system").json()["detector"]["state"] == "missing"
    page = admin.post(
        "/system/detector", {"model": SimpleUploadedFile("a.onnx", b"no model")}, follow=True
    ).text
    assert "notice bad" in page and f'href="{MAKERS_URL}"' in page and "Try the download again" in page


def test_the_detectors_state_is_not_documented_as_an_alarms(admin):
    assert admin.get("/api/system").json()["detector"]["state"] == "off"
    assert "dismissed" in admin.get("/api/openapi.json").json()["components"]["schemas"]["State"]["enum"]


def test_a_full_disk_is_shown_to_everyone(admin, viewer, settings):
    assert "The disk is full" not in viewer.get("/").text
    settings.MIN_FREE_BYTES = 10**18
    assert "The disk is full" in viewer.get("/").text
    assert admin.get("/api/system").json()["disk"]["full"]


def test_the_time_zone_can_be_changed(admin):
    assert admin.patch("/api/site", {"time_zone": "Mars/Olympus"}, JSON).status_code == 400
    admin.post("/system/", {"form": "site", "time_zone": "Asia/Tokyo", "speed_unit": "km/h"})
    assert 'data-time-zone="Asia/Tokyo"' in admin.get("/system/").text
    assert admin.get("/api/retention").json()["tracks_days"] == 90


def test_an_admin_adds_a_rule_tests_it_and_snoozes_it(page, hook):
    page.goto("/notifications/new")
    page.get_by_label("Name", exact=True).fill("<i>Guards</i>")
    page.get_by_label("Webhook").check()
    page.get_by_label("Address").fill(hook.url)
    page.get_by_role("button", name="Save").click()
    rule = page.get_by_role("region", name="<i>Guards</i>")
    hook.status = 404
    rule.get_by_role("button", name="Send a test").click()
    expect(rule).to_contain_text("The receiver answered 404 Not Found.")
    hook.status = 200
    page.get_by_role("button", name="Send now").click()
    expect(page.get_by_role("region", name="History")).to_contain_text("Sent")
    rule.get_by_text("Snooze").click()
    rule.get_by_role("button", name="2 hours").click()
    expect(rule).to_contain_text("Snoozed until")
    rule.get_by_role("link", name="Change").click()
    page.get_by_role("button", name="Show the signing secret").click()
    expect(page.locator(".secret")).to_contain_text("whsec_")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Remove rule").click()
    expect(page.get_by_text("Nobody is told of alarms yet")).to_be_visible()
    page.goto("/system/")
    expect(page.get_by_role("region", name="Workers")).to_contain_text("control, batch, live")
