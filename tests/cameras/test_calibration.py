from datetime import timedelta

import cv2
import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from analytics.analysis import results
from analytics.models.cameras import Camera
from analytics.models.ground import Plan
from analytics.vision.background.tamper import REASONS
from analytics.vision.background.view import Fault
from analytics.vision.records import AlarmRecord, Kind, Label
from tests.support.ground import calibrated, crossing, from_above
from tests.support.search import DOWN_THE_MIDDLE, ask, table
from tests.support.tracks import NOON, Recorder


def calibrate(client, camera, points):
    return client.put(f"/api/cameras/{camera.id}/calibration", {"points": points}, "application/json")


def speeds(client, camera):
    listed = client.get("/api/tracks", {"camera": camera.id}).json()["items"]
    return [track["speed_kmh"] and round(track["speed_kmh"]) for track in listed]


def turn(recorder, t):
    alarm = AlarmRecord(Kind.TAMPER, int(t), t, t + 5, REASONS[Fault.TURNED], fault="turned")
    results.store(recorder.source, [alarm])


def test_it_applies_to_stored_tracks_at_once_and_again_when_it_changes(admin, camera):
    [track] = Recorder(camera).add(crossing(0, 0, speed=5))
    assert speeds(admin, camera) == [None]
    assert "Very fast" not in (page := admin.get(f"/tracks/{track.id}/").text) and "<td>Fast" in page
    assert "of the picture a second" not in page + admin.get(f"/cameras/{camera.id}/search").text
    assert admin.get(f"/api/cameras/{camera.id}/search?min_speed_kmh=1").status_code == 400

    assert calibrate(admin, camera, from_above()).json()["error_m"] == 0
    assert speeds(admin, camera) == [18] and ask(admin, camera, "search", min_speed_kmh=20)["count"] == 0

    calibrate(admin, camera, from_above(side=40))
    assert speeds(admin, camera) == [36] and ask(admin, camera, "search", min_speed_kmh=20)["count"] == 1
    assert float(table(admin, camera, "search")[0]["speed_kmh"]) == pytest.approx(36, abs=0.1)

    admin.patch("/api/site", {"speed_unit": "mph"}, "application/json")
    assert "22 mph" in admin.get(f"/tracks/{track.id}/").text
    assert [ask(admin, camera, "search", max_speed_mph=mph)["count"] for mph in (22, 23)] == [0, 1]


def test_refused_points_leave_the_calibration_as_it_was(admin):
    camera, points = calibrated("Yard"), from_above()
    points[0]["ground"], points[1]["ground"] = points[1]["ground"], points[0]["ground"]

    assert "crossed" in calibrate(admin, camera, points).json()["detail"]
    assert calibrate(admin, camera, []).status_code == 400
    assert ask(admin, camera, "calibration")["points"] == from_above()


def test_a_turned_camera_measures_each_view_only_with_its_own_calibration(admin):
    recorder = Recorder(camera := calibrated("Yard"))
    recorder.add(crossing(0, 0, speed=5), crossing(0, 200, speed=5))
    turn(recorder, 100)
    assert ask(admin, camera, "calibration")["stale"] and speeds(admin, camera) == [18, None]

    calibrate(admin, camera, from_above())  # it had only been blocked
    assert speeds(admin, camera) == [18, 18]

    turn(recorder, 101)
    recorder.watched(0, 300)
    halved = [point | {"image": [at / 2 for at in point["image"]]} for point in from_above()]
    calibrate(admin, camera, halved)
    turn(recorder, 101)  # the footage is analysed again
    assert not ask(admin, camera, "calibration")["stale"] and speeds(admin, camera) == [18, 36]
    assert ask(admin, camera, "speeds")["mean_kmh"] == 27
    assert ask(admin, camera, "speeds", line=DOWN_THE_MIDDLE)["mean_kmh"] == 27

    hour = {"since": NOON.isoformat(), "until": (NOON + timedelta(hours=1)).isoformat()}
    before, after = (it["path"] for it in admin.get("/api/plan/paths", hour).json()["items"])
    assert after[0][1] == pytest.approx(2 * before[0][1], abs=0.02)

    Plan.objects.create(is_demo=False, width=50, height=50)
    admin.post("/api/plan/picture.jpg", {"width_m": 100})
    assert speeds(admin, camera) == [36, 72]


def test_new_points_hold_only_from_the_latest_turn(admin, camera):
    recorder = Recorder(camera)
    recorder.add(*(crossing(0, t, speed=5) for t in (0, 200, 400, 600)))
    turn(recorder, 100)
    calibrate(admin, camera, from_above())
    assert speeds(admin, camera) == [None, 18, 18, 18]

    turn(recorder, 300)
    turn(recorder, 500)
    calibrate(admin, camera, [it | {"image": [at / 2 for at in it["image"]]} for it in from_above()])
    assert speeds(admin, camera) == [None, 18, None, 36]


def test_a_turn_whose_alarm_was_dismissed_does_not_limit_new_points(admin, camera):
    recorder = Recorder(camera)
    recorder.add(crossing(0, 0, speed=5))
    turn(recorder, 100)
    recorder.watched(0, 300)
    camera.alarms.update(state="dismissed")
    calibrate(admin, camera, from_above())
    turn(recorder, 100)  # the footage is analysed again
    assert speeds(admin, camera) == [18]


def test_a_line_has_a_mean_and_an_85th_percentile_by_label_and_direction(viewer):
    recorder = Recorder(camera := calibrated("Road"))
    recorder.add(*(crossing(0, 10 * n, speed=n / 3.6) for n in range(21, 41)), label=Label.CAR)
    recorder.add(crossing(0, 50, speed=-5 / 3.6), label=Label.PERSON, size=(0.025, 0.1))

    found = ask(viewer, camera, "speeds", line=DOWN_THE_MIDDLE)

    assert [list(group.values()) for group in found["groups"]] == [
        [1, 5, 5, 5, "person", "backward"],
        [20, 30.5, 37, 40, "car", "forward"],
    ]
    assert sum(found["histogram"][21:41]) == 20
    assert "37 km/h" in viewer.get(f"/cameras/{camera.id}/speeds", {"line": DOWN_THE_MIDDLE}).text
    assert ask(viewer, camera, "speeds", since=(NOON + timedelta(days=1)).isoformat())["mean_kmh"] is None
    assert ask(viewer, camera, "search", min_size_m2=0.9, max_size_m2=1.1)["labels"] == {"person": 1}
    assert ask(viewer, camera, "search", order="fastest")["items"][0]["speed_kmh"] == pytest.approx(40, 0.01)


def test_a_speed_limit_needs_a_calibration_and_keeps_it(admin, camera):
    line = {"kind": "line", "name": "Road", "polygon": [[0.5, 0], [0.5, 1]], "speed_limit_kmh": 30}
    zones = f"/api/cameras/{camera.id}/zones"
    assert admin.post(zones, line, "application/json").status_code == 400

    calibrate(admin, camera, from_above())
    assert admin.post(zones, line, "application/json").json()["speed_limit_kmh"] == 30
    assert Camera.objects.get().plain_zones()[0].ground
    assert admin.delete(f"/api/cameras/{camera.id}/calibration").status_code == 400


def test_correcting_the_plans_scale_corrects_the_speeds(admin):
    Recorder(camera := calibrated("Yard")).add(crossing(0, 0, speed=5))
    picture = cv2.imencode(".png", np.zeros((30, 60, 3), np.uint8))[1].tobytes()

    def send(width, **files):
        files = {name: SimpleUploadedFile("plan.png", data) for name, data in files.items()}
        return admin.post("/api/plan/picture.jpg", {"width_m": width, **files}).status_code

    assert [send(50), send(50, file=b"text"), send(50, file=picture), send(100)] == [400, 400, 204, 204]
    assert Plan.objects.get().height == 50 and speeds(admin, camera) == [36]


def test_a_plan_needs_an_admin_and_a_scale(admin, operator):
    def send(client):
        return client.post("/api/plan/picture.jpg", {"file": SimpleUploadedFile("plan.png", b"picture")})

    assert send(operator).status_code == 403 and "width_m" in send(admin).json()["detail"]
