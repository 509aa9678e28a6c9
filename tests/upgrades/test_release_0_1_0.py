"""What release 0.1.0 stored opens whole. Never make the files in 0.1.0/ again with later code."""

import json
import re
import sqlite3
from contextlib import closing
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import av
import cv2
import httpx
import psycopg
import pytest
from django.test import override_settings

from analytics.accounts.encryption import decrypt, encrypt
from analytics.simulation import Bag, Route, Scene, standing
from tests.support.servers import wait_for
from tests.support.site import PASSWORD, Site
from tests.video.cameras import http_camera

STORED = Path(__file__).parent / "0.1.0"
EXPECTED = json.loads((STORED / "expected.json").read_text())
CHANGING = {"status", "stream", "frames_analyzed", "frames_dropped", "last_used_at", "last_login", "target"}
YARD = Scene([standing(Bag(), *Route.across(0.92, 0, 0.27).step(2)[1:3])], size=(192, 144), metre=1 / 8)


def open_data_folder(site):
    with ZipFile(STORED / "data.zip") as archive:
        archive.extractall(site.folder)
    if url := site.environment.get("DATABASE_URL"):
        (site.folder / "data/surveil.sqlite3").unlink()
        with psycopg.connect(url) as database:
            database.execute((site.folder / "postgresql.sql").read_text())


def restore_backup(site):
    site.run("restore", STORED / "backup.zip")


def move_addresses(site, camera_port, hook_port):
    """The stored addresses are of servers that are long gone, so their ports are changed to this test's."""
    url, data = site.environment.get("DATABASE_URL"), site.folder / "data"
    database = psycopg.connect(url) if url else sqlite3.connect(data / "surveil.sqlite3")
    columns = ("analytics_stream", "sealed_url", camera_port), ("analytics_rule", "sealed_address", hook_port)
    with closing(database), override_settings(SECRET_KEY=(data / "secret_key").read_text()):
        for table, column, port in columns:
            address = decrypt(database.execute(f"SELECT {column} FROM {table}").fetchone()[0])
            moved = encrypt(re.sub(r":\d+/", f":{port}/", address))
            database.execute(f"UPDATE {table} SET {column} = '{moved}'")
        database.commit()


def assert_holds(found, expected, where):
    """Later releases may add fields to an answer, and the queued file adds items."""
    if isinstance(expected, dict) and "items" in expected:
        by_id = {item["id"]: item for item in found["items"]}
        for item in expected["items"]:
            assert_holds(by_id.get(item["id"]), item, f"{where} {item['id']}")
    elif isinstance(expected, dict):
        assert found is not None, f"{where} is missing"
        for name in expected.keys() - CHANGING:
            assert_holds(found[name], expected[name], f"{where} {name}")
    elif isinstance(expected, list):
        assert len(found) >= len(expected), where
        for one, other in zip(found, expected, strict=False):
            assert_holds(one, other, where)
    else:
        assert found == (pytest.approx(expected) if isinstance(expected, float) else expected), where


def assert_media_open(site):
    for track in EXPECTED["answers"]["/api/tracks?camera=1"]["items"]:
        assert site.api.get(f"/api/tracks/{track['id']}/thumbnail.jpg").content.startswith(b"\xff\xd8")
    for alarm in EXPECTED["answers"]["/api/alarms"]["items"]:
        with av.open(BytesIO(site.api.get(f"/api/alarms/{alarm['id']}/clip.mp4").content)) as clip:
            assert next(clip.decode(video=0)).width == 192
        assert site.api.get(f"/api/alarms/{alarm['id']}/marked.jpg").content.startswith(b"\xff\xd8")


def assert_pages_open(site):
    with httpx.Client(base_url=site.url, timeout=60, trust_env=False) as browser:
        token = browser.get("/sign-in").cookies["csrftoken"]
        browser.post(
            "/sign-in", data={"username": "guard", "password": PASSWORD, "csrfmiddlewaretoken": token}
        )
        assert "Early shift" in browser.get("/cameras/1/activities").text
        assert "Middle" in browser.get("/cameras/1/counts").text
        assert browser.get("/cameras/2/").status_code == 404


def draw_yard(t):
    return cv2.imencode(".jpg", YARD.picture(0)[..., ::-1])[1].tobytes()


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
@pytest.mark.parametrize("bring_in", [open_data_folder, restore_backup])
def test_everything_is_there_and_work_goes_on(request, tmp_path, hook, database, bring_in):
    site = Site(tmp_path)
    request.addfinalizer(site.stop)
    if database == "postgresql":
        site.environment["DATABASE_URL"] = request.getfixturevalue("postgres").new_database()
    site.api.headers["Authorization"] = EXPECTED["authorization"]
    bring_in(site)
    with http_camera(draw=draw_yard, password="p@ss word") as url:
        move_addresses(site, httpx.URL(url).port, hook.port)
        site.serve()
        queued = site.analysed(3)
        before = EXPECTED["answers"]["/api/cameras"]["items"][1]["frames_analyzed"]
        wait_for(lambda: site.get("/api/cameras/2")["frames_analyzed"] > before)
        for path, answer in EXPECTED["answers"].items():
            stored_only = f"{path}&until=2026-06-02T12:00:50" if "crossings" in path else path
            assert_holds(site.get(stored_only), answer, path)
    assert_media_open(site)
    assert_pages_open(site)
    assert wait_for(lambda: hook.notices)[0]["type"] == "test"
    assert queued["status"] == "done" and "Traceback" not in site.log, site.log
    new_tracks = site.get("/api/tracks", camera=1, footage=3)["items"]
    assert new_tracks and all(track["activity_id"] for track in new_tracks)
