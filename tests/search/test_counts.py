from datetime import UTC, datetime

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analytics.models.site import Site
from analytics.search import places
from analytics.simulation import Route
from analytics.tracks import simplified
from analytics.tracks.batches import Batch
from tests.support.search import DOWN_THE_MIDDLE, MIDDLE, ask, classed, rightwards, table
from tests.support.tracks import Recorder, track_along

CAR = {"size": (0.2, 0.12)}


def crossings(client, camera, line=DOWN_THE_MIDDLE, **filters):
    return ask(client, camera, "crossings", line=line, **filters)


def test_forward_is_left_to_right_across_a_line_drawn_downwards(recorder, viewer, camera):
    recorder.add(rightwards(), rightwards(20), Route.across(0.6, 40, -0.1, margin=0))

    assert crossings(viewer, camera) == {"forward": 2, "backward": 1}
    assert crossings(viewer, camera, "0.5,1,0.5,0") == {"forward": 1, "backward": 2}


def test_a_line_ends_at_its_ends_and_is_crossed_by_the_feet(recorder, viewer, camera):
    recorder.add(rightwards(y=0.5))

    assert crossings(viewer, camera, "0.5,0.49,0.5,0.6")["forward"] == 1
    assert crossings(viewer, camera, "0.5,0.3,0.5,0.49")["forward"] == 0


def test_what_trembles_on_a_line_counts_once_and_what_turns_back_counts_both_ways(recorder, viewer, camera):
    recorder.add(Route.at(0, 0.5).to(0.5, 0.5).tremble(20, reach=0.012).to(1, 0.5), **CAR, jitter=0.003)
    assert crossings(viewer, camera) == {"forward": 1, "backward": 0}

    recorder.add(Route.at(0, 0.5).to(0.5, 0.5).tremble(20, reach=0.012).to(0, 0.5), **CAR)
    recorder.add(Route.at(0.49, 0.5).tremble(20, reach=0.012).to(0.51, 0.5), **CAR)
    assert crossings(viewer, camera) == {"forward": 1, "backward": 0}

    recorder.add(Route.at(0, 0.5).to(0.7, 0.5).to(0, 0.5))
    assert crossings(viewer, camera) == {"forward": 2, "backward": 1}


def test_a_track_that_grows_is_counted_as_it_now_stands(recorder, viewer, camera):
    recorder.add(rightwards().until(3))
    recorder.write_index()
    assert crossings(viewer, camera)["forward"] == 0

    recorder.numbers = iter([1])
    recorder.add(rightwards())
    assert crossings(viewer, camera)["forward"] == 1


points = st.tuples(st.floats(0.02, 0.98), st.floats(0.15, 0.98))


def as_batch(corners):
    route = Route.at(*corners[0]).wait(0.1).through(*corners[1:])
    track = track_along(1, route, jitter=0.001)
    return track.points, Batch.of(simplified.simplify(track.points))


@given(st.lists(points, min_size=2, max_size=8))
def test_a_simplified_path_stays_within_its_tolerance_of_the_track(corners):
    track, batch = as_batch(corners)
    t, x, y = simplified.path(batch.corners).T

    away = np.interp(track["t"], t, x) - track["x"], np.interp(track["t"], t, y) - track["y"] - track["h"] / 2
    assert np.hypot(*away).max() < simplified.TOLERANCE * 1.05


@given(st.lists(points, min_size=1, max_size=8))
def test_crossings_of_a_line_right_across_alternate_and_end_on_the_far_side(corners):
    _, batch = as_batch([(0.1, 0.5), *corners, (0.9, 0.5)])
    ways = batch.meet(np.arange(1), ((0.5, 0), (0.5, 1)))["way"].tolist()

    assert ways == [1, -1] * (len(ways) // 2) + [1]


@given(st.lists(points, min_size=2, max_size=8))
def test_stays_in_a_notched_region_hold_every_moment_inside_it_and_none_far_away(corners):
    _, batch = as_batch(corners)
    region = ((0.2, 0.3), (0.8, 0.3), (0.8, 0.9), (0.5, 0.5), (0.2, 0.9))
    t, x, y = simplified.path(batch.corners).T
    stays = batch.meet(np.arange(1), region)

    for moment in np.linspace(0, t[-1], 60):
        place = np.interp(moment, t, x), np.interp(moment, t, y)
        depth = cv2.pointPolygonTest(np.array(region, np.float32), place, True)
        staying = ((stays["t"] <= moment) & (moment <= stays["t"] + stays["stay"] + 1e-6)).any()
        assert staying if depth > 1e-3 else not staying or depth > -0.04


def test_intervals_without_footage_are_gaps_and_quiet_ones_are_zeros(recorder, viewer, camera):
    recorder.watched(0, 1800)
    recorder.watched(2700, 3000)
    recorder.add(rightwards(10), rightwards(890), rightwards(2800))

    items = ask(viewer, camera, "counts", line=DOWN_THE_MIDDLE, interval="quarter")["items"]

    assert [item["forward"] for item in items] == [2, 0, None, 1]
    assert [item["analysed_s"] for item in items] == [900, 900, 0, 300]
    minutes = ask(viewer, camera, "counts", line=DOWN_THE_MIDDLE, interval="minute")["items"]
    assert [(n, item["total"]) for n, item in enumerate(minutes) if item["total"]] == [
        (0, 1),
        (14, 1),
        (46, 1),
    ]


@pytest.mark.parametrize(("day", "hours"), [((2026, 3, 28, 23), 23), ((2026, 10, 24, 22), 25)])
def test_days_on_which_the_clocks_change_have_all_their_hours(camera, viewer, day, hours):
    Site.objects.update_or_create(id=1, defaults={"time_zone": "Europe/Berlin"})
    recorder = Recorder(camera, datetime(*day, tzinfo=UTC))
    recorder.watched(0, 48 * 3600)
    recorder.add(*(rightwards(hour * 3600 + 60) for hour in range(48)))
    days = ask(viewer, camera, "counts", interval="day")["items"]
    bounds = {"since": days[0]["start"], "until": days[0]["end"], "interval": "hour"}

    assert [item["total"] for item in days[:2]] == [hours, min(48 - hours, 24)]
    assert [item["total"] for item in ask(viewer, camera, "counts", **bounds)["items"]] == [1] * hours
    chart = viewer.get(f"/cameras/{camera.id}/counts", bounds).context["figures"]["by-class"]
    assert len(set(chart["data"][0]["x"])) == hours


@pytest.mark.parametrize(
    ("interval", "starts", "totals"),
    [
        ("week", ["2026-10-18T22", "2026-10-25T23", "2026-11-01T23"], [1, 7, 1]),
        ("month", ["2026-09-30T22", "2026-10-31T23"], [7, 2]),
    ],
)
def test_weeks_and_months_begin_at_the_site_s_midnight(camera, viewer, interval, starts, totals):
    Site.objects.update_or_create(id=1, defaults={"time_zone": "Europe/Berlin"})
    recorder = Recorder(camera, datetime(2026, 10, 25, 12, tzinfo=UTC))
    recorder.watched(0, 8 * 86400 + 3600)
    recorder.add(*(rightwards(day * 86400) for day in range(9)))

    items = ask(viewer, camera, "counts", interval=interval)["items"]

    assert [(item["start"][:13], item["total"]) for item in items] == list(zip(starts, totals, strict=True))


@pytest.mark.parametrize(("page", "figure"), [("counts", "by-class"), ("visits", "by-day")])
def test_footage_decades_apart_is_charted_by_month(recorder, viewer, camera, page, figure):
    for at in (-9000 * 86400, 0):
        recorder.watched(at, at + 600)
        recorder.add(rightwards(at + 60))

    shown = viewer.get(f"/cameras/{camera.id}/{page}", {"period": "all", "region": MIDDLE}).context
    (bars,) = shown["figures"][figure]["data"]

    assert (bars["x"][0], bars["x"][-1], shown["interval"]) == ("Oct 2001", "Jun 2026", "month")
    assert bars["y"] == [1, *[None] * 295, 1]


def test_hours_begin_on_the_site_s_hour_in_a_zone_that_is_off_by_a_part_of_one(recorder, viewer, camera):
    Site.objects.update_or_create(id=1, defaults={"time_zone": "Asia/Kathmandu"})
    recorder.watched(0, 1800)
    recorder.add(rightwards(60), rightwards(1000))

    items = ask(viewer, camera, "counts", interval="hour")["items"]

    assert [(item["start"], item["total"]) for item in items] == [
        ("2026-06-01T11:15:00Z", 1),
        ("2026-06-01T12:15:00Z", 1),
    ]


def test_a_region_has_occupancy_and_stays(recorder, viewer, camera):
    recorder.watched(0, 1800)
    recorder.add(Route.at(0, 0.5, 600, speed=0.1).to(0.5, 0.5).wait(598).to(1, 0.5), rightwards())

    counted = ask(viewer, camera, "counts", region=MIDDLE, interval="quarter")

    assert [item["total"] for item in counted["items"]] == [2, 0]
    assert [item["mean_present"] for item in counted["items"]] == pytest.approx(
        [298 / 900, 304 / 900], abs=0.002
    )
    assert counted["mean_stay_s"] == pytest.approx(301, abs=0.1)
    assert counted["median_stay_s"] == pytest.approx(2, rel=0.02)


def test_counts_are_split_by_class_and_leave_out_clutter(recorder, viewer, camera):
    cars = classed(recorder.add(rightwards(), rightwards(5)), "Cars")
    classed(recorder.add(rightwards(9)), "Leaves", clutter=True)
    recorder.add(rightwards(12))

    counted = ask(viewer, camera, "counts", line=DOWN_THE_MIDDLE)

    assert [(row["name"], row["forward"]) for row in counted["classes"]] == [
        ("Cars", 2),
        ("Not classified", 1),
    ]
    assert counted["items"][0]["classes"][str(cars.id)]["forward"] == 2
    assert crossings(viewer, camera, clutter=True)["forward"] == 4


def test_trips_run_from_the_first_place_met_to_the_last(recorder, operator, camera):
    recorder.add(rightwards(), rightwards(5), Route.at(0.5, 0.1).to(0.5, 0.5).to(0, 0.5))

    def trips(**between):
        rows = ask(operator, camera, "trips", **between)["items"]
        return {(row["origin"], row["destination"]): row["total"] for row in rows if row["total"]}

    assert trips() == {("Left", "Right"): 2, ("Top", "Left"): 1}
    for name, x in (("West", 0.2), ("East", 0.8)):
        place = {"name": name, "points": [[x, 0], [x, 1]]}
        assert operator.post(f"/api/cameras/{camera.id}/places", place, "application/json").status_code == 201
    assert trips(between="places") == {("West", "East"): 2}


def test_maps_show_where_things_pass_stand_and_head(recorder, viewer, camera):
    recorder.add(rightwards(y=0.51), Route.at(1, 0.51, speed=0.1).to(0.26, 0.51).wait(100).to(0, 0.51))

    drawn = ask(viewer, camera, "maps")
    presence, dwell = np.array(drawn["presence"]), np.array(drawn["dwell"])

    assert presence[18].tolist() == [2] * 64 and presence.sum() == 128
    assert dwell[18, 16] == dwell.sum() == pytest.approx(100, abs=0.5)
    assert {arrow["degrees"] for arrow in drawn["flow"]} == {0, 180}
    assert np.sum(ask(viewer, camera, "maps", since="2026-06-01T12:01")["dwell"]) == pytest.approx(
        47.4, abs=0.5
    )


@pytest.mark.parametrize(
    "line", ["", "0.5,0,0.5", "a,b,c,d", "0.5,0.5,0.5,0.5", "320,0,320,240", "nan,0,1,1"]
)
def test_a_bad_line_is_refused_with_a_sentence(viewer, camera, line):
    reply = viewer.get(f"/api/cameras/{camera.id}/crossings", {"line": line})

    assert reply.status_code == 400 and reply.json()["detail"].endswith(".")


def test_a_period_with_no_footage_has_no_total_and_a_period_keeps_the_gaps_at_its_ends(
    recorder, viewer, camera
):
    recorder.watched(3600, 7200)
    places.save(camera, "Gate", ((0.5, 0), (0.5, 1)))
    morning = {"since": "2026-06-01T08:00", "until": "2026-06-01T10:00"}

    assert ask(viewer, camera, "counts", **morning)["total"] is None
    assert {
        row["total"]
        for name in ("counts", "places", "trips")
        for row in table(viewer, camera, name, **morning)
    } == {""}
    hours = ask(viewer, camera, "counts", since="2026-06-01T11:00", until="2026-06-01T15:00", interval="hour")
    assert (hours["total"], [item["total"] for item in hours["items"]]) == (0, [None, None, 0, None])
    camera.frames_analyzed = 1
    camera.save()
    for name in ("search", "visits", "counts", "maps"):
        assert "No footage in this period" in viewer.get(f"/cameras/{camera.id}/{name}", morning).text


def test_heading_is_the_way_through_the_place_and_direction_that_of_the_whole_track(recorder, viewer, camera):
    recorder.add(
        Route.at(0.3, 0.5).to(0.7, 0.5).to(0.7, 0.9).to(0.1, 0.9), Route.at(0.45, 0.1).to(0.55, 0.95)
    )

    def total(**filters):
        return ask(viewer, camera, "counts", **filters)["total"]

    assert (total(region=MIDDLE, heading="right"), total(region=MIDDLE, direction="right")) == (1, 0)
    assert (total(line=DOWN_THE_MIDDLE, heading="right"), total(line=DOWN_THE_MIDDLE, heading="left")) == (
        2,
        1,
    )
