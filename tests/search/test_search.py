from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from analytics.models.tracks import Track
from analytics.search import places, scan
from analytics.simulation import Route
from analytics.tracks import archive, index, writer
from tests.support.search import DOWN_THE_MIDDLE, MIDDLE, ask, classed, rightwards, table
from tests.support.tracks import NOON, Recorder

PAGES = ("search", "visits", "counts", "maps", "report")
TRUCK = {"size": (0.3, 0.2)}


def found(client, camera, what="search", **filters):
    return [item["track_id"] for item in ask(client, camera, what, **filters)["items"]]


def test_each_filter_finds_its_own_track(recorder, viewer, camera):
    usual, fast, back, down, waits = recorder.add(
        rightwards(),
        rightwards(100, speed=0.4),
        rightwards(200, speed=-0.1),
        Route.at(0.9, 0.2, 300, speed=0.1).to(0.9, 0.9),
        Route.at(0, 0.5, 400, speed=0.1).to(0.5, 0.5).wait(60).to(1, 0.5),
    )
    (large,) = recorder.add(rightwards(500), **TRUCK)
    Track.objects.filter(id=usual.id).update(unusual=7)
    people, trucks = classed([back], "People"), classed([large], "Trucks", "shape")

    for track, filters in [
        (fast, {"min_speed": 20}),
        (back, {"direction": "left"}),
        (back, {"line": DOWN_THE_MIDDLE, "direction": "backward"}),
        (back, {"activity": people.id}),
        (down, {"direction": "down"}),
        (down, {"region": "0.8,0.6,1,0.6,1,1"}),
        (down, {"since": "2026-06-01T12:04", "until": "2026-06-01T14:06+02:00"}),
        (waits, {"region": MIDDLE, "min_stay": 30}),
        (large, {"min_size": 3}),
        (large, {"shape": trucks.id}),
        (usual, {"min_unusual": 2.5}),
    ]:
        assert found(viewer, camera, **filters) == [track.id], filters


def test_paging_gives_every_track_once_across_the_index_s_pages(recorder, viewer, camera, monkeypatch):
    monkeypatch.setattr(index, "PAGE_IDS", 4)
    rows = recorder.add(*(rightwards(n * 7 % 23) for n in range(23)))
    recorder.write_index()

    pages = [found(viewer, camera, limit=5, offset=offset) for offset in range(0, 30, 5)]

    assert [each for page in pages for each in page] == [
        row.id for row in sorted(rows, key=lambda r: -r.start_s)
    ]
    assert ask(viewer, camera, "search", limit=1)["count"] == 23


def test_more_like_this_ranks_by_path_then_pace_and_size(recorder, viewer, camera):
    back, fast, twin, model = recorder.add(
        rightwards(speed=-0.1), rightwards(speed=0.3), rightwards(y=0.52), rightwards()
    )

    assert found(viewer, camera, like=model.id) == [model.id, twin.id, fast.id, back.id]


def test_the_latest_day_follows_the_footage_and_says_that_it_lacks_what_has_no_date(recorder, viewer, camera):
    recorder.watched(0, 3 * 86400)
    _, recent = recorder.add(rightwards(), rightwards(3 * 86400 - 60))
    (undated,) = Recorder(camera, origin=None).add(rightwards())
    recorder.write_index()

    assert found(viewer, camera, period="day") == [recent.id]
    assert ask(viewer, camera, "search", period="day")["left_out"]["undated"] == 1
    assert undated.id in found(viewer, camera)
    assert found(viewer, camera, since="2026-06-02T00:00") == [recent.id]
    assert ask(viewer, camera, "counts")["undated"] == 1


def test_one_who_comes_back_makes_two_visits_and_one_on_the_edge_makes_one(recorder, viewer, camera):
    twice, hovering = recorder.add(
        Route.at(0, 0.5).to(0.5, 0.5).to(0.1, 0.5).to(0.5, 0.5).to(0, 0.5),
        Route.at(0, 0.5, 100).to(0.4, 0.5).tremble(10, reach=0.008).to(0, 0.5),
    )

    assert found(viewer, camera, "visits", region=MIDDLE) == [hovering.id, twice.id, twice.id]
    assert found(viewer, camera, region=MIDDLE) == [hovering.id, twice.id]


@pytest.fixture
def docked(recorder):
    """The tracker lets go of a truck after ten minutes."""
    return recorder.add(Route.at(0, 0.5, speed=0.1).to(0.5, 0.5).wait(600), **TRUCK)[0]


def leave(recorder):
    recorder.add(Route.at(0.5, 0.5, 700).to(0.5, 0.9))  # its driver
    recorder.add(rightwards(900), **TRUCK)  # another, which passes in front
    return recorder.add(Route.at(0.75, 0.5, 3607.5, speed=0.1).to(1, 0.5), **TRUCK)[0]


def test_a_truck_docked_for_an_hour_is_one_visit(recorder, docked, viewer, camera):
    def visits():
        return ask(viewer, camera, "visits", region=MIDDLE, min_size=3, order="oldest")["items"]

    assert [visit["departure"] for visit in visits()] == [None]
    recorder.write_index()
    leave(recorder)

    assert [round(visit["stay_s"]) for visit in visits()] == [3603, 2]
    assert visits()[0]["departure"].startswith("2026-06-01T13:00:0")
    assert ask(viewer, camera, "crossings", line="0.8,0,0.8,1")["forward"] == 2


def test_a_departure_stands_alone_once_its_arrival_is_deleted(recorder, docked, viewer, camera, monkeypatch):
    monkeypatch.setattr(index, "PAGE_IDS", 1)
    departure = leave(recorder)
    recorder.write_index()
    assert departure.id not in found(viewer, camera)

    writer.delete(Track.objects.filter(id=docked.id))

    assert departure.id in found(viewer, camera) and docked.id not in found(viewer, camera)


def test_counts_and_maps_outlive_expired_tracks(recorder, docked, viewer, camera):
    recorder.watched(0, 4000)
    leave(recorder)
    trucks, lorries = classed([docked], "Trucks"), classed(recorder.add(rightwards(3800)), "Lorries")
    before = ask(viewer, camera, "counts", line="0.8,0,0.8,1"), ask(viewer, camera, "maps")

    for seconds in (1, 1000):
        writer.expire(Track.objects.filter(started_at__lt=NOON + timedelta(seconds=seconds)))
        recorder.write_index()

    assert (ask(viewer, camera, "counts", line="0.8,0,0.8,1"), ask(viewer, camera, "maps")) == before
    assert ask(viewer, camera, "search")["count"] == Track.objects.count() == 1
    archive.relabel(camera.id, "activity", trucks.id, lorries.id)
    assert ask(viewer, camera, "counts", activity=lorries.id)["total"] == 2


def test_a_page_that_changes_while_it_is_written_stays_blank(recorder, viewer, camera):
    recorder.add(rightwards())
    page = index.blank_pages().get()
    recorder.add(rightwards(5))
    index.write(page)

    assert index.blank_pages().exists()


@pytest.mark.parametrize("name", ["=SUM(A1)", "+1", "-1", "@A1", "a;=1+1"])
def test_names_stay_text_in_a_spreadsheet(recorder, viewer, camera, name):
    classed(recorder.add(rightwards()), name)
    safe = name.replace(";", ";'") if ";" in name else f"'{name}"

    assert table(viewer, camera, "search")[0]["activity"] == safe
    assert table(viewer, camera, "class-counts")[0]["name"] == safe
    assert table(viewer, camera, "counts")[0][f"{safe}: total"] == "1"


def test_tables_export_with_gaps_left_empty(recorder, viewer, camera):
    recorder.watched(0, 900)
    recorder.watched(1800, 2700)
    recorder.add(rightwards())
    places.save(camera, "Gate", ((0.5, 0), (0.5, 1)))

    assert [row["total"] for row in table(viewer, camera, "counts", interval="quarter")] == ["1", "", "0"]
    assert table(viewer, camera, "places") == [
        {"name": "Gate", "total": "1", "forward": "1", "backward": "0"}
    ]
    assert {"origin": "Left", "destination": "Right", "total": "1"} in table(viewer, camera, "trips")
    (visit,) = table(viewer, camera, "visits", region="0.41,0,0.61,0,0.61,1,0.41,1")
    assert (visit["arrival"], visit["departure"]) == (
        "2026-06-01 12:00:04+00:00",
        "2026-06-01 12:00:06+00:00",
    )


@pytest.mark.parametrize("page", PAGES)
def test_a_page_s_queries_do_not_grow_with_what_it_shows(recorder, viewer, camera, page):
    def queries(more):
        for n in more:
            rows = recorder.add(rightwards(n * 60), Route.at(0.2, 0.2, n * 60).to(0.2, 0.9).wait(30))
            Track.objects.update(unusual=3)
            classed(rows, f"Activity {n}"), classed(rows, f"Shape {n}", "shape")
            places.save(camera, f"Place {n}", ((0.5, n / 20), (0.5, 1)))
            camera.alarms.create(kind="loitering", key=n, raised_at=NOON)
        recorder.watched(0, 3600)
        recorder.write_index()
        viewer.get("/healthz")
        scan.clear_cache()
        with CaptureQueriesContext(connection) as captured:
            assert viewer.get(f"/cameras/{camera.id}/{page}").status_code == 200
        return len(captured)

    assert queries(range(2)) == queries(range(2, 12))


@pytest.mark.parametrize("page", PAGES)
def test_pages_open_on_a_new_camera_and_only_for_those_who_may_see_it(viewer, outsider, camera, page):
    assert viewer.get(f"/cameras/{camera.id}/{page}").status_code == 200
    assert outsider.get(f"/cameras/{camera.id}/{page}").status_code == 404
    assert outsider.get(f"/api/cameras/{camera.id}/{page}").status_code == 404


@pytest.mark.parametrize(
    "asked",
    [
        {"since": "yesterday"},
        {"since": "9999-12-31T23:59"},
        {"since": "2026-06-02T00:00", "until": "2026-06-01T00:00"},
        {"min_speed": "5", "max_speed": "1"},
        {"min_size": "nan"},
        {"direction": "forward"},
        {"region": "0,0,0.5,0.5,1,1"},
        {"footage": "9" * 30},
        {"page": "0"},
    ],
)
def test_a_query_that_makes_no_sense_is_shown_with_the_reason(viewer, camera, asked):
    reply = viewer.get(f"/cameras/{camera.id}/search", asked)

    assert reply.status_code == 400 and reply.context["error"].endswith(".")


def test_only_operators_save_and_delete_places(viewer, operator, outsider, camera):
    url, gate = f"/api/cameras/{camera.id}/places", {"name": "Gate", "points": [[0.5, 0], [0.5, 1]]}
    replies = [
        client.post(url, gate, "application/json") for client in (viewer, outsider, operator, operator)
    ]

    assert [reply.status_code for reply in replies] == [403, 404, 201, 400]
    deleted = [
        client.delete(f"/api/places/{replies[2].json()['id']}") for client in (viewer, outsider, operator)
    ]
    assert [reply.status_code for reply in deleted] == [403, 404, 204]


def test_the_report_keeps_to_its_day(recorder, viewer, camera):
    recorder.watched(0, 2 * 86400)
    _, odd, later = recorder.add(rightwards(), rightwards(3700), rightwards(86400))
    Track.objects.filter(id__in=[odd.id, later.id]).update(unusual=5)
    for day in range(2):
        camera.alarms.create(kind="tamper", key=day, state="confirmed", raised_at=NOON + timedelta(days=day))

    report = ask(viewer, camera, "report", day="2026-06-01")

    assert [hour["total"] for hour in report["hours"]] == [None] * 12 + [1, 1] + [0] * 10
    assert report["alarms"] == [{"kind": "tamper", "total": 1, "confirmed": 1, "dismissed": 0}]
    assert [match["track_id"] for match in report["unusual"]] == [odd.id]
