"""Made the files beside it, from generated footage. It runs only against release 0.1.0:

git worktree add ../release fddc661
PYTHONPATH=../release python tests/upgrades/0.1.0/make.py
"""

import json
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from zipfile import ZIP_LZMA, ZipFile

import cv2

from analytics.simulation import Bag, Route, Scene, carried, walker
from tests.support.receivers import Hook
from tests.support.servers import Postgres, program, wait_for
from tests.support.site import PASSWORD, ROOT, Site
from tests.video.cameras import http_camera

wait_for.__defaults__ = (900,)  # the first run compiles every kernel
HERE = Path(__file__).resolve().parent
SIZE = (192, 144)
LINE = "0.5,0,0.5,1"
ANSWERS = [
    *("/api/cameras", "/api/tracks?camera=1", "/api/alarms", "/api/rules", "/api/rules/1/secret"),
    *("/api/users", "/api/tokens", "/api/site", "/api/retention", "/api/tracks/10"),
    *(f"/api/cameras/1/{part}" for part in ("footage", "zones", "places", "trees", "classes", "settings")),
    *(f"/api/cameras/1/crossings?line={LINE}", "/api/cameras/2/settings"),
]
QUEUE_JOBS = """
from django.core.files.uploadedfile import SimpleUploadedFile
from analytics.ingest import footage
from analytics.models.cameras import Camera
from analytics.models.notifications import Rule
from analytics.models.upkeep import Worker
from analytics.notifications import rules
footage.add(Camera.objects.get(id=1), SimpleUploadedFile("2026-06-02_120050.mp4", open({!r}, "rb").read()))
rules.test(Rule.objects.get())
Worker.objects.all().delete()
"""


def street(seconds, extra=()):
    """Someone passes every 3.5 s, in turn from the left and from the right."""
    times = [2 + 3.5 * n for n in range(int((seconds - 3) / 3.5))]
    routes = [Route.across((0.4, 0.6)[n % 2], t, (0.3, -0.3)[n % 2]) for n, t in enumerate(times)]
    return scene([*(walker(route, n) for n, route in enumerate(routes)), *extra], seconds)


def scene(actors, seconds):
    return Scene(actors, seconds=seconds, size=SIZE, metre=1 / 8, noise=0, crf=26)


def bag_left(at):
    owner = walker(Route.across(0.92, t=at - 2, speed=0.27), seed=2)
    return [owner, carried(Bag(), owner, left=at)]


def send(site, method, path, **body):
    return site.api.request(method, path, json=body).raise_for_status().json()


def sql(site, statement):
    with closing(sqlite3.connect(site.folder / "data/surveil.sqlite3", timeout=30)) as database, database:
        return database.execute(statement).fetchall()


def fill_gate(site):
    site.add_camera("Gate")
    send(site, "PATCH", "/api/cameras/1/settings", static_after=5)
    corner = [[0, 0], [0.2, 0], [0.2, 0.15], [0, 0.15]]
    send(site, "POST", "/api/cameras/1/zones", kind="ignore", name="Clock", polygon=corner)
    depot = [[0.7, 0.7], [1, 0.7], [1, 1], [0.7, 1]]
    send(site, "POST", "/api/cameras/1/zones", kind="intrusion", name="Depot", polygon=depot, wait=0.3)
    send(site, "POST", "/api/cameras/1/places", name="Middle", points=[[0.5, 0], [0.5, 1]])

    old = site.analysed(site.upload(1, street(20).write(site.folder / "2026-06-01_120000.mp4")))
    site.analysed(site.upload(1, street(50, bag_left(10)).write(site.folder / "2026-06-02_120000.mp4")))
    sql(site, f"UPDATE analytics_footage SET uploaded_at = '2020-01-01 00:00:00' WHERE id = {old['id']}")
    send(site, "PATCH", "/api/retention", uploads_days=1)
    wait_for(lambda: site.get("/api/cameras/1/footage")["count"] == 1)
    send(site, "PATCH", "/api/retention", uploads_days=None, tracks_days=None, alarms_days=None)

    send(site, "POST", "/api/cameras/1/trees")
    classes = wait_for(lambda: site.get("/api/cameras/1/classes")["items"], 300)
    send(site, "PATCH", f"/api/classes/{classes[0]['id']}", name="Early shift")
    wait_for(lambda: not site.get("/api/cameras/1/learning")["busy"])
    for alarm in site.get("/api/alarms")["items"]:
        site.api.get(f"/api/alarms/{alarm['id']}/clip.mp4")  # has it cut
        action = "confirm" if alarm["kind"] == "abandoned" else "dismiss"
        send(site, "POST", f"/api/alarms/{alarm['id']}/reviews", action=action, note="Seen from the lodge")


def fill_yard(site, url):
    site.add_camera("Yard")
    send(site, "PATCH", "/api/cameras/2/settings", static_after=5)
    send(site, "PUT", "/api/cameras/2/stream", url=f"{url}/mjpeg", username="viewer", password="p@ss word")
    wait_for(lambda: site.get("/api/alarms", camera=2)["count"], 300)
    wait_for(lambda: not sql(site, "SELECT id FROM analytics_alarm WHERE clip = 'pending'"), 300)
    wait_for(lambda: not sql(site, "SELECT id FROM analytics_ledgerpage WHERE NOT written"))


def dump_on_postgresql(site, folder):
    with tempfile.TemporaryDirectory() as cluster:
        server = Postgres(cluster)
        key, url = (site.folder / "data/secret_key").read_text(), server.new_database()
        Site(folder, DATABASE_URL=url, SURVEIL_SECRET_KEY=key).run("restore", HERE / "backup.zip")
        command = [program("pg_dump"), "--inserts", "--no-owner", url]
        lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
        server.stop()
    # Without what only psql, or only one version of the server, understands.
    return "\n".join(line for line in lines if not line.startswith(("\\", "--", "SET ")))


def shrink(path):
    """The same members, compressed, less the live video that no clip needs any more."""
    with ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith((".mkv", "-shm", "-wal"))]
        members = {name: archive.read(name) for name in names}
    with ZipFile(path, "w", ZIP_LZMA) as archive:
        for name, data in members.items():
            archive.writestr(name, data)


def main(folder):
    site, hook, yard = Site(folder), Hook(), scene(bag_left(40), 0)

    def draw(t):
        return cv2.imencode(".jpg", yard.picture(t)[..., ::-1])[1].tobytes()

    with closing(site.api), http_camera(draw=draw, password="p@ss word") as url:
        server = site.serve()
        try:
            send(site, "PATCH", "/api/site", time_zone="Europe/Berlin")
            send(site, "POST", "/api/users", username="admin", password=PASSWORD, role="admin")
            fill_gate(site)
            send(site, "POST", "/api/users", username="guard", password=PASSWORD, cameras=[1])
            send(site, "POST", "/api/rules", name="Lodge", channel="webhook", address=f"{hook.url}?key=1")
            fill_yard(site, url)
            answers = {path: site.get(path) for path in ANSWERS}
        finally:
            server.terminate()
            server.wait()

    following = replace(street(62, bag_left(10)), start=50, seconds=12).write(folder / "next.mp4")
    code = QUEUE_JOBS.format(str(following))
    subprocess.run(
        [sys.executable, "manage.py", "shell", "-c", code], env=site.environment, cwd=ROOT, check=True
    )
    sql(site, "UPDATE analytics_job SET worker = ''")
    sql(site, "VACUUM")
    site.run("backup", HERE / "backup.zip")
    with ZipFile(HERE / "data.zip", "w") as archive:
        for path in sorted((folder / "data").rglob("*")):
            if path.is_file() and path.suffix != ".lock":
                archive.write(path, path.relative_to(folder))
        archive.writestr("postgresql.sql", dump_on_postgresql(site, folder / "other"))
    for name in ("data.zip", "backup.zip"):
        shrink(HERE / name)
    known = {"authorization": site.api.headers["Authorization"], "answers": answers}
    (HERE / "expected.json").write_text(json.dumps(known, separators=(",", ":")) + "\n")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main(Path(tempfile.mkdtemp()))
