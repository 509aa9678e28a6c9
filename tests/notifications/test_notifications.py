import hmac
import io
import json
import logging
import threading
from base64 import b64decode, b64encode
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest
from django.db import transaction
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from analytics.accounts import setup
from analytics.core.errors import InputError
from analytics.jobs import leases
from analytics.models.cameras import Camera
from analytics.models.footage import Footage
from analytics.models.jobs import Job
from analytics.models.notifications import Delivery, Rule
from analytics.models.site import Site
from analytics.notifications import mqtt, webhook
from analytics.notifications.delivery import WAITS, deliver
from analytics.tasks import run_job
from analytics.tracks.sources import Source
from analytics.vision.records import Kind
from tests.support.alarms import JSON, add_rule, live, raised
from tests.support.receivers import Hook
from tests.support.servers import free_port, wait_for


def send(later=False):
    """Run the delivery job, if it has been asked for; `later`, when its next try is due."""
    if later:
        Delivery.objects.update(due_at=timezone.now())
        Job.objects.update(due_at=timezone.now())
    for job in leases.claimable().filter(kind=deliver.kind):
        run_job(job.id)


@pytest.fixture
def log(caplog):
    """What would reach the console. `caplog` also hears the loggers that are cut off from it."""
    caplog.set_level(logging.DEBUG)
    logging.root.addHandler(handler := logging.StreamHandler(io.StringIO()))
    yield handler.stream
    logging.root.removeHandler(handler)


def test_a_webhook_is_signed_and_has_the_picture(admin, camera, hook, settings):
    settings.SITE_URL = "https://cameras.example.org"
    rule = add_rule(admin, hook.url)
    alarm = raised(live(camera))
    send()
    [(headers, body)], [notice] = hook.received, hook.notices
    key = b64decode(admin.get(f"/api/rules/{rule}/secret").json()["secret"].removeprefix("whsec_"))
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    assert headers["webhook-signature"] == "v1," + b64encode(hmac.digest(key, signed, "sha256")).decode()
    assert (notice["type"], notice["title"]) == ("alarm.raised", "Left object at Gate")
    assert notice["alarm"]["url"] == f"https://cameras.example.org{alarm.get_absolute_url()}"
    assert b64decode(notice["picture"]).startswith(b"\xff\xd8")
    assert [row["status"] for row in admin.get("/api/deliveries").json()["items"]] == ["sent"]


def test_a_notice_links_to_the_sites_address_or_else_the_servers_own(admin, camera, hook):
    add_rule(admin, hook.url)
    setup.note_address("::1", 8123)
    for url in ("", "HTTP://nvr:8000/"):
        assert admin.patch("/api/site", {"url": url}, JSON).status_code == 200
        raised(live(camera))
        send()
    links = [notice["alarm"]["url"].partition("/alarms/")[0] for notice in hook.notices]
    assert links == ["http://[::1]:8123", "http://nvr:8000"]
    assert admin.patch("/api/site", {"url": "javascript:alert(1)"}, JSON).status_code == 400


def test_ntfy_that_refuses_pictures_gets_the_text_and_its_topic_stays_secret(admin, camera, hook):
    rule = add_rule(admin, f"ntfy://127.0.0.1:{hook.port}/hunter2?mode=private", "apprise")
    hook.status, hook.max_bytes = 200, 2000
    admin.post(f"/api/rules/{rule}/test")
    send()
    hook.status = 403
    admin.post(f"/api/rules/{rule}/test")
    send()
    history = admin.get("/api/deliveries")
    assert [row["status"] for row in history.json()["items"]] == ["failed", "sent"]
    assert (
        "403 Forbidden" in history.text and "only the text" in history.text and "hunter2" not in history.text
    )


def test_rules_choose_by_camera_and_kind(admin, camera, hook):
    other = Camera.objects.create(name="Yard")
    add_rule(admin, hook.url, cameras=[camera.id], kinds=["intrusion"])
    for where in (camera, other):
        for kind in (Kind.INTRUSION, Kind.PARKED):
            raised(live(where), kind)
    send()
    assert [notice["title"] for notice in hook.notices] == ["Intrusion at Gate"]


def test_a_schedule_is_on_the_sites_clock(admin, camera, hook):
    Site.objects.update_or_create(id=1, defaults={"time_zone": "Asia/Tokyo"})
    add_rule(admin, hook.url, schedule=[[0, 22 * 60, 6 * 60]])
    monday = datetime(2026, 1, 5, tzinfo=UTC)
    for hour in (12, 14, 20, 22):
        raised(live(camera, at=monday + timedelta(hours=hour)))
    send()
    assert [notice["alarm"]["raised_at"][11:13] for notice in hook.notices] == ["14", "20"]


def test_uploads_and_the_demo_notify_only_when_asked(admin, camera, hook):
    add_rule(admin, hook.url)
    asked = add_rule(admin, hook.url, with_uploads=True)
    file = Footage.objects.create(camera=camera, name="old.mp4", size=1, run=live(camera).run)
    raised(Source.of(file))
    demo = Camera.objects.create(name="Demo", is_demo=True)
    raised(Source.of(Footage.objects.create(camera=demo, name="Minute 1", size=1, run=live(demo).run)))
    assert [delivery.rule_id for delivery in Delivery.objects.all()] == [asked, asked]


def test_an_alarm_stored_twice_is_told_once_and_so_is_its_clearing(admin, camera, hook):
    add_rule(admin, hook.url, with_clearing=True)
    add_rule(admin, hook.url, enabled=False)
    source = live(camera)
    for cleared in (None, None, 5, 5):
        raised(source, cleared=cleared)
        send()
    assert [notice["type"] for notice in hook.notices] == ["alarm.raised", "alarm.cleared"]


def test_an_alarm_that_is_rolled_back_tells_nobody(admin, camera, hook):
    add_rule(admin, hook.url)
    with transaction.atomic():
        raised(live(camera))
        transaction.set_rollback(True)
    send()
    assert not hook.received and not Delivery.objects.exists()


def test_a_snoozed_rule_skips_alarms_until_it_wakes(admin, camera, hook):
    rule = add_rule(admin, hook.url, with_clearing=True)
    admin.post(f"/api/rules/{rule}/snooze", {"minutes": 30}, JSON)
    raised(night := live(camera))
    Rule.objects.update(snoozed_until=timezone.now())
    raised(night, cleared=5)
    after = raised(live(camera))
    send()
    assert [notice["alarm"]["id"] for notice in hook.notices] == [after.id]
    assert "The rule was snoozed" in admin.get("/notifications/").text


def test_a_failure_is_tried_again_later_under_the_same_id(admin, camera, hook):
    add_rule(admin, hook.url)
    hook.status = 503
    raised(live(camera))
    send()
    send()
    assert len(hook.received) == 1 and "503 Service Unavailable" in admin.get("/notifications/").text
    assert Job.objects.get(kind=deliver.kind).due_at > timezone.now()
    hook.status = 204
    send(later=True)
    assert len(hook.received) == 2 and len({notice["id"] for notice in hook.notices}) == 1
    assert Delivery.objects.values_list("status", "tries", "error").get() == ("sent", 2, "")


def test_a_notice_is_given_up_in_the_end_and_can_be_sent_by_hand(admin, camera, hook):
    add_rule(admin, hook.url, with_picture=False)
    hook.status = 307
    raised(live(camera))
    for _ in range(len(WAITS) + 3):
        send(later=True)
    delivery = Delivery.objects.get()
    assert delivery.status == "failed" and len(hook.received) == len(WAITS) + 1
    hook.status = 200
    assert admin.post(f"/api/deliveries/{delivery.id}/retry").status_code == 202
    send()
    assert Delivery.objects.get().status == "sent" and hook.notices[-1]["picture"] is None


def test_a_hanging_destination_delays_no_other(admin, camera, hook):
    with Hook() as slow:
        slow.answering.clear()
        add_rule(admin, slow.url)
        add_rule(admin, hook.url)
        for _ in range(3):
            raised(live(camera))
        seen = []

        def release():
            seen.append(wait_for(lambda: len(hook.received) == 3 and len(slow.received), 8))
            slow.answering.set()

        threading.Thread(target=release).start()
        send()
    assert seen == [1] and len(slow.received) == 3


def test_an_email_has_the_picture_and_keeps_names_as_text(admin, mailbox):
    address = f"mailto://127.0.0.1:{mailbox.port}?from=surveil@example.org&to=guard@example.org"
    add_rule(admin, address, "apprise")
    raised(live(Camera.objects.create(name="<b>Tür</b>")))
    send()
    [mail] = mailbox.received
    assert mail["Subject"] == "Left object at <b>Tür</b>"
    assert "bag" in mail.get_body().get_content() and "<b>" not in mail.get_body().get_content()
    [picture] = [part for part in mail.walk() if part.get_filename() == "alarm.jpg"]
    assert picture.get_payload(decode=True).startswith(b"\xff\xd8")


def test_mqtt_carries_the_alarm_and_its_picture_under_ids(admin, mosquitto):
    camera = Camera.objects.create(name="a/+/#")
    add_rule(admin, f"{mosquitto.url}/site/north", "mqtt")
    with mosquitto.listening() as topics:
        raised(live(camera))
        send()
        message = json.loads(wait_for(lambda: topics.get(f"site/north/cameras/{camera.id}/alarm")))
    assert (message["event_type"], message["alarm"]["camera"]) == ("abandoned", "a/+/#")
    assert topics[f"site/north/cameras/{camera.id}/picture"].startswith(b"\xff\xd8")


def test_a_wrong_mqtt_password_is_named(admin, mosquitto):
    rule = add_rule(admin, f"mqtt://surveil:wrong@127.0.0.1:{mosquitto.port}", "mqtt")
    admin.post(f"/api/rules/{rule}/test")
    send()
    assert "refused the connection: Not authorized" in Delivery.objects.get().error


@pytest.mark.parametrize(
    ("channel", "address"),
    [
        ("webhook", "http://me:hunter2@127.0.0.1:{}/hunter2?key=hunter2"),
        ("apprise", "json://me:hunter2@127.0.0.1:{}/hunter2"),
        ("mqtt", "mqtt://me:hunter2@127.0.0.1:{}"),
    ],
)
def test_a_failed_test_says_why_and_shows_no_secret(admin, log, channel, address):
    rule = add_rule(admin, address.format(free_port()), channel)
    delivery = admin.post(f"/api/rules/{rule}/test").json()["id"]
    send()
    result = admin.get(f"/api/deliveries/{delivery}").json()
    assert result["status"] == "failed" and "onnection" in result["error"]
    paths = ["/notifications/", f"/notifications/{rule}", "/api/rules", "/api/deliveries"]
    shown = [log.getvalue(), str(list(Rule.objects.values())), *(admin.get(path).text for path in paths)]
    assert "hunter2" not in "".join(shown)


def test_changing_a_rule_keeps_its_address(admin, camera, hook):
    rule = add_rule(admin, hook.url, schedule=[[day, 0, 1440] for day in range(7)])
    changed = admin.patch(f"/api/rules/{rule}", {"kinds": ["abandoned"]}, JSON).json()
    assert changed["kinds"] == ["abandoned"] and len(changed["schedule"]) == 7
    raised(live(camera))
    send()
    assert len(hook.received) == 1
    assert admin.patch(f"/api/rules/{rule}", {"channel": "mqtt"}, JSON).status_code == 400


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"address": "ftp://127.0.0.1/hook"}, "looks like https"),
        pytest.param(
            {"channel": "apprise", "address": "no://such"}, "understand", marks=pytest.mark.logs_errors
        ),
        ({"channel": "mqtt", "address": "mqtt://127.0.0.1/a/+"}, "prefix"),
        ({"kinds": []}, "kinds"),
        ({"all_cameras": False}, "at least one camera"),
    ],
)
def test_a_bad_rule_is_refused_with_the_cause(admin, hook, fields, cause):
    reply = admin.post(
        "/api/rules", {"name": "Bad", "channel": "webhook", "address": hook.url} | fields, JSON
    )
    assert reply.status_code == 400 and cause in reply.json()["detail"]


@given(st.sampled_from(["", "http://", "mqtt://", "mqtt://a:b@", "https://["]), st.text(max_size=30))
def test_any_address_is_read_or_refused(start, rest):
    for channel in (webhook, mqtt):
        with suppress(InputError):
            assert "@" not in channel.target(start + rest)
