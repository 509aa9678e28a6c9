import re
from datetime import timedelta
from random import Random

import numpy as np
import pytest

from analytics.cameras import cameras
from analytics.models.corrections import Verdict
from analytics.models.tracks import Track
from analytics.simulation import Route
from analytics.tracks import writer
from analytics.vision.records import Label
from tests.support.ground import calibrated, crossing
from tests.support.rows import signed_in
from tests.support.tracks import NOON, Recorder


def journeys(client, **period):
    return sorted(item["track_ids"] for item in client.get("/api/journeys", period).json()["items"])


def judge(client, track, other, same):
    body = {"track_ids": [other], "same": same}
    return client.post(f"/api/tracks/{track}/verdicts", body, "application/json").status_code


def suggested(client, track, side="next"):
    return [item["track_id"] for item in client.get(f"/api/tracks/{track}/suggestions").json()[side]]


def walk_past(wests, walks, clock=0.0, **fields):
    """Each walk's tracks' ids, from west to east. The last camera's clock is ahead."""
    columns = []
    for west in wests:
        origin = NOON + timedelta(seconds=clock * (west == wests[-1]))
        recorder = Recorder(calibrated(f"At {west}", west, **fields), origin)
        columns.append([row.id for row in recorder.add(*(crossing(west, *it) for it in walks), jitter=0.002)])
    return [list(ids) for ids in zip(*columns, strict=True)]


# Two go abreast, one follows close behind, and one is on the way as the hour turns.
WALKS = [(0, 10, 1.5), (0, 12, 1.5), (3, 10, 1.5), (20, 5, 2.5), (3590, 10, 1.5)]


@pytest.mark.parametrize("clock", [-2, 1.3])
def test_tracks_in_one_place_at_one_time_are_one_journey_and_count_once(viewer, clock):
    walks = walk_past([0, 12, 24], WALKS, clock)

    assert journeys(viewer) == walks
    plan = viewer.get("/api/plan").json()
    assert plan["objects"] == len(WALKS) and np.max(plan["heat"]) == 3
    assert journeys(viewer, since=(NOON + timedelta(hours=1)).isoformat()) == walks[-1:]
    assert viewer.get(f"/api/tracks/{walks[0][2]}/journey").json()["track_ids"] == walks[0]


def test_people_see_only_the_parts_on_their_own_cameras(db):
    [walk] = walk_past([0, 12, 24], WALKS[:1])
    guard = signed_in("guard", "operator", all_cameras=False)
    guard.user.cameras.add(*Track.objects.filter(id__in=walk[::2]).values_list("camera", flat=True))

    assert journeys(guard) == [walk[::2]]
    assert "At 12" not in guard.get(f"/tracks/{walk[0]}/journey").text + guard.get("/plan/").text
    minute = {"since": NOON.isoformat(), "until": (NOON + timedelta(minutes=1)).isoformat()}
    assert [it["track_id"] for it in guard.get("/api/plan/paths", minute).json()["items"]] == walk[::2]
    assert judge(guard, walk[0], walk[1], False) == 404


def test_the_demo_and_a_camera_with_its_own_origin_join_nothing(viewer):
    walk_past([0], WALKS)
    walk_past([1], WALKS, is_demo=True)
    [[alone], *_] = walk_past([2], WALKS)
    calibration = Track.objects.get(id=alone).camera.calibration
    calibration.on_plan = False
    calibration.save()

    assert journeys(viewer) == []


def test_a_verdict_joins_or_parts_tracks_until_it_is_taken_back(operator):
    first, second = walk_past([0, 12, 40], WALKS[:2])
    assert journeys(operator) == [first[:2], second[:2]]
    assert suggested(operator, first[0])[0] == first[2] and first[1] in suggested(
        operator, first[2], "previous"
    )

    for _ in range(2):
        assert judge(operator, first[1], first[2], True) == 204
    judge(operator, second[0], second[1], False)
    judge(operator, second[1], second[2], False)
    assert journeys(operator) == [first] and second[2] not in suggested(operator, second[1])

    page = operator.get(f"/tracks/{first[0]}/journey").text
    assert re.findall(r'data-track="(\d+)" data-same="null"', page) == list(map(str, first[1:]))

    judge(operator, second[1], second[0], None)
    assert journeys(operator) == [first, second[:2]] and judge(operator, first[0], first[0], True) == 400

    writer.delete(Track.objects.filter(id=first[2]))
    cameras.delete(Track.objects.get(id=second[2]).camera)
    assert journeys(operator) == [first[:2], second[:2]] and not Verdict.objects.exists()


def test_travel_times_are_learned_with_no_calibration_and_no_appearance(viewer):
    random = Random(1)
    starts = np.cumsum([5 + random.expovariate(1 / 15) for _ in range(120)])
    gate, yard = (Recorder(cameras.create(name, viewer.user)) for name in ("Gate", "Yard"))
    left = gate.add(*(Route.across(0.5, t, 0.2, 0) for t in starts), label=Label.CAR)
    came = yard.add(*(Route.across(0.5, t + random.gauss(45, 1), 0.2, 0) for t in starts), label=Label.CAR)
    yard.add(*(Route.across(0.5, t + 45, 0.2, 0) for t in starts[::4]), label=Label.PERSON)

    firsts = [suggested(viewer, track.id)[0] for track in left[::6]]

    assert np.equal(firsts, [track.id for track in came[::6]]).mean() >= 0.95
