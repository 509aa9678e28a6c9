import csv
import io
import re

import pytest

from analytics.models.alarms import Alarm, Review
from analytics.models.cameras import Camera
from analytics.vision.records import Kind


def review(client, action, **fields):
    return client.post("/api/alarms/reviews", {"action": action, **fields}, "application/json")


def listed(client, **filters):
    return [alarm["id"] for alarm in client.get("/api/alarms", filters).json()["items"]]


def test_urgent_kinds_stay_on_top_until_they_have_a_verdict(found, operator):
    bag, early, late = found(1).id, found(2, Kind.LOITERING, since=60).id, found(3, Kind.PARKED, since=90).id
    review(operator, "acknowledge", ids=[bag])
    assert listed(operator) == [bag, late, early]
    review(operator, "confirm", ids=[bag])
    assert listed(operator) == [late, early, bag]


def test_the_queue_filters_by_camera_kind_state_and_time(found, operator, camera):
    bag, car = found(1).id, found(2, Kind.PARKED, since=300).id
    review(operator, "dismiss", ids=[car])

    assert listed(operator, camera=camera.id) == [bag, car]
    assert listed(operator, camera=Camera.objects.create(name="Yard").id) == []
    assert listed(operator, kind="parked") == listed(operator, state="dismissed") == [car]
    assert listed(operator, start="2026-03-02T12:02") == listed(operator, after=bag) == [car]
    assert listed(operator, state="open") == listed(operator, end="2026-03-02T13:02+01:00") == [bag]


@pytest.mark.parametrize("bad", [{"kind": "ghost"}, {"start": "0001-01-01T00:00"}, {"camera": "9" * 30}])
def test_a_bad_filter_is_refused_by_name(viewer, bad):
    for address, status in ("/alarms/", 400), ("/api/alarms", 422):
        reply = viewer.get(address, bad)
        assert (reply.status_code, next(iter(bad)) in reply.text.lower()) == (status, True)


def test_who_did_what_is_kept_even_when_their_account_goes(found, operator, admin):
    alarm = found()
    review(operator, "dismiss", ids=[alarm.id], note="The cleaner's trolley")
    assert review(admin, "acknowledge", ids=[alarm.id]).json() == {"reviewed": 0}
    review(admin, "dismiss", ids=[alarm.id], note="I agree")
    operator.user.delete()

    shown = admin.get(f"/api/alarms/{alarm.id}").json()
    assert shown["state"] == "dismissed"
    assert [(it["by"], it["action"], it["note"]) for it in shown["reviews"]] == [
        ("operator", "dismiss", "The cleaner's trolley"),
        ("admin", "note", "I agree"),
    ]


def test_a_colleagues_newer_verdict_is_not_overwritten_in_silence(found, operator, admin):
    taken, free = found(1), found(2)
    review(admin, "confirm", ids=[taken.id])
    address = f"/api/alarms/{taken.id}/reviews"

    reply = operator.post(address, {"action": "dismiss", "seen": 0}, "application/json")
    assert (reply.status_code, "Confirmed by admin" in reply.json()["detail"]) == (409, True)
    outcome = review(operator, "dismiss", matching={}, seen=0).json()
    assert outcome == {"reviewed": 1, "ids": [free.id], "conflicts": 1}
    reply = operator.post(address, {"action": "dismiss", "seen": taken.reviews.get().id}, "application/json")
    assert reply.json()["state"] == "dismissed"


def test_only_ones_own_last_verdict_can_be_undone(found, operator, admin):
    alarm = found()
    for action in "acknowledge", "accept":
        review(operator, action, ids=[alarm.id])
    review(admin, "note", ids=[alarm.id], note="Are you sure?")
    undone = [review(who, "undo", ids=[alarm.id]).json()["reviewed"] for who in (admin, operator, operator)]
    alarm.refresh_from_db()
    assert (undone, alarm.state, alarm.accepted) == ([0, 1, 0], "acknowledged", False)


def test_reviewing_all_that_match_spares_what_came_later(found, operator):
    found(1), found(2, Kind.PARKED)
    seen, unseen = found(3), found(4)
    assert review(operator, "dismiss").status_code == 400
    assert review(operator, "dismiss", matching={"kind": "abandoned", "up_to": seen.id}).json() == {
        "reviewed": 2
    }
    assert listed(operator, state="open", kind="abandoned") == [unseen.id]


def test_only_an_object_that_is_still_there_can_belong(found, operator):
    ids = [found(1).id, found(2, cleared=50.0).id, found(3, Kind.INTRUSION).id]
    review(operator, "accept", ids=ids)
    assert (
        list(Alarm.objects.filter(accepted=True, state="dismissed").values_list("id", flat=True)) == ids[:1]
    )


def test_viewers_cannot_review_and_outsiders_see_nothing(found, file, viewer, outsider):
    alarm = found(after=b"picture")
    assert review(viewer, "dismiss", ids=[alarm.id]).status_code == 403
    assert review(outsider, "dismiss", ids=[alarm.id]).json() == {"reviewed": 0}
    assert review(outsider, "dismiss", matching={}).json() == {"reviewed": 0}
    assert not Review.objects.exists()

    own = [f"/alarms/{alarm.id}/{part}" for part in ("", "panel")] + [f"/footage/{file.id}/alarms"]
    own += [f"/api/alarms/{alarm.id}{part}" for part in ("", "/after.jpg", "/clip.mp4")]
    own += [f"/cameras/{alarm.camera_id}/alarms/", f"/api/alarms?camera={alarm.camera_id}"]
    for address in own:
        assert (viewer.get(address).status_code < 300, outsider.get(address).status_code) == (True, 404), (
            address
        )
    Alarm.objects.update(footage=None)
    for address in "/alarms/", "/alarms/queue", "/alarms/feed", "/api/alarms", "/api/alarms.csv":
        assert [alarm.reason.encode() in it.get(address).getvalue() for it in (viewer, outsider)] == [
            True,
            False,
        ]


def test_the_wall_leaves_out_uploads_but_not_the_demo(found, viewer):
    alarm = found()
    assert alarm.reason not in viewer.get("/alarms/feed").text
    Camera.objects.update(is_demo=True)
    assert alarm.reason in viewer.get("/alarms/feed").text


def test_verdicts_are_counted_by_camera_and_kind(found, operator, camera):
    review(operator, "dismiss", ids=[found(1).id, found(2).id, found(3, Kind.PARKED).id])
    review(operator, "confirm", ids=[found(4).id])
    found(5, Kind.TAMPER)

    rows = operator.get("/api/alarms/verdicts").json()["items"]
    assert [tuple(row.values()) for row in rows] == [
        (camera.id, "abandoned", 1, 2),
        (camera.id, "parked", 0, 1),
    ]
    for by, heights in ("kind", [[1, 0], [2, 1]]), ("camera", [[1], [3]]):
        assert [bars["y"] for bars in operator.get("/alarms/verdicts", {"by": by}).json()["data"]] == heights


def test_names_and_notes_stay_text(found, operator):
    alarm = found()
    Camera.objects.update(name="=1+1")
    review(operator, "note", ids=[alarm.id], note="<b>bold</b>")

    assert "&lt;b&gt;bold" in operator.get(f"/alarms/{alarm.id}/panel").text
    (row,) = csv.DictReader(io.StringIO(operator.get("/api/alarms.csv").getvalue().decode("utf-8-sig")))
    assert (row["camera"], row["raised"]) == ("'=1+1", "2026-03-02 12:00:40+00:00")
    assert row["history"].endswith("Noted by operator: <b>bold</b>")


@pytest.mark.parametrize("note", ["", "x" * 2001, "a\0b", "\ud800"], ids=["empty", "long", "null", "broken"])
def test_an_unusable_note_is_refused(found, operator, note):
    assert review(operator, "note", ids=[found().id], note=note).status_code in (400, 422)


def test_the_django_admin_lists_filters_and_reviews(found, admin, operator):
    bag, car, address = found(1), found(2, Kind.PARKED, after=b"picture"), "/admin/analytics/alarm/"
    page = admin.get(address, {"kind__exact": "parked"}).text
    assert (f"/{car.id}/thumbnail.jpg" in page, f"/{bag.id}/thumbnail.jpg" in page) == (True, False)

    operator.post(address, {"action": "dismiss", "_selected_action": [bag.id]})
    admin.post(address, {"action": "confirm", "_selected_action": [car.id]})
    assert [(it.alarm, str(it)) for it in Review.objects.all()] == [(car, "Confirmed by admin")]
    assert "Confirmed" in admin.get(f"{address}{car.id}/change/").text


def test_the_django_admin_keeps_a_verdict_that_was_given_since_its_list_was_shown(found, admin, operator):
    alarm, address = found(), "/admin/analytics/alarm/"

    def dismiss(page):
        seen = re.search(r'name="seen" value="(\d+)"', page.text)[1]
        return admin.post(
            address, {"action": "dismiss", "_selected_action": [alarm.id], "seen": seen}, follow=True
        )

    shown = admin.get(address)
    review(operator, "confirm", ids=[alarm.id])
    told = dismiss(shown)
    assert "newer verdict: Confirmed by operator" in told.text and Alarm.objects.get().state == "confirmed"
    dismiss(told)
    assert Alarm.objects.get().state == "dismissed"


def test_a_file_lists_what_is_still_unattended_and_offers_a_zone_for_a_vehicle(file, operator):
    bag, car = {"box": [0.1, 0.1, 0.1, 0.1], "wait": 30.0}, {"box": [0.5, 0.5, 0.25, 0.125], "wait": None}
    file.stays = [stay | {"since": 3.0, "seconds": 22.2} for stay in (bag, car)]
    file.save()
    page = operator.get(f"/footage/{file.id}/alarms").text
    assert "Alone 22 s of 30" in page
    assert "zones/?no_parking=0.5,0.5,0.25,0.125" in page
