import json
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.core.exceptions import ValidationError
from django.db import connection

from analytics import migrations
from analytics.cameras import zones
from analytics.models.notifications import Rule
from analytics.search import places
from analytics.vision.zones import Zone, ZoneKind
from analytics.web.forms.schedules import ScheduleField

TRIANGLE = ((0.1, 0.1), (0.9, 0.1), (0.5, 0.9))
YARD = {"kind": "loitering", "name": "Yard", "polygon": TRIANGLE}


def add(client, camera, **changes):
    return client.post(f"/api/cameras/{camera.id}/zones", json.dumps(YARD | changes), "application/json")


def revision(camera):
    camera.refresh_from_db()
    return camera.revision


def test_a_zone_reaches_the_pipeline_with_its_usual_wait_and_its_schedule(camera, operator):
    made = add(operator, camera, schedule=[[6, 1080, 360], [5, 1080, 360]]).json()
    schedule = (5, 1080, 360), (6, 1080, 360)
    assert camera.plain_zones() == [Zone(made["id"], ZoneKind.LOITERING, "Yard", TRIANGLE, 30, schedule)]
    assert made["hours"] == "Sat, Sun 18:00 to 06:00"


def test_a_zone_that_has_changed_since_it_was_seen_is_not_overwritten(camera, operator):
    made = add(operator, camera).json()
    address, seen = f"/api/zones/{made['id']}", {"seen": made["version"]}
    theirs = operator.put(address, made | seen | {"wait": 5}, "application/json").json()

    assert operator.put(address, made | seen | {"wait": 6}, "application/json").status_code == 409
    assert operator.delete(address, query_params=seen).status_code == 409
    assert camera.zones.get().wait == 5
    assert operator.delete(address, query_params={"seen": theirs["version"]}).status_code == 204


def test_a_setting_that_has_changed_since_it_was_seen_is_not_overwritten(camera, operator):
    def patch(**body):
        return operator.patch(address, body, "application/json")

    address = f"/api/cameras/{camera.id}/settings"
    seen = operator.get(address).json()
    patch(sensitivity=7)

    assert patch(sensitivity=3, static_after=9, seen=seen).status_code == 409
    assert operator.get(address).json() == seen | {"sensitivity": 7}
    assert patch(static_after=9, seen=seen).json() == seen | {"sensitivity": 7, "static_after": 9}


def test_only_a_real_change_outdates_results(camera, operator):
    camera.footage.create(name="gate.mp4", size=1, status="done")
    assert "Analyse again" not in operator.get(f"/cameras/{camera.id}/outdated").text
    address = f"/api/zones/{add(operator, camera).json()['id']}"
    operator.put(address, YARD, "application/json")
    assert revision(camera) == 1
    operator.put(address, YARD | {"wait": 5}, "application/json")
    operator.delete(address)
    assert (revision(camera), camera.plain_zones()) == (3, [])
    assert "Analyse again" in operator.get(f"/cameras/{camera.id}/outdated").text


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"polygon": TRIANGLE[:2]}, "3 to 100 corners"),
        ({"polygon": TRIANGLE * 34}, "3 to 100 corners"),
        ({"polygon": [[0, 0], [0.5, 0.5], [1, 1]]}, "encloses nothing"),
        ({"polygon": [[0, 0], [640, 0], [0, 480]]}, "from 0 to 1"),
        ({"polygon": [[0, 0], [float("nan"), 0], [0, 1]]}, "from 0 to 1"),
        ({"wait": float("inf")}, "wait"),
        ({"name": " "}, "name"),
        ({"schedule": [[7, 0, 60]]}, "schedule"),
    ],
)
def test_an_unusable_zone_is_refused_with_its_cause(camera, operator, fault, cause):
    reply = add(operator, camera, **fault)
    assert (reply.status_code in (400, 422), cause in reply.text, revision(camera)) == (True, True, 0)


def test_a_camera_has_a_limit_of_zones(camera, operator):
    zones.add_all(camera, [Zone(0, ZoneKind.WATCH, "Bench", TRIANGLE)] * zones.MAX_ZONES)
    assert "at most 50 zones" in add(operator, camera).text


def test_only_the_cameras_operators_change_its_zones(camera, operator, viewer, outsider):
    address = f"/api/zones/{add(operator, camera).json()['id']}"
    for client, status in (viewer, 403), (outsider, 404):
        replies = add(client, camera), client.put(address, YARD, "application/json"), client.delete(address)
        assert {reply.status_code for reply in (*replies, client.get(f"/cameras/{camera.id}/zones/"))} == {
            status
        }


def test_the_schedule_field_gives_back_what_it_showed():
    field = ScheduleField()
    assert field.clean(field.prepare_value([[0, 60, 120]])) == ((0, 60, 120),)
    assert field.clean(field.prepare_value(None)) == ()
    with pytest.raises(ValidationError):
        field.clean("[[0, 60]]")


def test_a_zone_for_people_includes_unknown_unless_that_is_refused(camera, operator):
    made = [add(operator, camera, labels=["person"], exact=exact).json() for exact in (False, True)]
    again = [operator.put(f"/api/zones/{zone['id']}", zone, "application/json").json() for zone in made]

    assert [zone.labels for zone in camera.plain_zones()] == [("person", "unknown"), ("person",)]
    assert (again, revision(camera)) == (made, 2)
    assert add(operator, camera, kind="ignore", labels=["car"]).status_code == 400


def test_a_saved_line_raises_alarms_until_it_is_deleted(camera, operator):
    ends = ((0.5, 0.1), (0.5, 0.9))
    gate = places.save(camera, "Gate", ends)
    made = add(operator, camera, kind="line", place_id=gate.id, direction="backward", labels=["car"]).json()

    assert camera.plain_zones() == [Zone(made["id"], ZoneKind.LINE, "Yard", ends, 0, (), ("car",), -1)]
    assert add(operator, camera, kind="line").status_code == 400
    assert add(operator, camera, direction="forward").status_code == 400
    operator.delete(f"/api/places/{gate.id}")
    assert (camera.plain_zones(), revision(camera)) == ([], 2)


def test_a_rule_for_every_kind_gains_line_alarms_on_upgrading(db):
    (name,) = [path.stem for path in Path(migrations.__file__).parent.glob("*_rules_for_crossings.py")]
    migration = import_module(f"analytics.migrations.{name}")
    every, some = (
        Rule.objects.create(name="Rule", kinds=kinds) for kinds in ([*migration.OLD_KINDS], ["tamper"])
    )
    migration.add_crossings(apps, SimpleNamespace(connection=connection))

    assert "crossing" in Rule.objects.get(id=every.id).kinds
    assert Rule.objects.get(id=some.id).kinds == ["tamper"]
