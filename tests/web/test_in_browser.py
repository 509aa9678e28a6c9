import re

from playwright.sync_api import expect

from analytics.simulation import Route, Scene, walker
from analytics.video.clips import write_clip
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
    page.locator("#timeline .lane").click()
    wait_for(lambda: 40 < page.locator("video").evaluate("video => video.currentTime") < 55, 20)
    wait_for(lambda: int(page.locator("track-player").get_attribute("data-in-view") or 0) >= 1)


def test_playing_goes_on_across_files_but_never_under_an_open_dialog(page, site, walk, tmp_path):
    for start, end in (0, 6), (6, 14):
        write_clip([(walk, start, end - 0.05)], tmp_path / f"2026030108000{start}.mp4")
    camera = site.add_camera()
    first, second = (site.upload(camera, path) for path in sorted(tmp_path.glob("*.mp4")))
    page.goto(f"/footage/{first}/")
    expect(page.locator("#file-facts")).to_contain_text("1 track")
    site.analysed(second)

    page.goto(f"/footage/{first}/?t=2")
    expect(page.locator("track-player video")).to_be_visible()
    page.get_by_role("button", name="Set start").click()
    page.locator("video").dispatch_event("ended")
    page.wait_for_timeout(300)
    expect(page.locator("#set-start")).to_contain_text("20260301080000.mp4")
    page.get_by_label("When did").fill("1000-03-01T08:00")
    page.get_by_role("button", name="Save start").click()
    expect(page.locator("#toasts .bad")).to_be_visible()
    expect(page.get_by_label("When did")).to_have_value("1000-03-01T08:00")
    page.errors.clear()
    page.get_by_role("button", name="Cancel").click()
    page.locator("track-player").evaluate("player => { player.time = 5.5; player.play() }")
    page.wait_for_url(f"**/footage/{second}/*")

    (track,) = site.get("/api/tracks", camera=camera)["items"]
    page.goto(f"/tracks/{track['id']}/?t=4")
    expect(page.locator(f"video[src*='/{second}/']")).to_be_visible()


def test_a_late_answer_about_one_file_does_not_replace_the_one_chosen_since(page, site, walk, tmp_path):
    camera = site.add_camera()
    (tmp_path / "other.mp4").write_bytes(walk.read_bytes() + bytes(8))
    first, second = (site.analysed(site.upload(camera, it))["id"] for it in (walk, tmp_path / "other.mp4"))
    page.goto(f"/footage/{first}/")
    expect(page.locator("track-player video")).to_be_visible()
    # The file's facts refresh from the same view. Held and never let go, that request would outlive the test.
    held, late = [], f"/footage/{first}/player?t=0"
    page.route(f"**{late}", lambda route: held.append(route), times=1)
    # As the placeholder of a file that is not ready to play asks.
    page.locator("track-player").evaluate(
        "(source, url) => void htmx.ajax('GET', url, {source, target: '[data-panel=playback]'})",
        late,
    )
    page.get_by_role("link", name="other.mp4").click()
    expect(page.locator("#file-facts")).to_contain_text("other.mp4")
    with page.expect_event("requestfinished", lambda request: request.url.endswith(late)):
        held[0].continue_()
    page.wait_for_timeout(300)
    assert page.locator("track-player").get_attribute("footage") == str(second)


def test_an_upload_says_so_when_its_sender_has_been_signed_out(page, site, tmp_path):
    (tmp_path / "large.mp4").write_bytes(bytes(3_000_000))
    page.goto(f"/cameras/{site.add_camera()}/")
    page.route(
        "**/uploads/*",
        lambda route: (page.context.clear_cookies(name=re.compile("session")), route.continue_()),
        times=1,
    )
    page.locator("footage-drop input").set_input_files(tmp_path / "large.mp4")
    expect(page.locator("footage-drop [role=alert]")).to_contain_text("You were signed out")
    page.goto("about:blank")
    page.errors.clear()


def test_dropping_files_again_after_an_interruption_sends_only_what_is_missing(page, site, walk, tmp_path):
    files = [tmp_path / f"part {number}.mp4" for number in (1, 2, 3)]
    for file in files:
        file.write_bytes(walk.read_bytes())
    camera, parts = site.add_camera(), []

    def choose_files():
        page.goto(f"/cameras/{camera}/")
        page.locator("footage-drop input").set_input_files(files)

    page.on("dialog", lambda dialog: dialog.accept())
    page.on("response", lambda reply: reply.request.method == "PATCH" and parts.append(reply.url))
    page.route("**/uploads/*", lambda route: route.abort() if parts else route.continue_())
    with page.expect_event("requestfailed"):
        choose_files()
    page.goto("/")
    page.unroute_all(behavior="wait")
    page.errors.clear()

    choose_files()
    expect(page.locator("#files .badge.good")).to_have_count(1)
    expect(page.locator("#files").get_by_text("Not analysed")).to_have_count(2)
    stored = site.get(f"/api/cameras/{camera}/footage")["items"]
    assert (len(parts), len(stored), len({file["batch"] for file in stored})) == (3, 3, 1)
