from dataclasses import replace

from playwright.sync_api import expect

from analytics.simulation.site import site_scene


def test_an_open_page_gets_its_tree_a_class_is_renamed_and_a_track_called_normal(site, page, tmp_path):
    camera = site.add_camera("Depot")
    page.goto(f"/cameras/{camera}/activities")
    expect(page.get_by_text("0 of the 80 tracks")).to_be_visible()
    video = replace(site_scene(30), rate=5).write(tmp_path / "2026-03-02_12-00-00.mp4")
    site.analysed(site.upload(camera, video))
    page.get_by_role("button", name="Learn now").click()

    expect(page.locator("#node h2")).to_have_text("Everything")
    expect(page.get_by_text("Classifying the stored tracks")).to_be_hidden()
    page.locator("#tree .scatterlayer .point").last.click(force=True)
    page.get_by_label("Name", exact=True).fill("<i>Lorries</i>")
    page.get_by_role("button", name="Save").first.click()
    expect(page.locator("#tree")).to_contain_text("<i>Lorries</i>")
    expect(page.locator("#node h2")).to_have_text("<i>Lorries</i>")
    expect(page.locator("#node .examples img").first).to_be_visible()

    page.locator("#node .examples a").first.click()
    page.get_by_role("button", name="This is normal").click()
    page.get_by_role("link", name="Called normal").click()
    expect(page.locator(".normal img.who")).to_be_visible()
    page.get_by_role("button", name="Alarm again").click()
    expect(page.locator(".normal")).to_have_count(0)
