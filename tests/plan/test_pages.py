import cv2
import numpy as np
from playwright.sync_api import expect

from analytics.simulation import Route, Scene, street, walker
from analytics.simulation.demo import demo_scene, street_scene
from tests.search.test_browser import serious_findings
from tests.support.ground import from_above


def click(page, selector, x, y):
    box = page.locator(selector).bounding_box()
    page.locator(selector).click(position={"x": x * box["width"], "y": y * box["height"]})


def test_from_a_plans_picture_to_a_journey_that_plays_across_cameras(site, page, tmp_path):
    scene, cameras = Scene([walker(Route.at(-0.05, 0.7, 3, 0.2).to(1.6, 0.7))], seconds=13), []
    for name, left in (("Porch", 0), ("Drive", 0.5)):
        cameras.append(site.add_camera(name))
        video = Scene(scene.actors, seconds=13, window=(left, 0, 1, 1)).write(tmp_path / f"{name}.mp4")
        site.analysed(site.upload(cameras[-1], video, "2026-05-01_12-00-00.mp4"))
    cv2.imwrite(str(tmp_path / "plan.png"), np.full((200, 400, 3), 120, np.uint8))

    page.goto("/plan/setup")
    page.get_by_label("Picture", exact=True).set_input_files(tmp_path / "plan.png")
    expect(page.get_by_alt_text("The plan")).to_be_visible()
    page.get_by_label("Its width on the ground").fill("40")
    page.get_by_role("button", name="Save plan").click()
    expect(page.get_by_role("button", name="Use a blank grid")).to_be_visible()

    page.goto(f"/cameras/{cameras[0]}/calibration")
    for x, y in ((0.1, 0.1), (0.9, 0.1), (0.9, 0.9), (0.1, 0.9)):
        click(page, "#picture", x, y)
        click(page, "site-plan", x / 2, y)
    expect(page.locator("#picture .caption")).to_have_text("Squares of 1 m")
    assert not serious_findings(page)
    page.get_by_role("button", name="Save calibration").click()
    expect(page.locator("#toasts")).to_contain_text("Saved")
    site.api.put(f"/api/cameras/{cameras[1]}/calibration", json={"points": from_above(west=10)})

    page.goto("/plan/")
    expect(page.locator("#objects")).to_have_text("1")
    expect(page.locator("site-plan .dots .halo")).to_have_count(1)
    assert not serious_findings(page)
    page.get_by_role("link", name="Porch → Drive").click()
    expect(page.locator("#player h2")).to_have_text("Drive")
    page.get_by_role("button", name="Not the same").first.click()
    expect(page.locator("[data-part]")).to_have_count(1)

    for x in (0.3, 0.7):
        arm = {"name": f"At {x}", "points": [[x, 0], [x, 1]], "is_arm": True}
        site.api.post(f"/api/cameras/{cameras[0]}/places", json=arm)
    page.goto(f"/cameras/{cameras[0]}/study")
    page.locator("table a").first.click()
    page.wait_for_url("**/study/tracks?*")
    page.get_by_label("The label of track").select_option("bicycle")
    expect(page.locator("#toasts")).to_contain_text("bicycle")
    page.go_back()
    expect(page.get_by_role("columnheader", name="Bicycles")).to_be_visible()


def test_the_demos_cameras_agree_on_where_everyone_is():
    def places(scene, window):
        (x0, y0), (x1, y1) = (point["ground"] for point in street.calibration(window)[:3:2])
        boxes = [(t, *box) for t in range(60) for box in scene.boxes(t).values()]
        t, x, y = np.transpose([(t, x + w / 2, y + h) for t, x, y, w, h in boxes if 0 < x < 0.99 - w])
        return np.column_stack([t, x0 + (x - 0.1) / 0.8 * (x1 - x0), y0 + (y - 0.3) / 0.6 * (y1 - y0)])

    window = street.WINDOWS["east"]
    site, east = places(demo_scene(0), (0, 0, 1, 1)), places(street_scene(window, 60), window)
    shared = east[east[:, 1] < (0.88 - street.WEST) * street.ACROSS]

    assert len(shared) > 10 and np.linalg.norm(shared[:, None] - site, axis=2).min(axis=1).max() < 0.1
