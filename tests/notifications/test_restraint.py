"""Priority, order, cooldowns and arming."""

from datetime import timedelta

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from analytics import notifications
from analytics.maintenance.health import State
from analytics.models.footage import Footage
from analytics.models.notifications import Delivery, Rule
from analytics.models.site import Arming
from analytics.tracks.sources import Source
from analytics.vision.records import Kind, Label
from tests.notifications.test_notifications import send
from tests.support.alarms import JSON, add_rule, live, raised


def told(hook):
    return [(notice["type"].removeprefix("alarm."), notice["alarm"]["id"]) for notice in hook.notices]


def upload_alarm(camera):
    return raised(
        Source.of(Footage.objects.create(camera=camera, name="a.mp4", size=1, run=live(camera).run))
    )


def test_live_and_urgent_go_first(admin, camera, hook):
    add_rule(admin, hook.url, with_uploads=True)
    alarms = [upload_alarm(camera), raised(live(camera), Kind.PARKED), raised(live(camera), Kind.INTRUSION)]
    send()
    assert told(hook) == [("raised", alarm.id) for alarm in reversed(alarms)]


def test_a_backlog_is_a_problem_until_a_snooze_drops_it(admin, camera, hook):
    rule = add_rule(admin, hook.url)
    raised(live(camera))
    assert not any("behind" in problem for problem in State().problems)
    Delivery.objects.update(due_at=timezone.now() - timedelta(minutes=2))
    assert any("behind, with 1 waiting" in problem for problem in State().problems)
    admin.post(f"/api/rules/{rule}/snooze", {"minutes": 1}, JSON)
    admin.post(f"/api/rules/{rule}/snooze", {"minutes": 0}, JSON)
    send()
    assert not hook.received and not any("behind" in problem for problem in State().problems)


def test_dismissing_drops_what_is_queued(admin, camera, hook):
    add_rule(admin, hook.url)
    dismissed, other = raised(live(camera)), raised(live(camera))
    admin.post(f"/api/alarms/{dismissed.id}/reviews", {"action": "dismiss"}, JSON)
    send()
    assert told(hook) == [("raised", other.id)]


def test_cleared_waits_for_its_alarm(admin, camera, hook):
    add_rule(admin, hook.url, with_clearing=True)
    hook.status, source = 503, live(camera)
    alarm = raised(source)
    send()
    hook.status = 200
    raised(source, cleared=5)
    send()
    assert told(hook) == [("raised", alarm.id)]
    send(later=True)
    assert told(hook)[1:] == [("raised", alarm.id), ("cleared", alarm.id)]


def test_a_late_all_clear_does_not_follow_a_newer_fault(admin, camera, hook):
    add_rule(admin, hook.url, with_clearing=True)
    hook.status = 503
    raised(live(camera), Kind.OFFLINE, cleared=5)
    send()
    hook.status = 200
    raised(live(camera), Kind.OFFLINE)
    send()
    assert [event for event, _ in told(hook)] == ["raised"] * 3


def test_an_alarm_that_is_no_longer_watched_is_not_called_cleared(admin, camera, hook):
    add_rule(admin, hook.url, with_clearing=True)
    notifications.announce_ending(raised(live(camera)), "The camera was paused.")
    send()
    notice = hook.notices[1]
    assert (notice["type"], notice["title"]) == ("alarm.unwatched", "No longer watched: Left object at Gate")
    assert notice["text"].startswith("The camera was paused.") and notice["alarm"]["cleared_at"] is None


def test_seven_cars_are_two_notices_and_hold_back_nothing_else(admin, camera, hook):
    add_rule(admin, hook.url, cooldown_minutes=5)
    cars = []
    for label in [Label.CAR, Label.TRUCK] * 3 + [Label.CAR]:
        cars.append(raised(live(camera), Kind.INTRUSION, label=label))
        send()
    others = [raised(live(camera), Kind.INTRUSION, label=Label.PERSON), raised(live(camera))]
    others += [raised(live(camera), Kind.TAMPER) for _ in range(2)]
    send()
    assert told(hook) == [("raised", alarm.id) for alarm in (cars[0], *others)]
    send(later=True)
    assert told(hook)[5:] == [("raised", cars[-1].id)] and hook.notices[-1]["held_back"] == 5
    assert "5 more like it were held back" in hook.notices[-1]["text"]
    assert "held back 5 in the last day" in admin.get("/notifications/").text


def test_dismissing_the_last_alarm_of_a_cooldown_does_not_silence_those_it_stood_for(admin, camera, hook):
    add_rule(admin, hook.url, cooldown_minutes=5, with_clearing=True)
    sources = [live(camera) for _ in range(5)]
    first, _, real, *false = [(raised(source), send())[0] for source in sources]
    raised(sources[2], cleared=5)
    for alarm in false:
        admin.post(f"/api/alarms/{alarm.id}/reviews", {"action": "dismiss"}, JSON)
    send()
    assert told(hook) == [("raised", first.id)]
    send(later=True)
    assert told(hook)[1:] == [("raised", real.id), ("cleared", real.id)]
    assert hook.notices[1]["held_back"] == 1


def test_a_shorter_cooldown_applies_to_what_is_held_back_already(admin, camera, hook):
    rule = add_rule(admin, hook.url, cooldown_minutes=1440)
    for _ in range(2):
        raised(live(camera))
        send()
    for minutes, sent in [(5, 1), (0, 2)]:
        admin.patch(f"/api/rules/{rule}", {"cooldown_minutes": minutes}, JSON)
        send()
        assert len(hook.notices) == sent
        assert Delivery.objects.first().due_at <= timezone.now() + timedelta(minutes=minutes)


def test_cleared_is_no_all_clear_while_an_alike_alarm_goes_on(admin, camera, hook):
    add_rule(admin, hook.url, cooldown_minutes=5, with_clearing=True)
    source = live(camera)
    for each in (source, live(camera), live(camera)):
        raised(each)
    raised(live(camera), Kind.TAMPER)
    raised(source, cleared=5)
    send()
    assert "2 more of this kind are still going on at this camera." in hook.notices[-1]["text"]


def test_people_get_a_cooldown_by_default_and_programs_none():
    cooldowns = [Rule(channel=name).cooldown for name in ("email", "apprise", "webhook", "mqtt")]
    assert cooldowns == [5, 5, 0, 0]


@pytest.mark.parametrize(("exact", "labels"), [(False, ["person", "unknown"]), (True, ["person"])])
def test_a_rule_for_people_still_hears_of_bags(admin, camera, hook, exact, labels):
    add_rule(admin, hook.url, labels=["person"], exact=exact)
    for label in (Label.PERSON, Label.CAR, Label.UNKNOWN):
        raised(live(camera), Kind.INTRUSION, label=label)
    raised(live(camera))
    send()
    assert [notice["alarm"]["label"] for notice in hook.notices[:-1]] == labels
    assert hook.notices[-1]["alarm"]["kind"] == "abandoned"


def test_a_notice_gives_colours_before_the_track_has_ended(admin, camera, hook):
    add_rule(admin, hook.url)
    raised(live(camera), Kind.INTRUSION, label=Label.PERSON, colours="red blue")
    send()
    [notice] = hook.notices
    assert notice["alarm"]["colours"] == "red blue" and "A person: red top, blue legs." in notice["text"]


def test_disarmed_only_tampering_and_offline_notify(admin, operator, viewer, camera, hook):
    add_rule(admin, hook.url)
    admin.patch("/api/site", {"time_zone": "Asia/Tokyo"}, JSON)
    assert viewer.patch("/api/site", {"armed": False}, JSON).status_code == 403
    assert operator.patch("/api/site", {"armed": False, "url": "http://a"}, JSON).status_code == 403
    until = (timezone.now() + timedelta(hours=1)).isoformat()
    site = operator.patch("/api/site", {"armed": False, "until": until}, JSON).json()
    assert (site["armed"], site["armed_by"], site["time_zone"]) == (False, "operator", "Asia/Tokyo")
    for kind in (Kind.INTRUSION, Kind.TAMPER, Kind.OFFLINE):
        raised(live(camera), kind)
    Arming.objects.update(until=timezone.now())
    raised(live(camera))
    send()
    assert [notice["alarm"]["kind"] for notice in hook.notices] == ["tamper", "offline", "abandoned"]
    assert camera.alarms.count() == 4 and viewer.get("/api/site").json()["armed"]


def test_an_alarm_from_armed_hours_is_sent_though_it_is_stored_after_them(admin, camera, hook):
    add_rule(admin, hook.url)
    now, hour = timezone.now(), timedelta(hours=1)
    Arming.objects.create(armed=True, at=now - 3 * hour, until=now - hour)
    by_night, _ = raised(live(camera, at=now - 2 * hour)), raised(live(camera, at=now - hour / 2))
    send()
    assert told(hook) == [("raised", by_night.id)]


def test_a_time_that_has_passed_changes_nothing(operator):
    reply = operator.patch("/api/site", {"armed": False, "until": "2020-01-01T00:00:00"}, JSON)
    assert reply.status_code == 400 and operator.get("/api/site").json()["armed"]


def test_the_header_disarms_until_a_time_and_follows_others(page, site):
    page.goto("/alarms/")
    page.locator("#arming summary").click()
    page.get_by_label("Switch back at").fill("07:00")
    page.get_by_role("button", name="Disarm until", exact=True).click()
    expect(page.locator("#arming summary")).to_have_text("Disarmed")
    expect(page.locator("#arming")).to_contain_text("07:00")
    site.api.patch("/api/site", json={"armed": True})
    expect(page.locator("#arming summary")).to_have_text("Armed")
