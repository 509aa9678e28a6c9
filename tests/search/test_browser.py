import csv
import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from analytics.simulation import Route, Scene, walker


@pytest.fixture(scope="module")
def walks(tmp_path_factory):
    """Two go right, high in the picture, and one goes left, low in it."""
    routes = Route.across(0.45, 3, 0.25), Route.across(0.45, 7, 0.25), Route.across(0.85, 22, -0.25)
    scene = Scene([walker(route, seed) for seed, route in enumerate(routes)], seconds=30)
    return scene.write(tmp_path_factory.mktemp("video") / "walks.mp4")


@pytest.fixture(scope="module")
def recording(site, walks):
    return site.analysed(site.upload(site.add_camera("Yard"), walks, "2026-06-01_12-00-00.mp4"))


def drag(page, start, end):
    box = page.locator("place-picker").bounding_box()
    for (x, y), act in ((start, page.mouse.down), (end, page.mouse.up)):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=2)
        act()


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("link", name=name).click()
    return download.value.path()


def serious_findings(page):
    violations = Axe().run(page).response["violations"]
    return [
        (each["id"], each["nodes"][0]["html"])
        for each in violations
        if each["impact"] in ("serious", "critical")
    ]


def test_a_drawn_region_finds_a_track_that_plays_and_exports(page, recording):
    page.goto(f"/cameras/{recording['camera_id']}/search")
    expect(page.locator(".match")).to_have_count(3)

    page.get_by_role("button", name="Region").click()
    drag(page, (0.1, 0.78), (0.9, 0.95))
    expect(page).to_have_url(re.compile(r"region=0\.1"))
    page.reload()
    expect(page.locator(".match")).to_have_count(1)
    assert not serious_findings(page)

    page.get_by_text("Export").click()
    with downloaded(page, "This list").open(encoding="utf-8-sig") as file:
        assert [row["arrival"][:18] for row in csv.DictReader(file)] == ["2026-06-01 12:00:2"]

    page.locator(".match").press("Enter")
    expect(page.locator("track-player")).to_have_attribute("data-in-view", "1")
    page.get_by_role("link", name="Tracks on a similar path").click()
    expect(page.locator(".match")).to_have_count(3)


def test_a_line_is_counted_moved_by_keyboard_saved_and_kept_up_to_date(page, site, walks):
    camera = site.add_camera("Gate")
    page.goto(f"/cameras/{camera}/counts")
    drag(page, (0.5, 0.1), (0.5, 0.95))
    expect(page.locator("#forward")).to_have_text("0")

    site.upload(camera, walks, "2026-06-01_12-00-00.mp4")
    expect(page.locator("#forward")).to_have_text("2")
    expect(page.locator("#backward")).to_have_text("1")

    page.get_by_role("button", name="Corner 2").focus()
    for _ in range(4):
        page.keyboard.press("Shift+ArrowUp")
    expect(page.locator("#backward")).to_have_text("0")

    page.get_by_role("button", name="Save…").click()
    page.get_by_label("Name").fill("<b>Top</b>")
    page.keyboard.press("Enter")
    expect(page.get_by_role("row", name="<b>Top</b> 2 2 0")).to_be_visible()
    expect(page.locator("[data-figure=by-way] .bars").first).to_be_visible()
    assert not serious_findings(page)
    with downloaded(page, "Counts over time as CSV").open(encoding="utf-8-sig") as file:
        assert [(row["start"], row["forward"]) for row in csv.DictReader(file)] == [
            ("2026-06-01 12:00:00+02:00", "2")
        ]


def test_the_digest_skips_the_quiet_and_downloads(page, recording):
    page.goto(f"/footage/{recording['id']}/digest")
    page.locator("video").evaluate(
        """(video) => new Promise((skipped) => {
            video.currentTime = 14;
            video.addEventListener("seeking", () => video.currentTime > 19 && skipped());
        })"""
    )
    page.get_by_role("button", name="Make one video").click()

    assert b"ftyp" in downloaded(page, "Download the video").read_bytes()[:12]
    assert not serious_findings(page)


@pytest.mark.parametrize(
    ("name", "shows"), [("visits", ".visits img"), ("maps", ".flow path"), ("report", ".bars")]
)
def test_a_page_fits_a_phone_and_has_no_serious_finding(page, recording, name, shows):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(f"/cameras/{recording['camera_id']}/{name}")

    expect(page.locator(shows).first).to_be_attached()
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert not serious_findings(page)


def test_a_bar_lists_what_it_counted_on_the_night_that_the_clocks_go_back(page, site, walks):
    camera = site.add_camera("Night")
    site.analysed(site.upload(camera, walks, "2026-10-25_02-30-00.mp4"))
    page.set_viewport_size({"width": 1280, "height": 900})
    page.goto(f"/cameras/{camera}/counts?since=2026-10-25T02:30:15&until=2026-10-25T05:00&interval=hour")
    since, until = (page.get_by_label(name, exact=True).bounding_box() for name in ("From", "To"))
    assert until["y"] >= since["y"] + since["height"] or until["x"] >= since["x"] + since["width"]

    page.locator("[data-figure=by-class] .bars .point path").first.click(force=True)
    expect(page.locator(".visits tbody tr")).to_have_count(1)
    page.get_by_label("Order").select_option("oldest")
    expect(page.locator("#answer")).to_have_attribute("aria-busy", "false")
    expect(page.locator(".visits tbody tr")).to_have_count(1)

    page.set_viewport_size({"width": 360, "height": 800})
    page.wait_for_function("() => document.documentElement.scrollWidth === 360")


def test_people_bring_unknown_along_and_failed_results_do_not_stay(page, recording):
    page.goto(f"/cameras/{recording['camera_id']}/search")
    page.get_by_label("People").check()
    expect(page.get_by_role("checkbox", name="Unknown")).to_be_checked()
    expect(page.locator(".match")).to_have_count(3)

    page.route("**/search?*", lambda route: route.abort(), times=1)
    page.get_by_role("checkbox", name="Unknown").uncheck()
    expect(page.get_by_text("could not be loaded")).to_be_in_viewport()
    expect(page.locator(".match")).to_have_count(0)
    page.errors.clear()

    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#found")).to_have_text("0 tracks")


def test_a_saved_line_gets_an_alarm_that_an_upload_raises(page, site, walks):
    camera = site.add_camera("Fence")
    page.goto(f"/cameras/{camera}/counts?line=0.5,0.1,0.5,0.95")
    page.get_by_role("button", name="Save…").click()
    page.get_by_label("Name").fill("Gate")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Add alarm").click()
    expect(page.get_by_label("Name")).to_have_value("Gate")
    page.get_by_label("Direction").select_option("backward")
    page.get_by_label("People").check()
    assert not serious_findings(page)
    page.get_by_role("button", name="Save zone").dblclick()
    expect(page.locator(".zones li")).to_have_text(
        ["GateLine crossing · backward · People, Unknown · Always"]
    )

    site.analysed(site.upload(camera, walks, "2026-06-01_12-00-00.mp4"))
    (alarm,) = page.request.get(f"/api/alarms?camera={camera}").json()["items"]
    assert (alarm["kind"], alarm["reason"]) == ("crossing", "Someone or something crossed “Gate” backward.")


def test_the_heading_of_visits_follows_the_period_s_interval(page, site, walks, tmp_path):
    camera = site.add_camera()
    (tmp_path / "old.mp4").write_bytes(walks.read_bytes() + bytes(8))
    site.analysed(site.upload(camera, tmp_path / "old.mp4", "2016-06-01_12-00-00.mp4"))
    site.analysed(site.upload(camera, walks, "2026-06-01_12-00-00.mp4"))
    page.goto(f"/cameras/{camera}/visits?period=all&line=0.5,0,0.5,1")
    heading = page.locator("[data-figure=by-day] h2")
    expect(heading).to_have_text("By month")
    page.locator("select[name=period]").select_option("recent")
    expect(heading).to_have_text("By day")
