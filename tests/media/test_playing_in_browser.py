import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.media.test_privacy import is_hidden
from tests.support.site import ROOT
from tests.support.stored_video import NOON

SEED = """
import sys, django
django.setup()
from pathlib import Path
from analytics.models.cameras import Camera
from tests.support.stored_video import *
camera = Camera.objects.create(name="Yard", picture=PICTURE, width=320, height=180)
file = stored_file(camera, 24)
stored_track(camera, file, 18, 5, (0.4, 0.9), thumbnail=PICTURE)
# Video in which nothing was tracked live is kept only as evidence.
times = {"since_at": NOON, "raised_at": NOON.replace(minute=1)}
camera.alarms.create(kind="intrusion", state="confirmed", clip="none", **times)
record(camera, write(Path(sys.argv[1], "live.mp4"), 14), NOON.timestamp() + 30)
print(camera.id, file.id, stored_track(camera, None, 38, 5, (0.4, 0.9), thumbnail=PICTURE).id)
"""


@pytest.fixture
def ids(site, tmp_path):
    """A camera with 24 s of an upload from noon, a gap of 6 s, and then 14 s of recordings."""
    command = [sys.executable, "-c", SEED, tmp_path]
    camera, *others = subprocess.check_output(command, env=site.environment, cwd=ROOT, text=True).split()
    yield camera, *others
    site.api.delete(f"/api/cameras/{camera}")


def test_a_zone_is_drawn_and_the_video_plays_across_seams_and_is_exported(page, ids):
    camera, _, track = ids
    page.goto(f"/cameras/{camera}/zones/")
    page.get_by_role("button", name="New zone").click()
    page.get_by_label("Kind").select_option("privacy")
    expect(page.get_by_text("When it applies")).to_be_hidden()
    page.evaluate("document.querySelector('polygon-input').edit([[0, 0], [0.33, 0], [0.33, 1], [0, 1]])")
    page.get_by_role("button", name="Save zone").click()
    expect(page.locator(".zones")).to_contain_text("Privacy zone 1")

    page.goto(f"/review#camera={camera}&at={NOON.timestamp() + 22}")
    expect(page.locator("#chosen video[src*='footage=']")).to_be_visible()
    page.locator("#chosen").get_by_label("Speed").select_option("4")
    expect(page.locator("#chosen video[src*='recording=']")).to_be_visible()
    expect(page.locator("#chosen .controls")).to_contain_text("13:00:44")
    expect(page.locator("#chosen").get_by_role("button", name="Play")).to_be_visible()

    page.goto(f"/tracks/{track}/")
    expect(page.locator("track-player")).to_have_attribute("data-in-view", "1")
    page.get_by_role("link", name="Export").click()
    expect(page.get_by_role("checkbox", name="Unknown 1")).to_be_checked()
    page.get_by_label("From").fill("2026-03-02T13:00:20")
    page.get_by_label("Length").fill("22")
    page.get_by_label("Blur").focus()
    expect(page.locator("#stretch .chips label")).to_have_count(2)
    page.get_by_label("Blur").select_option("others")
    page.get_by_role("button", name="Make the video").click()
    with page.expect_download() as download:
        page.locator("#exports").get_by_role("link", name="Download").click()
    assert download.value.suggested_filename == "Yard 2026-03-02 13.00.20.mp4"
    assert is_hidden(download.value.path().read_bytes())
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.get_by_role("button", name="Delete").click()
    expect(page.locator("#exports")).to_contain_text("None yet")
