from playwright.sync_api import expect

from analytics.simulation import Route, Scene, walker
from tests.support.servers import wait_for

WHITE_PIXELS = """view => {
  const canvas = view.querySelector("canvas");
  const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return data.filter((value, index) => index % 4 == 0 && value > 200).length;
}"""


def test_a_drop_on_the_home_page_shows_live_masks_and_then_plays_with_tracks(page, site, tmp_path):
    people = [walker(Route.across(0.5 + 0.1 * (n % 4), t=4 * n - 2, speed=0.12), seed=n) for n in range(23)]
    clip = Scene(people, seconds=90).write(tmp_path / "gate 2026-03-01 08.00.00.mp4")
    page.goto("/")
    page.locator("footage-drop input").set_input_files(clip)

    mask = page.locator("live-layers live-view[layer=mask]")
    expect(mask).to_be_visible()
    wait_for(lambda: mask.evaluate(WHITE_PIXELS) > 20)
    expect(page.locator("live-layers")).to_contain_text("Learned background")
    expect(page.locator("#files")).to_contain_text("Done")
    expect(page.locator("#files")).to_contain_text("1 Mar 2026, 08:00:00")
    assert site.get("/api/tracks", camera=page.url.split("/")[-2])["count"] in range(21, 26)

    expect(page.locator("track-player video")).to_be_visible()
    page.locator("#timeline [drawn] .nsewdrag").click(force=True)
    wait_for(lambda: 40 < page.locator("video").evaluate("video => video.currentTime") < 55, 20)
    wait_for(lambda: int(page.locator("track-player").get_attribute("data-movers") or 0) >= 1)
