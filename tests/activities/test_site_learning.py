"""A camera learns by itself from real rows, with its jobs run as a worker runs them."""

from datetime import UTC, datetime, timedelta
from itertools import count
from uuid import uuid4

import numpy as np
import pytest
from django.urls import reverse
from django.utils import timezone

from analytics.activities import classifying, trees, volumes
from analytics.analysis import results
from analytics.models.trees import Learning, Tree
from analytics.tracks import coverage
from analytics.tracks.sources import Source
from analytics.vision.background.tamper import REASONS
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
def taught(gate):
    gate.see(*["east", "west", "footpath"] * 30)
    gate.keep_up()
    return gate


def patch(client, row, **choices):
    return client.patch(f"/api/classes/{row.id}", choices, "application/json")


def test_a_camera_learns_once_it_has_enough_and_its_first_tracks_are_judged(gate, viewer):
    odd = gate.see(*["east", "west", "footpath"] * 20, WRONG_WAY)
    gate.keep_up()
    assert "61 of the 80 tracks" in viewer.get(reverse("activities", args=[gate.camera.id])).text
    gate.see(*["east", "west", "footpath"] * 10)
    gate.keep_up()
    assert set(gate.camera.tracks.values_list("activity__name", "shape__name")) == {
        ("left to right, fast, large", "wide, like a vehicle"),
        ("right to left, fast, large", "wide, like a vehicle"),
        ("left to right, slow, small", "upright, like a person"),
    }
    assert [alarm.track for alarm in gate.camera.alarms.all()] == [odd]
    assert "Against the usual direction here" in viewer.get(reverse("activities", args=[gate.camera.id])).text


def test_the_tree_is_refreshed_by_growth_and_by_age(taught):
    taught.see(*["east"] * 12)
    taught.keep_up()
    assert taught.learning.tree.version == 1
    Tree.objects.update(created_at=timezone.now() - timedelta(hours=25))
    taught.keep_up()
    assert taught.learning.tree.version == 2
    taught.see(*["west"] * 60)
    taught.keep_up()
    assert taught.learning.tree.version == 3


def test_an_old_tree_is_restored_and_then_left_alone(taught, operator):
    first, turning = taught.learning.tree, taught.see(*["turning"] * 50)
    taught.keep_up()
    turning.refresh_from_db()
    assert turning.activity_id not in first.leaves["activity"]
    operator.post(f"/api/trees/{first.id}/restore")
    taught.keep_up()
    turning.refresh_from_db()
    assert taught.learning.tree == first
    assert turning.activity_id in first.leaves["activity"]


def test_learning_is_limited_to_a_period(taught, operator):
    taught.see(*["turning"] * 30, at=DAY)
    url = f"/api/cameras/{taught.camera.id}/trees"
    assert operator.post(url, {"since": "2026-03-04T00:00"}, "application/json").status_code == 400
    assert operator.post(url, {"since": "2026-03-03T00:00"}, "application/json").status_code == 202
    run_jobs()
    assert (taught.learning.tree.track_count, len(taught.learning.tree.leaves["activity"])) == (30, 1)


def test_choices_carry_over_to_the_next_tree_but_not_to_a_new_route(taught, operator):
    east, west, path = (taught.see(route).activity for route in ("east", "west", "footpath"))
    operator.post(f"/api/classes/{west.id}/merge", {"into": east.id}, "application/json")
    patch(operator, east, name="Road")
    patch(operator, path, clutter=True)
    taught.see(*[([(0, 380), (600, 380)], 20, 12)] * 20)
    taught.relearn()
    assert [taught.see(route).activity.name for route in ("east", "west")] == ["Road", "Road"]
    assert taught.see("footpath").activity.clutter
    assert not taught.see(([(0, 380), (600, 380)], 20, 12)).activity.clutter
    operator.post(reverse("class-separate", args=[east.id]))
    assert taught.see("east").activity != taught.see("west").activity


def test_clutter_never_alarms_and_a_marked_class_always_does(taught, operator):
    patch(operator, taught.see("footpath").activity, clutter=True)
    patch(operator, taught.see("west").activity, name="Exit", always_alarm=True)
    assert taught.see("east", "west", ([(0, 60), (600, 60)], 70, 12)).unusual > 10
    assert taught.reasons == ["“Exit” is always worth an alarm"]


def test_this_is_normal_quiets_the_like_and_nothing_else(taught, operator):
    taught.see(WRONG_WAY)
    alarm = taught.camera.alarms.get()
    assert operator.post(f"/api/alarms/{alarm.id}/normal").status_code == 204
    taught.see(WRONG_WAY, ([(0, 60), (600, 60)], 62, 12))
    assert taught.reasons == ["Against the usual direction here", "Three times the usual speed here"]
    assert taught.camera.alarms.get(id=alarm.id).state == "dismissed"


def test_a_budget_of_nothing_is_silence(taught, operator):
    operator.patch(f"/api/cameras/{taught.camera.id}/learning", {"alarms_a_day": 0}, "application/json")
    assert taught.see(WRONG_WAY).unusual > 10
    assert taught.reasons == []


def test_an_object_in_view_shows_its_class_and_alarms_once_before_it_leaves(taught):
    classifier, tracks = classifying.online_classifier(taught.camera.id), {}
    for name, route in {"normal": taught.street.ROUTES["west"], "odd": WRONG_WAY}.items():
        tracks[name] = taught.record(route, at=DAY)
    active_tracks = [
        ActiveTrack(track.id, (0, 0, 1, 1), lambda track=track: track.points[:8], lambda: np.array([[0, 8]]))
        for track in tracks.values()
    ]
    results.store(
        taught.source, classifier.update(Snapshot(1, DAY + 2, None, None, lambda: active_tracks, {}))
    )
    assert list(map(classifier.label, active_tracks)) == ["right to left, fast, large", *taught.reasons]
    results.store(taught.source, list(tracks.values()))
    assert taught.reasons == ["Against the usual direction here"]


def turn(gate):
    results.store(gate.source, [AlarmRecord(Kind.TAMPER, 1, gate.now, gate.now, REASONS[Fault.TURNED])])


def test_a_turned_camera_is_quiet_until_it_has_learned_the_new_view(taught):
    before = taught.see("east")
    turn(taught)
    taught.see(*[([(100, 0), (100, 400)], 100, 40), ([(500, 400), (500, 0)], 100, 40)] * 40)
    assert taught.learning.stale
    taught.keep_up()
    assert not taught.learning.stale
    assert taught.learning.tree.track_count == 80
    assert taught.camera.tracks.get(id=before.id).activity == before.activity
    assert [alarm.kind for alarm in taught.camera.alarms.all()] == ["tamper"]


def test_a_view_that_was_only_blocked_keeps_its_tree(taught):
    turn(taught)
    taught.see(*["east", "west"] * 20)
    taught.keep_up()
    assert (taught.learning.stale, taught.learning.tree.version) == (False, 1)


def test_odd_volumes_and_empty_hours(gate, operator):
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
        "“left to right, fast, large”: None in this hour, when about 30 are usual",
        "“left to right, slow, small” is normally empty at this hour",
    ]
    for alarm in gate.camera.alarms.all():
        assert operator.get(reverse("alarm-chart", args=[alarm.id])).json()["data"]
        operator.post(reverse("alarm-normal", args=[alarm.id]))
    gate.camera.alarms.all().delete()
    gate.see("footpath", at=15 * DAY + 3 * HOUR)
    volumes.judge_from(gate.camera, MONDAY)
    volumes.keep_up(gate.camera)
    run_jobs()
    assert gate.reasons == []


def test_hours_without_footage_are_gaps_and_names_stay_text(taught, operator):
    patch(operator, taught.see("east", at=20 * HOUR).activity, name="<b>%{x}")

    def chart(name):
        return operator.get(reverse("activities-chart", args=[taught.camera.id, name]))

    bars = chart("volumes").json()["data"]
    assert {tuple(each is None for each in bar["y"]) for bar in bars} == {(False, *[True] * 7, False)}
    assert chart("hours").json()["data"][0]["y"][12:14] == [180, None]
    for reply in [
        *map(chart, ["tree", "volumes", "matrix"]),
        operator.get(reverse("activities", args=[taught.camera.id])),
    ]:
        assert "&lt;b&gt;" in reply.text and "<b>%" not in reply.text
