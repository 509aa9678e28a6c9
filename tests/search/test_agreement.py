"""Pages, CSV files and the API against one brute-force reference, on seeded random tracks and queries."""

from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from random import Random

import pytest

from analytics.models.site import Site
from analytics.models.tracks import Track
from analytics.search import places
from analytics.tracks import index, writer
from analytics.vision.records import Label
from tests.search.reference import LINES, REGIONS, Subject, finder, wander
from tests.support.search import ask, classed, table
from tests.support.tracks import Recorder

# 23:00 in Berlin. Midnight is an hour later, and the clocks go back after four.
ORIGIN = datetime(2026, 10, 24, 21, tzinfo=UTC)
HOURS = 5
LATEST_DAY = 3600, 26 * 3600
QUERIES = 8


class World:
    def __init__(self, camera, random):
        self.camera, self.random = camera, random
        self.subjects = [self._subject() for _ in range(60)]
        self.find = finder(self.subjects)
        dated, undated = Recorder(camera, ORIGIN), Recorder(camera, None)
        dated.watched(0, (HOURS + 1) * 3600)
        rows = [
            (dated if it.dated else undated).add(it.route, label=Label(it.label), colours=it.colours)[0]
            for it in self.subjects
        ]
        self.ids = [row.id for row in rows]
        classed(
            [row for row, it in zip(rows, self.subjects, strict=True) if it.clutter], "Leaves", clutter=True
        )
        writer.expire(
            Track.objects.filter(id__in=[self.ids[n] for n, it in enumerate(self.subjects) if it.expired])
        )
        for page in list(index.blank_pages())[::2]:  # the others are read from their rows
            index.write(page)

    def _subject(self):
        random = self.random
        near_an_hour = 3600 * random.randint(1, HOURS) - 10 * random.randint(0, 100)
        return Subject(
            wander(random, near_an_hour + 2),
            label=random.choice(["person", "car", "unknown"]),
            colours=tuple(random.sample(["red", "blue", "black"], random.randint(0, 2))),
            dated=random.random() < 0.85,
            clutter=random.random() < 0.15,
            expired=random.random() < 0.15,
        )

    def query(self):
        """Its period in seconds, the parameters for that, and its other parameters."""
        random = self.random
        place = random.choice(
            [{}, *({"line": it} for it in LINES), *({"region": it} for it in [*REGIONS] * 2)]
        )
        options = {
            "heading": random.choice(["right", "left", "up", "down", *["forward"] * ("line" in place)]),
            "label": random.sample(["person", "car"], random.randint(1, 2)),
            "colour": "red",
            **dict.fromkeys(["exact", "clutter", "ongoing"], True),
        }
        filters = place | {name: value for name, value in options.items() if random.random() < 0.25}
        since = 3600 * random.randint(1, 3) - random.choice([0, 0, 130])
        span = since, since + 3600 * random.randint(1, 3)
        times = {
            name: (ORIGIN + timedelta(seconds=t)).isoformat()
            for name, t in zip(("since", "until"), span, strict=True)
        }
        return *random.choice(
            [(None, {"period": "all"}), (LATEST_DAY, {"period": "day"}), *[(span, times)] * 2]
        ), filters

    def kept(self, visits):
        return [it for it in visits if not self.subjects[it.track].expired]

    def track_ids(self, visits):
        return sorted(self.ids[it.track] for it in visits)


def tracks(visits):
    return len({it.track for it in visits})


@pytest.fixture(params=range(2))
def world(request, camera, monkeypatch):
    monkeypatch.setattr(index, "PAGE_IDS", 16)
    Site.objects.update_or_create(id=1, defaults={"time_zone": "Europe/Berlin"})
    camera.width, camera.height = 640, 360
    camera.save()
    return World(camera, Random(request.param))


def test_pages_files_and_the_api_agree_with_the_reference(world, viewer):
    for _ in range(QUERIES):
        period, when, filters = world.query()
        check_lists(world, viewer, world.find(period, **filters), when | filters)
        check_counts(world, viewer, period, when, filters)
    check_report(world, viewer)


def page(world, client, name, asked):
    return client.get(f"/cameras/{world.camera.id}/{name}", asked).context


def check_lists(world, client, expected, asked):
    camera, listed = world.camera, world.kept(expected)
    each_visit, each_track = world.track_ids(listed), sorted(set(world.track_ids(listed)))
    for name, ids, total in (("visits", each_visit, len(expected)), ("search", each_track, tracks(expected))):
        reply = ask(client, camera, name, limit=1000, **asked)
        assert sorted(item["track_id"] for item in reply["items"]) == ids, asked
        assert reply["count"] + reply["left_out"]["expired"] == total, asked
        assert sorted(int(row["track_id"]) for row in table(client, camera, name, **asked)) == ids, asked
        assert page(world, client, name, asked)["results"].count == len(ids), asked
    assert ask(client, camera, "maps", **asked)["tracks"] == tracks(expected), asked
    assert sum(int(row["total"]) for row in table(client, camera, "trips", **asked)) == tracks(expected), (
        asked
    )


def check_counts(world, client, period, when, filters):
    camera, expected, asked = world.camera, world.find(period, **filters), when | filters
    reply = ask(client, camera, "counts", by="label", interval="hour", **asked)
    labels = Counter(world.subjects[it.track].label for it in expected)
    dated = [it for it in expected if world.subjects[it.track].dated]

    assert reply["total"] == len(expected), asked
    assert {row["label"]: row["total"] for row in reply["classes"]} == labels, asked
    assert sum(int(row["total"] or 0) for row in table(client, camera, "counts", **asked)) == len(dated), (
        asked
    )
    if "line" in filters:
        assert reply["forward"] == sum(it.way == "forward" for it in expected), asked
    elif expected:
        assert reply["mean_stay_s"] == pytest.approx(sum(it.stay for it in expected) / len(expected), abs=0.1)
    for name in ("clutter", "ongoing"):
        assert reply["left_out"][name] == len(world.find(period, **filters | {name: True})) - len(expected), (
            asked
        )

    counted, visits = (
        page(world, client, "counts", asked | {"interval": "hour"}),
        page(world, client, "visits", asked),
    )
    assert counted["summary"]["total"] == visits["summary"]["total"] == len(expected), asked
    assert sum(filter(None, visits["figures"]["by-hour"]["data"][0]["y"])) == len(dated), asked
    check_bars(world, counted["figures"]["by-class"], filters)


def check_bars(world, figure, filters):
    """Each holds what a query for its own stretch of time finds, as a click on it asks."""
    edges = [edge - ORIGIN.timestamp() for edge in figure["layout"]["meta"]["edges"]]
    for n, span in enumerate(pairwise(edges)):
        height = sum(trace["y"][n] or 0 for trace in figure["data"])
        assert height == len(world.find(span, **filters | ({"ongoing": False} if n else {}))), (span, filters)


def check_report(world, client):
    for outline in (*LINES, *REGIONS):
        places.save(world.camera, outline, places.parse(outline, line=outline in LINES))
    for day, period in (("2026-10-24", (-23 * 3600, 3600)), ("2026-10-25", LATEST_DAY)):
        report = ask(client, world.camera, "report", day=day)
        assert report["tracks"] == len(world.find(period)) > 0
        assert page(world, client, "report", {"day": day})["report"].tracks == report["tracks"]
        for place in report["places"]:
            assert place["total"] == len(world.find(period, line=place["name"]))
