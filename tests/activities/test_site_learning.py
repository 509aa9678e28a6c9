"""A camera learns by itself from real rows, with its jobs run as a worker runs them."""

from datetime import UTC, datetime, timedelta
from itertools import count
from uuid import uuid4

import numpy as np
import pytest
from django.urls import reverse
from django.utils import timezone

from analytics.accounts import encryption
from analytics.activities import classifying, trees, volumes
from analytics.analysis import results
from analytics.jobs import events
from analytics.models.jobs import Job
from analytics.models.notifications import Rule
from analytics.models.trees import Learning, Tree
from analytics.tracks import coverage
from analytics.tracks.sources import Source
from analytics.vision.background.view import Fault
from analytics.vision.records import POINT, ActiveTrack, AlarmRecord, Kind, Snapshot, Track
from tests.support.rows import run_jobs

MONDAY = datetime(2026, 3, 2, tzinfo=UTC)
HOUR, DAY = 3600, 86400
WRONG_WAY = ([(600, 200), (0, 200)], 100, 40)


class Gate:
    """Stores the street's traffic as a live camera would. Times are seconds from a Monday's midnight."""

    def __init__(self, camera, street):
        self.camera, self.street, self.numbers = camera, street, count(1)
        self.source, self.now = Source(camera, uuid4(), MONDAY), 12 * HOUR

    def record(self, route, at):
        t, x, y, size = self.street.track(*route)[::3].T
        points = np.zeros(len(t), POINT)
        points["t"], points["x"], points["y"] = t + at, (x + 50) / 800, (y + 20) / 450
        points["w"], points["h"] = size / 800, size / 450
        silhouettes = np.zeros((4, 32, 32), bool)
        silhouettes[(slice(None), slice(None), slice(11, 21)) if size[0] < 20 else np.s_[:, 9:23]] = True
        return Track(next(self.numbers), points, np.array([[0, len(t)]]), silhouettes, b"")

    def see(self, *routes, at=None):
        """One every 20 s. Gives the last one's row."""
        start = self.now if at is None else at
        routes = [self.street.ROUTES[each] if isinstance(each, str) else each for each in routes]
        records = [self.record(route, start + 20 * n) for n, route in enumerate(routes)]
        results.store(self.source, records)
        self.now = start + 20 * len(routes)
        self.watch(start, self.now)
        return self.camera.tracks.get(number=records[-1].id)

    def watch(self, start, end):
        coverage.extend(self.camera, self.source.when(start), self.source.when(end))

    def keep_up(self):
        trees.keep_up(self.camera)
        run_jobs()

    def relearn(self):
        trees.request(self.camera)
        run_jobs()

    @property
    def reasons(self):
        return list(self.camera.alarms.order_by("id").values_list("reason", flat=True))

    @property
    def learning(self):
        return Learning.objects.get(camera=self.camera)


@pytest.fixture
def gate(camera, street):
    return Gate(camera, street)


@pytest.fixture
def trained(gate):
    gate.see(*["east", "west", "footpath"] * 30)
    gate.keep_up()
    return gate


def patch(client, row, **choices):
    return client.patch(f"/api/classes/{row.id}", choices, "application/json")


@pytest.mark.parametrize(("queued", "learns"), [(600, False), (2 * HOUR, True)])
def test_a_tree_waits_for_a_short_queue_of_footage_but_not_for_a_long_one(gate, queued, learns):
    gate.see(*["east", "west", "footpath"] * 30)
    gate.camera.footage.create(size=1, status="queued", duration=queued)
    trees.keep_up(gate.camera)
    assert trees.learn.pending(gate.camera.id) == learns


def test_a_camera_learns_once_it_has_enough_and_its_first_tracks_are_judged(gate, viewer):
    odd = gate.see(*["east", "west", "footpath"] * 20, WRONG_WAY)
    gate.keep_up()
    assert "61 of the 80 tracks" in viewer.get(reverse("activities", args=[gate.camera.id])).text
    gate.see(*["east", "west", "footpath"] * 10)
    gate.keep_up()
    assert set(gate.camera.tracks.values_list("activity__name", "shape__name")) == {
        ("Left to right (large)", "Wide"),
        ("Right to left", "Wide"),
        ("Left to right (small)", "Upright"),
    }
    assert [alarm.track for alarm in gate.camera.alarms.all()] == [odd]
    assert "Against the usual direction here" in viewer.get(reverse("activities", args=[gate.camera.id])).text


def test_the_tree_is_refreshed_by_growth_and_by_age(trained):
    trained.see(*["east"] * 12)
    trained.keep_up()
    assert trained.learning.tree.version == 1
    Tree.objects.update(created_at=timezone.now() - timedelta(hours=25))
    trained.keep_up()
    assert trained.learning.tree.version == 2
    trained.see(*["west"] * 60)
    trained.keep_up()
    assert trained.learning.tree.version == 3


def test_an_old_tree_is_restored_and_then_left_alone(trained, operator):
    first, turning = trained.learning.tree, trained.see(*["turning"] * 50)
    trained.keep_up()
    turning.refresh_from_db()
    assert turning.activity_id not in first.leaves["activity"]
    operator.post(f"/api/trees/{first.id}/restore")
    trained.keep_up()
    turning.refresh_from_db()
    assert trained.learning.tree == first
    assert turning.activity_id in first.leaves["activity"]


def test_learning_is_limited_to_a_period(trained, operator):
    trained.see(*["turning"] * 30, at=DAY)
    url = f"/api/cameras/{trained.camera.id}/trees"
    assert operator.post(url, {"since": "2026-03-04T00:00"}, "application/json").status_code == 400
    assert operator.post(url, {"since": "2026-03-03T00:00"}, "application/json").status_code == 202
    run_jobs()
    assert (trained.learning.tree.track_count, len(trained.learning.tree.leaves["activity"])) == (30, 1)


def test_choices_carry_over_to_the_next_tree_but_not_to_a_new_route(trained, operator):
    east, west, path = (trained.see(route).activity for route in ("east", "west", "footpath"))
    operator.post(f"/api/classes/{west.id}/merge", {"into": east.id}, "application/json")
    patch(operator, east, name="Road")
    patch(operator, path, clutter=True)
    trained.see(*[([(0, 380), (600, 380)], 20, 12)] * 20)
    trained.relearn()
    assert [trained.see(route).activity.name for route in ("east", "west")] == ["Road", "Road"]
    assert trained.see("footpath").activity.clutter
    assert not trained.see(([(0, 380), (600, 380)], 20, 12)).activity.clutter
    operator.post(reverse("class-separate", args=[east.id]))
    assert [trained.see(route).activity.name for route in ("east", "west")] == ["Road", "Right to left"]


@pytest.mark.parametrize("kept, merged", [("east", "west"), ("west", "east")])
def test_separating_gives_each_route_its_own_name_back(trained, operator, kept, merged):
    rows = {route: trained.see(route).activity for route in (kept, merged)}
    for route, row in rows.items():
        patch(operator, row, name=route)
    operator.post(f"/api/classes/{rows[merged].id}/merge", {"into": rows[kept].id}, "application/json")
    trained.relearn()
    listed = operator.get(f"/api/cameras/{trained.camera.id}/classes").json()["items"]
    assert (trained.see(merged).activity.name, merged in [row["name"] for row in listed]) == (kept, False)
    assert patch(operator, rows[merged], name="Gone").status_code == 404
    operator.post(f"/api/classes/{rows[kept].id}/separate")
    assert [trained.see(route).activity.name for route in rows] == list(rows)


@pytest.mark.parametrize("named", [["cars"], ["cars", "lorries", "west"]])
def test_names_outlast_trees_that_lack_their_tracks(gate, operator, monkeypatch, named):
    monkeypatch.setattr(trees, "VERSIONS_KEPT", 1)
    routes = {"cars": "east", "lorries": ([(0, 200), (600, 200)], 90, 62), "west": "west"}
    gate.see(*[*routes.values()] * 30)
    gate.keep_up()
    for name in named:
        patch(operator, gate.see(routes[name]).activity, name=name)
    gate.see(*["east"] * 15, at=DAY)
    for since in (MONDAY + timedelta(days=1), MONDAY + timedelta(days=1), None):
        trees.request(gate.camera, since)
        run_jobs()
    found = {name: gate.see(route).activity for name, route in routes.items()}
    assert len(set(found.values())) == 3
    assert {name: row.name for name, row in found.items() if row.renamed} == {name: name for name in named}


def test_clutter_never_alarms_and_a_marked_class_always_does(trained, operator):
    patch(operator, trained.see("footpath").activity, clutter=True)
    patch(operator, trained.see("west").activity, name="Exit", always_alarm=True)
    assert trained.see("east", "west", ([(0, 60), (600, 60)], 70, 12)).unusual > 10
    assert trained.reasons == ["“Exit” is always worth an alarm"]


def test_this_is_normal_quiets_the_like_and_nothing_else(trained, operator):
    trained.see(WRONG_WAY)
    alarm = trained.camera.alarms.get()
    assert operator.post(f"/api/alarms/{alarm.id}/normal").status_code == 204
    trained.see(WRONG_WAY, ([(0, 60), (600, 60)], 62, 12))
    assert trained.reasons == ["Against the usual direction here", "Three times the usual speed here"]
    assert trained.camera.alarms.get(id=alarm.id).state == "dismissed"


def test_any_track_called_normal_leaves_the_lists_of_the_unusual_with_its_like(trained, operator):
    operator.patch(f"/api/cameras/{trained.camera.id}/learning", {"alarms_a_day": 0}, "application/json")
    called, like, other = (
        trained.see(each) for each in (WRONG_WAY, WRONG_WAY, ([(0, 60), (600, 60)], 62, 12))
    )

    def unusual():
        run_jobs()
        found = operator.get(f"/api/cameras/{trained.camera.id}/search?min_unusual=2.5").json()["items"]
        page = operator.get(reverse("activities-part", args=[trained.camera.id, "unusual"])).context[
            "unusual"
        ]
        assert {each["track_id"] for each in found} == {each["id"] for each in page if each["unusual"] > 2.5}
        return {each["track_id"] for each in found}

    assert "This is normal" in operator.get(reverse("track", args=[called.id])).text
    for _ in range(2):
        operator.post(reverse("track-normal", args=[called.id]))
    assert unusual() == {other.id}
    trained.relearn()
    assert unusual() == {other.id}
    page = operator.get(reverse("activities", args=[trained.camera.id])).text
    assert page.count(f'alt="Track {called.id}"') == 1
    assert operator.delete(f"/api/tracks/{called.id}/normal").status_code == 204
    assert unusual() == {called.id, like.id, other.id}


def test_an_ordinary_track_called_normal_does_not_excuse_a_long_stop(trained, operator):
    operator.post(f"/api/tracks/{trained.see('east').id}/normal")
    record = trained.record(trained.street.ROUTES["east"], at=DAY)
    record.points["t"][10:] += 120
    results.store(trained.source, [record])
    assert [reason.partition(":")[0] for reason in trained.reasons] == ["Stopped or lingered"]


def test_tracks_scored_at_the_first_tree_notify_nobody(gate, hook, monkeypatch):
    address = encryption.encrypt(hook.url)
    rule = Rule.objects.create(
        name="Hook",
        kinds=["unusual_path"],
        sealed_address=address,
        sealed_secret=encryption.encrypt("secret"),
    )
    published = []
    monkeypatch.setattr(events, "publish", lambda name, *_, **fields: published.append(fields.get("raised")))
    gate.now = (timezone.now() - MONDAY).total_seconds() - 1830
    gate.see(*["east", "west", "footpath"] * 30, WRONG_WAY)
    gate.keep_up()
    assert (len(gate.reasons), rule.deliveries.count(), any(published)) == (1, 0, False)
    gate.see(WRONG_WAY)
    assert (len(gate.reasons), rule.deliveries.count(), any(published)) == (2, 1, True)


def test_a_budget_of_nothing_is_silence(trained, operator):
    operator.patch(f"/api/cameras/{trained.camera.id}/learning", {"alarms_a_day": 0}, "application/json")
    assert trained.see(WRONG_WAY).unusual > 10
    assert trained.reasons == []


def test_an_object_in_view_shows_its_class_and_alarms_once_before_it_leaves(trained):
    classifier, tracks = classifying.online_classifier(trained.camera.id), {}
    for name, route in {"normal": trained.street.ROUTES["west"], "odd": WRONG_WAY}.items():
        tracks[name] = trained.record(route, at=DAY)
    active_tracks = [
        ActiveTrack(track.id, (0, 0, 1, 1), lambda track=track: track.points[:8], lambda: np.array([[0, 8]]))
        for track in tracks.values()
    ]
    results.store(
        trained.source, classifier.update(Snapshot(1, DAY + 2, None, None, lambda: active_tracks, {}))
    )
    assert list(map(classifier.label, active_tracks)) == ["Right to left", *trained.reasons]
    results.store(trained.source, list(tracks.values()))
    assert trained.reasons == ["Against the usual direction here"]


def turn(gate):
    results.store(
        gate.source, [AlarmRecord(Kind.TAMPER, 1, gate.now, gate.now, "Turned", fault=Fault.TURNED.value)]
    )


def test_a_turned_camera_is_quiet_until_it_has_learned_the_new_view(trained):
    before = trained.see("east")
    turn(trained)
    trained.see(*[([(100, 0), (100, 400)], 100, 40), ([(500, 400), (500, 0)], 100, 40)] * 40)
    assert trained.learning.stale
    trained.keep_up()
    assert not trained.learning.stale
    assert trained.learning.tree.track_count == 80
    assert trained.camera.tracks.get(id=before.id).activity == before.activity
    assert [alarm.kind for alarm in trained.camera.alarms.all()] == ["tamper"]


def test_a_view_that_was_only_blocked_keeps_its_tree(trained):
    turn(trained)
    trained.see(*["east", "west"] * 20)
    trained.keep_up()
    assert (trained.learning.stale, trained.learning.tree.version) == (False, 1)


def test_unusual_volumes_and_empty_hours(gate, operator):
    """Each noon has the same traffic, until Friday's road is closed. Tuesday's noon was not recorded."""
    for day in (0, 2, 3, 4, 7, 8, 11):
        gate.see(*["footpath"] * 10, *["east"] * (0 if day == 11 else 30), at=day * DAY + 12 * HOUR)
        gate.watch(day * DAY, (day + 1) * DAY)
    gate.keep_up()
    volumes.keep_up(gate.camera)
    run_jobs()
    gate.see("footpath", at=14 * DAY + 12 * HOUR)
    gate.see("footpath", at=14 * DAY + 3 * HOUR)
    assert gate.reasons == [
        "“Left to right (large)”: None in this hour, when about 30 are usual",
        "“Left to right (small)” is normally empty at this hour",
    ]
    for alarm in gate.camera.alarms.all():
        assert operator.get(reverse("alarm-chart", args=[alarm.id])).json()["data"]
        operator.post(reverse("alarm-normal", args=[alarm.id]))
    gate.camera.alarms.all().delete()
    gate.see("footpath", at=15 * DAY + 3 * HOUR)
    volumes.recheck_from(gate.camera, MONDAY)
    volumes.keep_up(gate.camera)
    run_jobs()
    assert gate.reasons == []


def test_footage_from_decades_ago_does_not_hold_up_the_check_of_volumes(trained):
    trained.watch(-9000 * DAY, -9000 * DAY + HOUR)
    volumes.recheck_from(trained.camera, trained.source.when(-9000 * DAY))
    for _ in range(2):
        volumes.keep_up(trained.camera)
        run_jobs()
    assert trained.learning.volumes_from > MONDAY


def test_a_week_of_history_leads_to_a_volume_alarm_and_its_chart(gate, operator):
    """Four working days have 20 cars at noon and a few at five. On Friday 70 come at noon."""
    for day in range(7):
        gate.see(*["east"] * [20, 22, 19, 21, 70, 3, 2][day], *["footpath"] * 6, at=day * DAY + 12 * HOUR)
        gate.see(*["east"] * 4, at=day * DAY + 17 * HOUR)
        gate.watch(day * DAY, (day + 1) * DAY)
    for _ in range(2):  # the first round learns the tree, and the second checks the hours
        trees.schedule.request()
        Job.objects.update(due_at=timezone.now())
        run_jobs()
    (alarm,) = operator.get("/api/alarms?kind=unusual_volume").json()["items"]
    assert alarm["reason"] == "“Left to right (large)”: 70 in this hour, three times the usual 21"
    chart = reverse("alarm-chart", args=[alarm["id"]])
    assert chart in operator.get(reverse("alarm-panel", args=[alarm["id"]])).text
    band, bars = operator.get(chart).json()["data"]
    hour = bars["y"].index(70)
    assert bars["x"][hour].startswith("2026-03-06") and bars["x"][hour][11:13] == "12"
    assert band["base"][hour] < 19 and 22 < band["base"][hour] + band["y"][hour] < 70


def test_hours_without_footage_are_gaps_and_names_stay_text(trained, operator):
    patch(operator, trained.see("east", at=20 * HOUR).activity, name="<b>%{x}")

    def chart(name):
        return operator.get(reverse("activities-chart", args=[trained.camera.id, name]))

    bars = chart("volumes").json()["data"]
    assert {tuple(each is None for each in bar["y"]) for bar in bars} == {(False, *[True] * 7, False)}
    assert chart("hours").json()["data"][0]["y"][12:14] == [180, None]
    for reply in [
        *map(chart, ["tree", "volumes", "matrix"]),
        operator.get(reverse("activities", args=[trained.camera.id])),
    ]:
        assert "&lt;b&gt;" in reply.text and "<b>%" not in reply.text
