from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from analytics.simulation import Actor, Bag, Car, Route, Scene, carried, walker
from analytics.vision.records import Kind
from analytics.vision.zones import Zone, ZoneKind
from tests.vision.tracking.running import alarms

MIDDLE = ((0.4, 0.6), (0.6, 0.6), (0.6, 1.0), (0.4, 1.0))
YARD = Zone(1, ZoneKind.INTRUSION, "Yard", MIDDLE)
DOOR = Zone(2, ZoneKind.LOITERING, "Door", MIDDLE, wait=8)
PASSING = Scene([walker(Route.across(0.8, 1))], seconds=12, rate=5)  # inside from 4.75 s to 6.4 s


def waiting(seconds):
    return walker(Route.at(-0.05, 0.8, 8).to(0.5, 0.8).wait(seconds).to(1.05, 0.8))  # inside from 11.75 s


def test_entering_a_zone_raises_one_intrusion_which_clears_after_leaving():
    (alarm,) = alarms(PASSING.frames(), [YARD, DOOR])
    assert (alarm.kind, alarm.zone_id, alarm.track_id) == (Kind.INTRUSION, 1, 1)
    assert alarm.raised == pytest.approx(4.8, abs=0.3)
    assert 6.4 < alarm.cleared < 10
    assert "Yard" in alarm.reason


def test_feet_decide_and_not_the_head():
    above = replace(YARD, polygon=((0.4, 0.3), (0.6, 0.3), (0.6, 0.75), (0.4, 0.75)))
    assert not alarms(PASSING.frames(), [above])


def test_a_zone_that_is_crossed_before_the_object_is_confirmed_still_raises():
    gate = replace(YARD, polygon=((0.02, 0.5), (0.14, 0.5), (0.14, 1.0), (0.02, 1.0)))
    scene = Scene([Actor(Car(), Route.across(0.8, 3, 0.8, margin=0.2))])
    assert [it.kind for it in alarms(scene.frames(), [gate])] == [Kind.INTRUSION]


def test_loitering_is_raised_at_the_wait_with_pictures_and_dated_from_the_arrival():
    (alarm,) = alarms(Scene([waiting(30)], seconds=24, rate=5).frames(), [DOOR])
    assert alarm.kind == Kind.LOITERING and alarm.cleared is None
    assert (alarm.since, alarm.raised) == pytest.approx((11.8, 19.8), abs=0.4)
    assert alarm.before.startswith(b"\xff\xd8") and alarm.after.startswith(b"\xff\xd8")


def test_a_bag_does_not_loiter():
    owner = waiting(1)
    scene = Scene([owner, carried(Bag(), owner, left=13)], seconds=28, rate=5)
    assert not alarms(scene.frames(), [DOOR])


def test_a_gap_in_the_recording_counts_towards_no_wait():
    frames = list(Scene([waiting(30)], seconds=18, rate=5).frames())
    for frame in frames[75:]:
        frame.t += 9800
    frames[75].after_gap = True
    assert not alarms(frames, [DOOR])


@pytest.mark.parametrize(("hour", "expected"), [(23, 1), (12, 0)])
def test_a_zone_applies_only_in_its_schedule(hour, expected):
    monday_night = replace(YARD, schedule=((0, 22 * 60, 6 * 60),))
    origin = datetime(2026, 1, 5, hour, tzinfo=ZoneInfo("Asia/Tokyo"))
    assert len(alarms(PASSING.frames(), [monday_night], origin=origin)) == expected


def test_a_schedule_follows_the_clocks_when_they_change():
    origin = datetime(
        2026, 3, 29, 0, 59, 58, tzinfo=ZoneInfo("Europe/London")
    )  # 02:00 comes two seconds later
    assert alarms(PASSING.frames(), [replace(YARD, schedule=((6, 120, 180),))], origin=origin)


def test_a_car_that_crosses_within_a_brief_wait_intrudes_and_a_foot_over_the_edge_does_not():
    yard = replace(YARD, wait=1)
    car = Scene([Actor(Car(), Route.across(0.8, 1, 0.25, margin=0.2))], seconds=6)  # inside for 0.8 s
    stepping = Scene([walker(Route.at(0.1, 0.8).to(0.425, 0.8).to(0.1, 0.8))], seconds=6)
    assert [len(alarms(scene.frames(), [yard])) for scene in (car, stepping)] == [1, 0]
    assert not alarms(car.frames(), [replace(YARD, wait=3)])
