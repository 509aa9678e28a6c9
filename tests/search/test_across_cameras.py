"""Find, Review and the report, over several cameras."""

import re
from datetime import UTC, datetime, time, timedelta
from html import unescape
from urllib.parse import urljoin
from uuid import uuid4

import numpy as np
import pytest
from django.utils import timezone

from analytics.alarms import alarms
from analytics.models.cameras import Camera
from analytics.models.site import Site
from analytics.search import lanes, places
from analytics.search.filters import Filters
from analytics.simulation import Route
from analytics.tracks import index
from analytics.vision import descriptors
from analytics.vision.records import Colour, Kind, Label
from analytics.web.charts.lanes import drawing
from tests.support.search import DOWN_THE_MIDDLE, ask, classed, rightwards
from tests.support.tracks import NOON, Recorder

BINS = {Colour.RED: 9, Colour.BLUE: 13, Colour.BLACK: 0, Colour.WHITE: 7}


def dressed(top, legs, label=Label.PERSON):
    histogram = np.zeros((descriptors.BANDS, descriptors.BINS))
    histogram[:3, BINS[top]] = histogram[3:, BINS[legs]] = 1
    return {"label": label, "colours": (top, legs), "descriptor": descriptors.encode(histogram)}


@pytest.fixture
def gate(recorder):
    return recorder


@pytest.fixture
def yard(db):
    return Recorder(Camera.objects.create(name="Yard"))


def search(client, **filters):
    reply = client.get("/api/search", filters)
    assert reply.status_code == 200, reply.content
    return reply.json()


def ids(client, **filters):
    return [item["id"] for item in search(client, **filters)["items"]]


def shown(page):
    assert page.status_code == 200, page.text
    return list(map(int, re.findall(r'id="match-(\d+)"', page.text)))


def test_the_red_car_is_found_on_whichever_camera_saw_it(gate, yard, viewer):
    red_car = {"label": Label.CAR, "colours": (Colour.RED,)}
    (first,) = gate.add(rightwards(0), **red_car)
    (second,) = yard.add(rightwards(60), **red_car)
    yard.add(rightwards(120), label=Label.CAR, colours=(Colour.BLUE,))
    gate.add(rightwards(180), **dressed(Colour.RED, Colour.BLACK))

    assert ids(viewer, label="car", colour="red") == [second.id, first.id]
    assert ids(viewer, label="car", colour="red", camera=gate.camera.id) == [first.id]
    assert ids(viewer, colour="red", since="2026-06-01T12:00:30Z", until="2026-06-01T12:02:00Z") == [
        second.id
    ]
    assert shown(viewer.get("/find?label=car&colour=red")) == [second.id, first.id]
    item = search(viewer, label="car", colour="red")["items"][0]
    assert (item["camera_id"], item["label"], item["colours"]) == (yard.camera.id, "car", ["red"])


def test_people_find_only_what_their_own_cameras_saw(gate, yard, outsider):
    (own,), (hidden,) = (it.add(rightwards(), **dressed(Colour.RED, Colour.BLACK)) for it in (gate, yard))
    gate.watched(0, 60), yard.watched(0, 60)
    place = places.save(yard.camera, "Yard's door", ((0.5, 0), (0.5, 1)))
    assert search(outsider)["count"] == 0
    assert "No cameras yet" in outsider.get("/review").text
    outsider.user.cameras.add(gate.camera)

    assert ids(outsider) == [own.id]
    for address in "/review", "/find", "/review/report", f"/review/viewer?track={own.id}", "/api/report":
        page = outsider.get(address)
        assert page.status_code == 200 and "Yard" not in page.text
    for address in "/api/search", "/review", "/find":
        for query in f"camera={yard.camera.id}", f"place={place.id}":
            assert outsider.get(f"{address}?{query}").status_code == 404
    for address in f"/find?like={hidden.id}", f"/review/viewer?track={hidden.id}":
        assert outsider.get(address).status_code == 404


@pytest.mark.parametrize("seed", range(3))
def test_all_cameras_together_give_what_each_gives_alone(gate, yard, viewer, monkeypatch, seed):
    monkeypatch.setattr(index, "PAGE_IDS", 8)
    random = np.random.default_rng(seed)
    for n in range(40):
        looks = dressed(Colour.RED, Colour.BLUE) if n % 3 else {"label": Label.CAR}
        rows = (gate, yard)[random.integers(2)].add(rightwards(random.uniform(0, 600)), **looks)
        if n % 4 == 0:
            classed(rows, f"Leaves {n}", clutter=True)
        if n == 25:
            gate.write_index()

    for filters in {}, {"label": "car"}, {"since": "2026-06-01T12:03Z", "until": "2026-06-01T12:07Z"}:
        alone = [ask(viewer, it.camera, "search", **filters) for it in (gate, yard)]
        together = search(viewer, **filters)
        merged = sorted((item for it in alone for item in it["items"]), key=lambda it: it["arrival"])
        assert [it["id"] for it in together["items"]] == [it["track_id"] for it in reversed(merged)]
        assert together["left_out"]["clutter"] == sum(it["left_out"]["clutter"] for it in alone)


def test_a_place_implies_its_camera_and_a_drawn_line_needs_one(gate, yard, viewer):
    gate.add(rightwards())
    (there,) = yard.add(rightwards())
    place = places.save(yard.camera, "Door", ((0.5, 0), (0.5, 1)))

    assert (
        ids(viewer, place=place.id) == ids(viewer, line=DOWN_THE_MIDDLE, camera=yard.camera.id) == [there.id]
    )
    assert "choose one camera" in viewer.get(f"/api/search?line={DOWN_THE_MIDDLE}").json()["detail"]
    refused = viewer.get(f"/find?place={place.id}&camera={gate.camera.id}")
    assert refused.status_code == 400 and "That place is on Yard" in refused.text


def test_more_like_this_ranks_by_appearance_and_says_what_matched(gate, yard, viewer):
    example, companion = gate.add(rightwards(0), rightwards(1), **dressed(Colour.RED, Colour.BLACK))
    (car,) = yard.add(rightwards(0), **dressed(Colour.RED, Colour.BLACK, Label.CAR))
    (stranger,) = yard.add(rightwards(9), **dressed(Colour.BLUE, Colour.WHITE))
    (same,) = yard.add(rightwards(30), **dressed(Colour.RED, Colour.BLACK))
    (top_only,) = gate.add(rightwards(60), **dressed(Colour.RED, Colour.BLUE))
    (resumed,) = gate.add(Route.across(0.5, 11, -0.1, margin=0), **dressed(Colour.RED, Colour.BLACK))

    items = {item["id"]: item for item in search(viewer, like=example.id)["items"]}

    assert list(items) == [it.id for it in (resumed, same, companion, car, top_only, stranger)]
    assert (items[same.id]["similarity"], items[stranger.id]["similarity"]) == (1, 0)
    assert [items[it.id]["matched_on"][-1] for it in (resumed, companion)] == [
        "path joins up",
        "but seen with it",
    ]
    scores = [item["similarity"] for item in items.values()]
    assert scores == sorted(scores, reverse=True)
    assert [items[it.id]["matched_on"] for it in (same, top_only, stranger)] == [
        *(["red top", "black legs"], ["red top"], [])
    ]
    assert "Red top, black legs" in viewer.get(f"/find?like={example.id}").text


def test_a_track_with_no_stored_appearance_is_compared_by_path_and_the_page_says_so(gate, yard, viewer):
    example, twin, other = gate.add(rightwards(0), rightwards(30), rightwards(60, y=0.9))
    yard.add(rightwards(0))

    page = viewer.get(f"/find?like={example.id}")

    assert shown(page) == [twin.id, other.id] and "Its appearance was not stored" in page.text


def test_last_night_crosses_midnight_on_the_site_s_clock(camera, yard, viewer):
    Site.objects.update_or_create(id=1, defaults={"time_zone": "Asia/Kolkata"})
    zone = Site.get().zone
    midnight = datetime.combine(timezone.now().astimezone(zone).date(), time(), zone).astimezone(UTC)
    night = Recorder(camera, midnight)
    night.watched(-7 * 3600, 9 * 3600)
    _, *inside, _ = night.add(*(rightwards(3600 * hour) for hour in (-6.1, -5.9, 0.5, 7.9, 8.1)))
    alarm = alarms.raise_for_track(inside[1], Kind.UNUSUAL_PATH, "Against the usual direction here")

    page = viewer.get("/review?period=night")
    report = viewer.get("/api/report?period=night").json()

    assert shown(page) == [track.id for track in inside]
    assert page.text.count(f'data-show="alarm={alarm.id}"') == 2  # in its lane, and as a picture
    assert (report["tracks"], len(report["hours"]), report["analysed_s"]) == (3, 14, 14 * 3600)
    assert [(it["name"], it["tracks"], it["alarms"]) for it in report["cameras"]] == [
        *(("Gate", 3, 1), ("Yard", None, 0))
    ]
    assert ask(viewer, camera, "report", period="night")["tracks"] == 3
    assert "18:00 to" in viewer.get(f"/cameras/{camera.id}/report?period=night").text


def test_the_links_of_review_and_its_report_lead_to_what_they_promise(gate, yard, viewer):
    for recorder in gate, yard:
        recorder.watched(0, 60)
        alarms.raise_for_track(*recorder.add(rightwards()), Kind.UNUSUAL_PATH, "Against the usual direction")
    file = gate.camera.footage.create(name="undated.mp4", size=1, duration=60, run=uuid4())
    (undated,) = Recorder(gate.camera, None, file).add(rightwards())
    Recorder(Camera.objects.create(name="Not chosen")).add(rightwards())
    asked = {"camera": [gate.camera.id, yard.camera.id], "period": "week"}

    def followed(address, text):
        link = re.search(f'href="([^"]*)">{text}', viewer.get(address, asked).text)[1]
        return viewer.get(urljoin(address, unescape(link)))

    assert "2 alarms" in followed("/review", "Give verdicts").text
    for address in "/review", "/review/report":
        found = shown(followed(address, "Show all time"))
        assert len(found) == 3 and undated.id in found
    two_days = {"since": NOON - timedelta(days=1), "until": NOON + timedelta(days=1)}
    assert viewer.get("/review", two_days).text.count(">1 Jun 2026<") == 2


def test_a_lane_shows_when_there_was_footage_and_when_something_was_in_view(gate, yard):
    gate.watched(0, 120), yard.watched(60, 240)
    gate.add(rightwards(20.5), rightwards(25.5))
    yard.add(rightwards(235.5))
    cameras, start = [yard.camera, gate.camera], NOON.timestamp()
    query = Filters(since=NOON, until=NOON + timedelta(seconds=240)).query(*cameras)

    of_yard, of_gate = lanes.of(cameras, query, query.period)

    assert lanes.extent(Filters().query(*cameras)) == (start, start + 240)
    assert (of_gate.tracks, of_gate.analysed_s, of_yard.tracks, of_yard.analysed_s) == (2, 120, 1, 180)
    assert of_gate.activity[19:38].tolist() == [0] + [1] * 5 + [2] * 6 + [1] * 5 + [0] * 2
    assert np.flatnonzero(of_yard.activity).tolist() == list(range(235, 240))


@pytest.mark.parametrize("seconds", [5, 90, 3600, 14 * 3600, 3 * 86400, 400 * 86400])
def test_an_axis_of_any_length_has_a_few_round_ticks(seconds):
    with timezone.override("Asia/Kathmandu"):
        ticks = drawing([], (NOON.timestamp() + 7, NOON.timestamp() + 7 + seconds))["ticks"]
    assert 4 <= len(ticks) <= 13 and float(ticks[-1][1].rstrip("%")) < 94
    assert seconds < 14 * 3600 or not any(re.search(r":(?!00)", label) for label, _ in ticks)


def test_a_click_near_a_track_chooses_it_and_shows_what_the_other_cameras_saw(gate, yard, viewer):
    gate.watched(0, 600), yard.watched(0, 600)
    _, near = gate.add(rightwards(100), rightwards(200))
    meanwhile, later = yard.add(rightwards(203), rightwards(400))

    def click(seconds):
        at = NOON.timestamp() + seconds
        return viewer.get("/review/viewer", {"camera": gate.camera.id, "at": at, "within": 30}).text

    assert f'data-showing="track={near.id}"' in click(180)
    assert f'"track={meanwhile.id}"' in click(180) and f'"track={later.id}"' not in click(180)
    assert 'data-showing=""' in click(500) and "quiet" in click(500)


@pytest.mark.parametrize("address", ["/review", "/find", "/review/report"])
def test_a_bad_period_is_refused_on_its_page_and_an_open_one_is_shown(gate, viewer, address):
    gate.watched(0, 60), gate.add(rightwards())
    page = viewer.get(address, {"since": "2026-06-02T00:00", "until": "2026-06-01T00:00"})

    assert page.status_code == 400 and "must end after it begins" in page.text
    for query in "since=2026-06-01T00:00", "until=2026-06-02T00:00", "since=2030-01-01T00:00", "period=all":
        assert viewer.get(f"{address}?{query}").status_code == 200
