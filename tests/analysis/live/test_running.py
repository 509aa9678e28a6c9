"""Real sites, watching a real RTSP server."""

import re
import signal
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import psutil
import psycopg
import pytest
from playwright.sync_api import expect

from analytics.simulation import Scene
from benchmarks import rtsp
from benchmarks.cameras import Wall, sign_in
from tests.analysis.live.scenes import bag_left
from tests.support.browser import opened, set_up
from tests.support.servers import wait_for
from tests.video.cameras import PASSWORD
from tests.video.recordings import read

pytestmark = pytest.mark.timeout(480)


class Yard:
    """Empty until `leave_bag`. From then on the bag stays, and people pass one at a time."""

    def __init__(self, folder):
        self._bag = bag_left(5, seconds=18, passing=[8.5, 13.5]).write(folder / "bag.mp4")
        self.server = rtsp.Server(folder, PASSWORD)
        self.url = self.server.url("yard")
        self._camera = rtsp.Camera(Scene([], seconds=2).write(folder / "empty.mp4"), self.url)

    def leave_bag(self):
        self._camera.stop()
        self._camera = rtsp.Camera(self._bag, self.url, repeat_from=80)

    def close(self):
        self.server.stop()
        self._camera.stop()


@pytest.fixture
def yard(tmp_path):
    with closing(Yard(tmp_path)) as yard:
        yield yard


def analysed(site):
    return site.get("/api/cameras/1")["frames_analyzed"]


def add_camera(page, url):
    page.get_by_role("link", name="Add a live camera").click()
    page.get_by_label("Address").fill(url)
    page.get_by_label("User name").fill("viewer")
    for password, outcome in [("wrong", "refused the user name or password"), (PASSWORD, "320 x 240")]:
        page.get_by_label("Password").fill(password)
        page.get_by_role("button", name="Test connection").click()
        expect(page.locator("#outcome")).to_contain_text(outcome)
    page.get_by_role("button", name="Add camera").click()
    expect(page.locator("wall-tile")).to_be_visible()


def edit_database(site, statement):
    with closing(sqlite3.connect(site.folder / "data/surveil.sqlite3", timeout=30)) as database, database:
        database.execute(statement)


SHORT_WAIT = """UPDATE analytics_camera SET tuning = '{"static_after": 3}', revision = revision + 1"""
DEAD = re.compile("dead")


def test_the_wall_shows_a_camera_its_alarm_and_every_failure(browser, new_site, yard):
    server = new_site.serve()
    with opened(browser, new_site) as page:
        set_up(page, new_site)
        add_camera(page, yard.url)
        edit_database(new_site, SHORT_WAIT)
        tile = page.locator("wall-tile")
        wait_for(lambda: analysed(new_site), 240)
        expect(tile).to_contain_text("Online")
        expect(tile).not_to_have_class(DEAD)

        yard.leave_bag()
        expect(tile).to_have_class(re.compile("alarmed"))
        expect(page.locator("main a[href^='/alarms/1']")).to_be_visible()
        clip = wait_for(lambda: list(new_site.folder.glob("data/media/clips/**/*.mp4")))[0]
        video, frames = read(clip)
        assert 10 < video.seconds < 25 and frames[0].size == (320, 240)

        edit_database(new_site, "UPDATE analytics_job SET epoch = epoch + 1 WHERE queue = 'live'")
        expect(page.locator("#stalled")).to_contain_text("No alarm can be raised for Camera 1")
        expect(tile).to_have_class(DEAD)
        expect(page.locator("#stalled")).to_be_hidden()
        expect(tile).not_to_have_class(DEAD)

        for child in psutil.Process(server.pid).children():  # as a crash of the decoder would
            if "resource_tracker" not in " ".join(child.cmdline()):
                child.kill()
        wait_for(lambda: "The process crashed" in new_site.log)
        so_far = analysed(new_site)
        wait_for(lambda: analysed(new_site) > so_far)
        assert new_site.get("/api/alarms", camera=1)["count"] == 1

        server.send_signal(signal.SIGSTOP)
        expect(page.locator("#link-lost")).to_be_visible()
        expect(tile).to_have_class(DEAD)
        server.send_signal(signal.SIGCONT)
        expect(tile).not_to_have_class(DEAD)

        own_page = page.context.new_page()
        own_page.goto("/cameras/1/")
        expect(own_page.locator("camera-health")).not_to_have_class(DEAD)
        new_site.api.patch("/api/cameras/1", json={"paused": True}).raise_for_status()
        for part in (own_page.locator("camera-health"), tile):
            expect(part).to_have_class(DEAD)
            expect(part).to_contain_text("Paused")
        own_page.close()

        edit_database(new_site, "DELETE FROM django_session")
        with page.expect_response(lambda response: response.status == 401):
            page.locator("[refresh-on~=alarms]").first.dispatch_event("refresh")
        expect(page.locator("#signed-out")).to_be_visible()
        expect(tile).to_have_class(DEAD)
        page.errors[:] = [error for error in page.errors if not re.search("WebSocket|401", error)]
    assert "w%23rd" not in new_site.log and "w#rd" not in new_site.log
    assert new_site.log.count(" ERROR ") == 1


def test_the_wall_says_when_the_browser_blocks_its_sound(page, site):
    site.add_camera("Sound")
    page.goto("/")
    page.get_by_role("button", name="Alarm sound").click()
    expect(page.locator("#sound-blocked")).to_be_hidden()
    reopened = page.context.new_page()
    reopened.goto("/")
    time.sleep(1)  # anything that Playwright does in a page counts as a click there
    expect(reopened.locator("#sound-blocked")).to_be_visible()
    reopened.get_by_role("heading", name="Cameras").click()
    expect(reopened.locator("#sound-blocked")).to_be_hidden()


class Fleet:
    def __init__(self, site):
        self.site, self.workers = site, {}

    def query(self, statement):
        with psycopg.connect(self.site.environment["DATABASE_URL"]) as database:
            cursor = database.execute(statement)
            return cursor.description and cursor.fetchall()

    def add_worker(self):
        ready = self.site.log.count("The worker is ready")
        worker = self.site.spawn("worker", "--queue", "live")
        self.workers[str(worker.pid)] = worker
        wait_for(lambda: self.site.log.count("The worker is ready") > ready)

    def holder(self):
        rows = self.query("SELECT worker FROM analytics_job WHERE queue = 'live' AND leased_until > now()")
        return self.workers[rows[0][0].rpartition(":")[2]] if rows else None

    def strike(self, how):
        """Gives the worker that was struck, once another has its camera."""
        victim = wait_for(self.holder)
        victim.send_signal(how)
        wait_for(lambda: self.holder() not in (victim, None), seconds=15)
        return victim

    def tracks(self):
        rows = self.query("SELECT started_at, duration FROM analytics_track ORDER BY started_at")
        return [(start, start + timedelta(seconds=duration)) for start, duration in rows]

    def wait_for_a_track(self):
        ((now,),) = self.query("SELECT now()")
        wait_for(lambda: any(start > now for start, _ in self.tracks()))


def test_a_camera_outlives_its_worker_redis_the_database_and_itself_with_nothing_doubled(
    scaled_site, redis, postgres, yard
):
    site, fleet = scaled_site, Fleet(scaled_site)
    site.serve(command="web")
    site.spawn("worker", "--queue", "control", "--queue", "batch")
    fleet.add_worker()
    site.add_camera(url=yard.url, username="viewer", password=PASSWORD)
    fleet.query(SHORT_WAIT)
    fleet.add_worker()
    wait_for(lambda: analysed(site), 240)
    yard.leave_bag()
    wait_for(lambda: fleet.query("SELECT 1 FROM analytics_alarm"))

    frozen = fleet.strike(signal.SIGSTOP)
    frozen.send_signal(signal.SIGCONT)
    fleet.wait_for_a_track()

    with closing(Wall(site, sign_in(site), {1: None})) as wall:
        wait_for(lambda: wall.pictures)
        redis.stop()
        redis.start()
        seen = wall.pictures
        wait_for(lambda: wall.pictures > seen + 20, 30)
    clip = f"/api/tracks/{site.get('/api/tracks', camera=1)['items'][-1]['id']}/clip.mp4"
    wait_for(lambda: site.api.get(clip).status_code == 200, 60)  # which takes both of that worker's queues

    held = fleet.query("SELECT worker, epoch FROM analytics_job WHERE queue = 'live'")
    postgres.stop()
    began = datetime.now(UTC)
    time.sleep(12)  # longer than a lease and its grace
    ended = datetime.now(UTC)
    postgres.start()
    fleet.wait_for_a_track()
    assert any(began < start and end < ended for start, end in fleet.tracks())
    assert fleet.query("SELECT worker, epoch FROM analytics_job WHERE queue = 'live'") == held

    yard.server.stop()
    yard.server.start()
    fleet.wait_for_a_track()

    fleet.strike(signal.SIGKILL)  # which needs the broker to be back
    fleet.wait_for_a_track()

    assert site.get("/api/cameras/1")["status"] == "online"
    assert fleet.query("SELECT kind, lasted FROM analytics_alarm") == [("abandoned", None)]
    assert all(first[1] <= second[0] for first, second in pairwise(fleet.tracks()))
    assert "w%23rd" not in site.log and "w#rd" not in site.log
