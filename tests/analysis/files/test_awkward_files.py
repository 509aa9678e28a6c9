"""Each awkward kind of file gives the same result through the API and the page as the video tests find."""

import pytest
from playwright.sync_api import expect

from tests.support.servers import wait_for
from tests.video.recordings import WIDTH, walker_x

WHOLE = [
    "dahua.dav", "raw.h264", "raw.265", "mpegps_named.mp4", "multitrack.mov", "vfr.mp4", "wrongfps.ts",
    "rot90.mp4", "anamorphic.mp4", "interlaced.mp4", "tenbit.mp4", "odd_yuvj.avi",
]  # fmt: skip
PARTLY_READ = ["corrupt.mp4", "lostpackets.ts", "cut.avi", "cut_faststart.mp4"]


def through_api(site, path):
    camera = site.add_camera(path.name)
    footage = site.analysed(site.upload(camera, path))
    return footage, site.get("/api/tracks", camera=camera)["items"]


@pytest.mark.parametrize("name", WHOLE)
def test_the_walker_is_at_the_same_places_and_times(site, made, name):
    footage, (track,) = through_api(site, made(name))
    assert (footage["status"], footage["complete"]) == ("done", True)
    for t, x, *_ in site.get(f"/api/tracks/{track['id']}")["points"][2:]:
        assert x == pytest.approx(walker_x(track["start_s"] + t) / WIDTH, abs=0.04)


@pytest.mark.parametrize("name", ["pts_reset.ts", "reschange.ts"])
def test_joined_recordings_show_two_walkers(site, made, name):
    footage, tracks = through_api(site, made(name))
    assert (round(footage["duration_s"]), len(tracks)) == (12, 2)


@pytest.mark.parametrize(("name", "word"), [("pts_jump.mkv", "leap"), ("midgop.ts", "between keyframes")])
def test_odd_timing_is_warned_of(site, made, name, word):
    footage, tracks = through_api(site, made(name))
    assert word in footage["warnings"][0] and tracks
    assert site.get("/api/alarms", camera=footage["camera_id"])["count"] == 0


def test_a_recorders_clock_dates_its_file(site, made):
    assert through_api(site, made("dahua.dav"))[0]["started_at"].startswith("2024-10-01T")


def test_the_page_names_each_fault_and_plays_what_browsers_cannot(site, page, made, tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile other.ts\n")
    files = [made(name) for name in [*PARTLY_READ, "nomoov.mp4", "raw.265"]]
    page.goto(f"/cameras/{site.add_camera()}/")
    page.locator("footage-drop input").set_input_files([*files, *tmp_path.glob("*.mp4")])

    said = dict.fromkeys(PARTLY_READ, "Partly read") | {"raw.265": "Done", "nomoov.mp4": "no index"}
    for name, words in (said | {"empty.mp4": "is empty", "list.mp4": "playlist"}).items():
        expect(
            page.locator("#files li", has=page.get_by_role("link", name=name, exact=True))
        ).to_contain_text(words)
    (link := page.get_by_role("link", name="raw.265")).click()
    expect(page.locator(f"track-player[footage='{link.get_attribute('data-play')}'] video")).to_be_visible()
    wait_for(lambda: page.locator("track-player video").evaluate("video => video.currentTime") > 0.5, 30)
