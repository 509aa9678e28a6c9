import re
from html import unescape

import pytest

from analytics.models.places import Place
from analytics.search import places
from analytics.simulation import Route
from analytics.vision.records import Label
from tests.support.search import ask, table
from tests.support.tracks import Recorder

ENDS = {"West": (0, 0.5), "East": (1, 0.5), "South": (0.5, 1), "lost": (0.52, 0.5)}
# Drawn in either order, so that inwards is forward on some and backward on others.
ARMS = {"West": ((0.2, 0.3), (0.2, 0.7)), "East": ((0.8, 0.3), (0.8, 0.7)), "South": ((0.3, 0.8), (0.7, 0.8))}


def drive(origin, destination, t):
    return Route.at(*ENDS[origin], t, 0.1).through((0.5, 0.5), ENDS[destination])


def movements(client, camera, **filters):
    found = ask(client, camera, "study", **filters)["movements"]
    return {(row["origin"], row["destination"]): row["count"] for row in found if row["count"]}


@pytest.fixture
def junction(camera):
    for name, points in ARMS.items():
        places.save(camera, name, points, is_arm=True)
    places.save(camera, "No arm", ((0.1, 0), (0.1, 1)))
    recorder = Recorder(camera)
    quarters = enumerate([1, 2, 4, 3, 3, 1])
    recorder.add(
        *(drive("West", "East", 900 * n + 30 * m) for n, cars in quarters for m in range(cars)),
        label=Label.CAR,
    )
    # The first begins in one quarter and comes in by its arm in the next.
    recorder.add(drive("South", "West", 899), drive("East", "East", 100), label=Label.BUS)
    recorder.add(drive("West", "lost", 200), drive("lost", "South", 210), drive("lost", "lost", 220))
    recorder.watched(0, 6 * 900 + 60)
    return camera


def test_every_track_is_a_movement_or_is_counted_as_not_assigned(viewer, junction):
    found = ask(viewer, junction, "study")

    assert movements(viewer, junction) == {
        ("West", "East"): 14,
        ("South", "West"): 1,
        ("East", "East"): 1,
        ("West", None): 1,
        (None, "South"): 1,
        (None, None): 1,
    }
    assert found["assigned"] + found["unassigned"] == junction.tracks.count()
    assert found["peak_hour"] == {
        "start": "2026-06-01T12:15:00Z",
        "total": 13,
        "factor": 13 / 16,
        "whole": True,
    }
    assert movements(viewer, junction, since="2026-06-01T12:15Z", label="bus") == {("South", "West"): 1}


def test_the_csv_has_every_analysed_quarter(viewer, junction):
    rows = [row for row in table(viewer, junction, "study") if row["label"] == "car"]

    assert [row["count"] for row in rows] == ["1", "2", "4", "3", "3", "1", "0"]
    assert (rows[-1]["start"], rows[-1]["analysed_s"]) == ("2026-06-01 13:30:00+00:00", "60")


def test_each_cell_opens_its_tracks_and_a_corrected_label_moves_one(operator, junction):
    page = operator.get(f"/cameras/{junction.id}/study").text
    cells = re.findall(r'href="([^"]*study/tracks[^"]*)">(?:<strong>)?(\d+)', page)
    opened = [re.findall(r'data-relabel="([^"]*)', operator.get(unescape(link)).text) for link, _ in cells]
    assert len(cells) > 20 and [len(tracks) for tracks in opened] == [int(count) for _, count in cells]

    operator.patch(max(opened, key=len)[0], {"label": "truck"}, "application/json")

    assert [movements(operator, junction, label=it)["West", "East"] for it in ("car", "truck")] == [13, 1]


def test_a_moved_line_takes_its_alarm_along_and_keeps_its_name_unique(operator, junction):
    west = Place.objects.get(name="West")
    zone = {"kind": "line", "name": "West", "place_id": west.id}
    operator.post(f"/api/cameras/{junction.id}/zones", zone, "application/json")

    def change(**fields):
        return operator.patch(f"/api/places/{west.id}", fields, "application/json").status_code

    assert change(points=[[0.3, 0.3], [0.3, 0.7]], forward_name="Eastbound") == 200
    assert [change(name="East"), change(points=[]), change(points=[[0, 0], [1, 0], [1, 1]])] == [400] * 3
    assert junction.zones.get().polygon == [[0.3, 0.3], [0.3, 0.7]]
    assert "Eastbound" in operator.get(f"/cameras/{junction.id}/counts?place={west.id}").text


def test_with_no_arms_or_no_footage_the_page_says_so(operator, camera):
    assert "Name the arms" in operator.get(f"/cameras/{camera.id}/study").text
    assert operator.get(f"/api/cameras/{camera.id}/study").status_code == 400
    for name, points in ARMS.items():
        places.save(camera, name, points, is_arm=True)
    assert "No footage was analysed" in operator.get(f"/cameras/{camera.id}/study").text
