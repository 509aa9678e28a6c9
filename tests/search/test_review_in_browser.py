import re

import cv2
import pytest
from playwright.sync_api import expect

from analytics.simulation import Route, Scene, walker
from tests.search.test_browser import serious_findings
from tests.support.browser import opened, set_up
from tests.video.cameras import http_camera

NIGHT = "since=2025-03-01T23:59:30&until=2025-03-02T00:00:30"


@pytest.fixture(scope="module")
def cameras(site, tmp_path_factory):
    """Both see one person before midnight, and another after it."""
    people = [walker(Route.across(0.6, t, 0.25), seed) for seed, t in enumerate((3, 11))]
    video = Scene(people, seconds=18).write(tmp_path_factory.mktemp("video") / "2025-03-01_23-59-50.mp4")
    found = [site.add_camera(name) for name in ("North door", "South door")]
    for footage in [site.upload(camera, video) for camera in found]:
        site.analysed(footage)
    return found


def test_a_guard_steps_through_the_night_by_keyboard_and_finds_the_same_person(page, cameras):
    page.goto(f"/review?{NIGHT}&camera={cameras[0]}")
    expect(page.locator("#grid .match")).to_have_count(2)

    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#viewer header")).to_contain_text("2 Mar 2025, 00:00:0")
    expect(page.locator("#chosen track-player")).to_have_attribute("data-in-view", "1")
    expect(page.locator(".others")).to_contain_text("South door")
    page.keyboard.press(" ")
    page.wait_for_function(
        """() => {
            const [own, other] = document.querySelectorAll("#viewer video");
            return own.paused && other?.paused && Math.abs(own.currentTime - other.currentTime) < 0.5;
        }"""
    )
    assert not serious_findings(page)

    page.reload()
    expect(page.locator("#grid .match").last).to_have_attribute("aria-current", "true")
    page.keyboard.press("m")
    expect(page.locator("#grid .match").first).to_contain_text("100%")
    page.get_by_text("All cameras").click()
    page.get_by_role("checkbox", name="South door").check()
    expect(page.locator("#grid .match")).to_have_count(2)
    expect(page).to_have_url(re.compile(rf"camera={cameras[1]}&.*like="))
    expect(page.locator("#results")).to_have_css("opacity", "1")
    assert not serious_findings(page)


def test_on_a_phone_a_lane_plays_and_zooms_and_a_bad_period_says_why(page, cameras):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(f"/review?{NIGHT}&camera={cameras[0]}&camera={cameras[1]}")
    lane = page.locator(f"[data-lane='{cameras[1]}']")
    box = lane.bounding_box()

    lane.click(position={"x": box["width"] * 25 / 60, "y": 5})
    expect(page.locator("#viewer header")).to_contain_text("South door · 1 Mar 2025, 23:59:5")
    expect(page.locator("#chosen video")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.get_by_role("button", name="Close").click()

    lane.drag_to(lane, source_position={"x": box["width"] / 2, "y": 5}, target_position={"x": 5, "y": 5})
    expect(page.locator("#found")).to_have_text("2 tracks")

    page.get_by_label("To", exact=True).fill("2025-03-01T12:00")
    expect(page.get_by_role("alert").filter(has_text="must end after it begins")).to_be_visible()
    page.errors.clear()


def test_watch_review_and_find_follow_a_live_camera_on_postgresql(browser, new_site, postgres):
    scene = Scene([walker(Route.across(0.7, t, 0.3), 1) for t in range(6, 120, 7)], seconds=120)
    new_site.environment["DATABASE_URL"] = postgres.new_database()
    new_site.serve()

    with (
        http_camera(draw=lambda t: cv2.imencode(".jpg", scene.picture(t)[..., ::-1])[1].tobytes()) as url,
        opened(browser, new_site) as page,
    ):
        camera = new_site.add_camera("Live door", url=f"{url}/mjpeg")
        set_up(page, new_site)
        page.goto(f"/cameras/{camera}/")
        expect(page.locator("#latest-tracks .match").first).to_be_visible()
        expect(page.locator("#files")).to_be_hidden()
        expect(page.locator("live-layers button")).to_have_count(0)
        page.get_by_text("How it sees").click()
        expect(page.locator("live-layers")).to_contain_text("Learned background")

        page.get_by_role("link", name="Open in Review").click()
        page.locator("#grid .match").first.click()
        expect(page.locator("#chosen track-player")).to_have_attribute("data-in-view", "1")
        page.get_by_role("button", name="Show what is new").click()
        expect(page.locator("#grid .match").nth(1)).to_be_visible()
        expect(page.locator("#grid .match").first).to_have_attribute("aria-current", "true")
        page.get_by_role("link", name="More like this").click()
        expect(page.locator("#grid .match").first).to_contain_text("%")

    first, second, *_ = (track["id"] for track in new_site.get("/api/search")["items"])
    new_site.api.post(f"/api/tracks/{first}/verdicts", json={"track_ids": [second], "same": True})
    assert new_site.get(f"/api/tracks/{first}/journey")["track_ids"] == [second, first]
    assert " ERROR " not in new_site.log
