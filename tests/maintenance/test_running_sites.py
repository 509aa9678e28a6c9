"""The compose file's own commands, SIGKILL during a notification, and backups of sites that are serving."""

import json
import os
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from importlib import import_module

import pytest

from tests.support.servers import Redis, free_port, program, wait_for
from tests.support.site import ROOT, Site

WORKERS = ("beat", "batch", "live")


def compose(**environment):
    return subprocess.run(
        [program("docker-compose"), "--env-file", os.devnull, "config", "--format", "json"],
        env={"PATH": os.environ["PATH"], **environment},
        cwd=ROOT,
        capture_output=True,
        text=True,
    )


@pytest.fixture(scope="module")
def services():
    return json.loads(compose(POSTGRES_PASSWORD="any", LIVE_WORKERS="3").stdout)["services"]


class Composed(Site):
    def start(self, name):
        """The file's command, but on loopback and with a health file for each process."""
        command = self.services[name]["command"][1:]
        self.environment["SURVEIL_ALIVE_FILE"] = str(self.folder / name)
        self.running[name] = self.spawn(*(self.local(part) for part in command))

    def local(self, text):
        return text.replace("0.0.0.0", "127.0.0.1").replace("8000", str(self.port))

    def is_healthy(self, name):
        how, *check = map(self.local, self.services[name]["healthcheck"]["test"])
        command = (
            ["sh", "-c", check[0].replace("$$", "$")] if how == "CMD-SHELL" else [sys.executable, *check[1:]]
        )
        environment = {"PATH": os.environ["PATH"], "SURVEIL_ALIVE_FILE": str(self.folder / name)}
        return subprocess.run(command, env=environment, capture_output=True).returncode == 0


@pytest.fixture(scope="module")
def composed(services, postgres, tmp_path_factory):
    redis = Redis()
    site = Composed(
        tmp_path_factory.mktemp("composed"), REDIS_URL=redis.url, DATABASE_URL=postgres.new_database()
    )
    site.services, site.running = services, {}
    try:
        assert not any(map(site.is_healthy, ("web", *WORKERS)))
        for name in ("web", *WORKERS):
            site.start(name)
        site.api.headers["Authorization"] = f"Bearer {site.run('token', 'tests').stdout.strip()}"
        wait_for(site.is_up)
        yield site
    finally:
        site.stop()
        redis.stop()


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("embedded"))
    site.serve()
    yield site
    site.stop()


def test_the_compose_file_has_no_secret_of_its_own_and_no_root(services):
    refusal = compose()
    assert refusal.returncode and "Put POSTGRES_PASSWORD in .env" in refusal.stderr
    assert "\nUSER 1000" in (ROOT / "Dockerfile").read_text()
    assert services["live"]["scale"] == 3
    for name, service in services.items():
        assert service["healthcheck"] and ("build" in service or service["user"] == name)
        assert [port["host_ip"] for port in service.get("ports", [])] == ["127.0.0.1"] * (name == "web")


def test_the_images_warm_up_names_a_function_that_exists():
    module, function = re.search(r"from (\S+) import (\w+);", (ROOT / "Dockerfile").read_text()).groups()
    assert callable(getattr(import_module(module), function))


def test_the_compose_commands_make_a_healthy_site(composed):
    wait_for(lambda: all(map(composed.is_healthy, WORKERS)))
    assert composed.is_healthy("web")
    system = composed.get("/api/system")
    assert [queue["workers"] for queue in system["queues"]] == [1, 1, 1] and not system["problems"]
    assert 'surveil_queue_workers{queue="live"} 1.0' in composed.api.get("/metrics").text


def add_rule(site, channel, address):
    body = {"name": channel, "channel": channel, "address": address}
    return site.api.post("/api/rules", json=body).raise_for_status().json()["id"]


def sent(site, delivery):
    return site.get(f"/api/deliveries/{delivery['id']}")["status"] == "sent"


def survives_a_kill(site, process, restart, hook, mosquitto):
    rules = add_rule(site, "webhook", hook.url), add_rule(site, "mqtt", mosquitto.url)
    hook.answering.clear()
    first, second = (site.api.post(f"/api/rules/{rules[0]}/test").json() for _ in range(2))
    with mosquitto.listening() as topics:
        wait_for(lambda: hook.received and topics.get("surveil/status") == b"online")
        process.kill()
        process.wait()
        wait_for(lambda: topics["surveil/status"] == b"offline")
        hook.answering.set()
        restart()
        wait_for(lambda: sent(site, second) and topics["surveil/status"] == b"online")
    assert sent(site, first) and site.get("/api/deliveries")["count"] == 2
    assert [notice["id"] for notice in hook.notices] == [first["key"], first["key"], second["key"]]
    for rule in rules:
        site.api.delete(f"/api/rules/{rule}")


def test_an_embedded_site_killed_while_notifying_sends_again_under_the_same_id(embedded, hook, mosquitto):
    survives_a_kill(embedded, embedded.processes[-1], embedded.serve, hook, mosquitto)


def test_a_worker_killed_while_notifying_is_followed_by_another(composed, hook, mosquitto):
    survives_a_kill(composed, composed.running["beat"], lambda: composed.start("beat"), hook, mosquitto)


def everything(site, camera):
    tracks, footage = site.get("/api/tracks", camera=camera), site.get(f"/api/cameras/{camera}/footage")
    crossings = site.get(f"/api/cameras/{camera}/crossings", line="0.5,0,0.5,1")
    return tracks, footage, crossings, site.get("/api/rules"), site.get("/api/users")


def test_a_worker_that_is_full_of_cameras_takes_no_more_and_still_analyses_uploads(scaled_site, walk):
    scaled_site.environment["SURVEIL_CAMERAS_PER_WORKER"] = "3"
    scaled_site.serve(command="web")
    scaled_site.spawn("worker")
    for _ in range(4):
        scaled_site.add_camera(url=f"rtsp://127.0.0.1:{free_port()}/nothing")

    def cameras():
        (queue,) = [it for it in scaled_site.get("/api/system")["queues"] if it["name"] == "live"]
        return queue["running"], queue["waiting"]

    wait_for(lambda: cameras() == (3, 1))
    assert scaled_site.analysed(scaled_site.upload(scaled_site.add_camera(), walk))["status"] == "done"
    assert cameras() == (3, 1)


def test_a_serving_site_moves_from_sqlite_to_postgresql_and_back(embedded, composed, walk, hook, tmp_path):
    camera, rule = embedded.add_camera("Tür 🚪"), add_rule(embedded, "webhook", hook.url)
    person = {"username": "guard", "password": "a long test password", "cameras": [camera]}
    embedded.api.post("/api/users", json=person).raise_for_status()
    embedded.analysed(embedded.upload(camera, walk, "2026-06-01_120000.mp4"))
    before = everything(embedded, camera)
    assert before[2] == {"forward": 1, "backward": 0}
    with closing(sqlite3.connect(embedded.folder / "data/surveil.sqlite3", timeout=30)) as database, database:
        # As if later tracks had expired.
        database.execute("UPDATE sqlite_sequence SET seq = 4095 WHERE name = 'analytics_track'")
    embedded.run("backup", backup := tmp_path / "site.zip")
    assert backup.stat().st_mode & 0o077 == 0

    composed.upload(composed.add_camera("In the way"), walk)
    assert "--replace" in composed.run("restore", backup, check=False).stderr
    composed.run("restore", backup, "--replace")
    composed.api.headers["Authorization"] = embedded.api.headers["Authorization"]
    assert everything(composed, camera) == before
    assert walk.read_bytes() in [path.read_bytes() for path in composed.folder.glob("data/media/footage/*")]
    assert [path.read_bytes() for path in composed.folder.glob("data/media/set-aside/*")] == [
        walk.read_bytes()
    ]
    test = composed.api.post(f"/api/rules/{rule}/test").json()
    wait_for(lambda: sent(composed, test))  # so its address was encrypted anew, under this site's key
    added = composed.add_camera("Added on PostgreSQL")
    composed.analysed(composed.upload(added, walk))
    assert composed.get("/api/tracks", camera=added)["items"][0]["id"] > 4095

    composed.run("backup", backup, "--no-media")
    forgotten = composed.add_camera("Added after the backup")
    composed.run("restore", backup, "--replace")
    assert composed.add_camera("Added after the restore") > forgotten
    embedded.run("restore", backup, "--replace")
    assert everything(embedded, camera) == before
    assert embedded.get(f"/api/cameras/{added}")["name"] == "Added on PostgreSQL"
