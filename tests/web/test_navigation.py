import re

import pytest

from analytics.models.cameras import Camera
from analytics.models.notifications import Rule


def links(page, name):
    """The labels in one <nav>, with a star on the current one."""
    nav = re.search(rf'<nav[^>]*aria-label="{name}">(.*?)</nav>', page.text, re.S)
    found = re.findall(r'<a href="[^"]*"( aria-current="page")?>([^<]*)', nav[1] if nav else "")
    return ["*" * bool(current) + label for current, label in found]


def test_a_camera_has_five_tabs_and_a_viewer_has_no_set_up(admin, viewer, camera):
    assert links(admin.get(f"/cameras/{camera.id}/"), "Camera") == [
        *("*Watch", "Alarms", "Find", "Statistics", "Set-up")
    ]
    assert "Set-up" not in links(viewer.get(f"/cameras/{camera.id}/"), "Camera")


@pytest.mark.parametrize(
    ("address", "tab", "page"),
    [
        ("alarms/", "Alarms", None),
        ("search", "Find", None),
        ("counts", "Statistics", "Counts"),
        ("visits", "Statistics", "Visits"),
        ("maps", "Statistics", "Maps"),
        ("activities", "Statistics", "Activities"),
        ("report", "Statistics", "Report"),
        ("zones/", "Set-up", "Zones"),
        ("tuning/", "Set-up", "Tuning"),
        ("stream", "Set-up", "Stream"),
        ("settings", "Set-up", "Name and removal"),
    ],
)
def test_each_released_address_opens_under_its_tab(admin, camera, address, tab, page):
    reply = admin.get(f"/cameras/{camera.id}/{address}")

    assert f"*{tab}" in links(reply, "Camera")
    assert [it[1:] for it in links(reply, "Pages of this tab") if it[0] == "*"] == [page] * bool(page)
    assert "*Cameras" in links(reply, "Site")


def test_a_new_site_shows_its_admin_the_next_steps_until_they_are_done(admin, operator, camera):
    assert f'href="/cameras/{camera.id}/zones/">Draw a zone' in admin.get("/").text
    assert "Next steps" not in operator.get("/").text

    camera.zones.create(kind="watch", name="Yard", polygon=[[0, 0], [1, 0], [1, 1]])
    Rule.objects.create(name="Phone")
    assert "Next steps" not in admin.get("/").text


def test_footage_that_is_dropped_on_the_demo_makes_a_new_camera(operator):
    demo = Camera.objects.create(name="Demo site", is_demo=True)

    assert "data-drop-camera" not in operator.get("/").text
    assert re.search(r"<footage-drop\s*>", operator.get(f"/cameras/{demo.id}/").text)
