from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analytics.core import state
from analytics.ground.homography import fit
from analytics.ground.units import SpeedUnit
from analytics.simulation import Actor, Car, Route, Scene
from analytics.tracks import simplified
from analytics.tracks.batches import Batch
from analytics.vision.lines import Lines
from analytics.vision.pipeline import Pipeline
from analytics.vision.records import ActiveTrack, AlarmRecord, Kind, Label
from analytics.vision.settings import Settings
from analytics.vision.zones import Zone, ZoneKind
from tests.support.ground import crossing, from_above
from tests.support.tracks import NOON, track_along

GATE = Zone(1, ZoneKind.LINE, "Gate", ((0.5, 0.3), (0.5, 1.0)))
THERE_AND_BACK = Route.at(0, 0.5, speed=0.1).to(0.8, 0.5).to(0, 0.5)  # at the gate after 5 s and 11 s


def follow(route, line=GATE, label=lambda t: Label.PERSON, confirmed=0, local=None, restart=lambda t: None):
    """The records for one track. `restart(t)` may give a line with which to resume from saved state."""
    lines, points, records = Lines([line]), track_along(1, route).points, []
    for n, (t, x, y, w, h) in enumerate(points[["t", "x", "y", "w", "h"]].tolist()):
        if changed := restart(t):
            saved, lines = state.save(lines), Lines([changed])
            state.restore(lines, saved)
        track = ActiveTrack(1, (x - w / 2, y - h / 2, w, h), lambda n=n: points[: n + 1], label=label(t))
        records += lines.update(t, local, lambda seen=[track][: t >= confirmed]: seen)
    return [*records, *lines.update(t + 4, local, list)]


def raised(*args, **options):
    return [record for record in follow(*args, **options) if record.cleared is None]


def test_each_crossing_raises_within_half_a_second_and_clears_when_the_object_has_left():
    there, back, *cleared = follow(THERE_AND_BACK)

    assert (there.reason, back.reason) == (
        "A person crossed “Gate” forward.",
        "A person crossed “Gate” backward.",
    )
    assert (there.since, back.since) == pytest.approx((5, 11), abs=0.01)
    assert 0 < there.raised - there.since < 0.5
    assert cleared == [replace(there, cleared=20), replace(back, cleared=20)]


def test_direction_labels_and_hours_each_limit_a_line():
    assert [round(it.since) for it in raised(THERE_AND_BACK, replace(GATE, way=-1))] == [11]
    assert not raised(THERE_AND_BACK, replace(GATE, labels=(Label.CAR,)))
    assert not raised(THERE_AND_BACK, replace(GATE, schedule=((0, 0, 60),)), local=NOON)


def test_a_label_that_comes_late_raises_the_crossing_then():
    cars = replace(GATE, labels=(Label.CAR,), way=1)
    (alarm,) = raised(THERE_AND_BACK, cars, label=lambda t: Label.CAR if t > 6.95 else Label.UNKNOWN)

    assert (alarm.since, alarm.raised, alarm.label) == (
        pytest.approx(5, abs=0.01),
        pytest.approx(7),
        Label.CAR,
    )


def test_a_crossing_before_the_track_was_confirmed_is_not_missed():
    assert [round(it.since) for it in raised(THERE_AND_BACK, confirmed=7)] == [5, 11]


def test_resuming_changes_nothing_and_moving_the_line_over_someone_raises_nothing():
    assert follow(THERE_AND_BACK, restart=lambda t: GATE) == follow(THERE_AND_BACK)

    moved = replace(GATE, polygon=((0.1, 0.3), (0.1, 1.0)))
    assert not raised(Route.at(0.3, 0.5).wait(5), restart=lambda t: t > 2 and moved)


# Off the line's end, and either well within the margin of the line or well clear of it.
xs = st.sampled_from([0.1, 0.4, 0.497, 0.503, 0.6, 0.9])


@given(st.lists(st.tuples(xs, st.floats(0.4, 0.9)), min_size=2, max_size=7))
def test_a_line_raises_the_crossings_that_it_counts(corners):
    route = Route.at(*corners[0], speed=0.3).wait(0.1).through(*corners[1:])
    batch = Batch.of(simplified.simplify(track_along(1, route).points))
    ways = batch.meet(np.arange(1), GATE.polygon)["way"]

    assert ["forward" in alarm.reason for alarm in raised(route)] == (ways > 0).tolist()


def test_a_car_that_is_in_view_for_two_seconds_raises_an_alarm_with_its_picture():
    scene, pipeline = (
        Scene([Actor(Car(), Route.across(0.8, 3, 0.7, margin=0.2))]),
        Pipeline(Settings(), [GATE]),
    )
    records = [record for frame in scene.frames() for record in pipeline.push(frame)] + list(pipeline.flush())
    (alarm,) = [it for it in records if isinstance(it, AlarmRecord) and it.cleared is None]

    assert (alarm.kind, alarm.zone_id) == (Kind.CROSSING, 1) and alarm.after
    assert alarm.raised == pytest.approx(4.2, abs=0.5)


def test_a_speed_limit_alarms_only_above_it():
    image, ground = (np.array([point[side] for point in from_above()], float) for side in ("image", "ground"))
    line = replace(GATE, speed_limit=30, ground=fit(image, ground), unit=SpeedUnit.MPH)
    slow, fast = (raised(crossing(0, 0, speed=kmh / 3.6), line) for kmh in (28, 32))

    assert not slow
    assert fast[0].reason == "A person crossed “Gate” forward at 20 mph, over the limit of 19 mph."
