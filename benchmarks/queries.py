"""How quickly pages answer with a million stored tracks: python -m benchmarks.queries

They are what the tracker found on the generated site, repeated over 100 days: first all on one camera, and
then dealt out among 30. The rows have real simplified paths, times, classes and appearances. Only the newest
have pictures, and none has points, which these pages do not read. PostgreSQL is measured too if it is
installed, on a server that is started for the purpose.
"""

import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from uuid import uuid4

import click
import django
import numpy as np
import psutil

START, DAYS = datetime(2026, 1, 5, tzinfo=UTC), 100
# Each request fills in a digit of its own, so that the place is new every time.
LINE, REGION = "line=0.45{},0.1,0.55,0.95", "region=0.2{},0.3,0.7,0.25,0.8,0.9,0.5,0.7,0.25,0.95"
DASHBOARDS = {
    "Find": "search?",
    "Find, most unusual first": "search?order=unusual",
    "Counts, with three saved places": "counts?",
    "Counts at a saved line": "counts?place=1",
    "Visits to a saved region": "visits?place=3",
    "Maps": "maps?",
    "Tracks on a similar path": "search?like=5",
}
DRAWN = {
    "Find at a new line": f"search?{LINE}",
    "Find in a new region": f"search?{REGION}",
    "Counts at a new line": f"counts?{LINE}",
    "Counts in a new region": f"counts?{REGION}",
}
OTHERS = {"A day's report": "/cameras/1/report", "Watch's latest tracks": "/cameras/1/latest"}
CAMERAS, WITH_PICTURES, ALARMS_A_DAY = 30, 20_000, 60
ACROSS = {
    "Review": "/review?",
    "Find": "/find?",
    "Find, by label and colour": "/find?label=car&colour=red",
    "More like this": "/find?like=5",
    "One camera's Find": "/cameras/2/search?",
}
OTHERS_ACROSS = {
    "Review's viewer": "/review/viewer?track=5000",
    "A day's report": "/review/report",
    "Cameras": "/",
}


def seed(count: int) -> None:
    from django.core.management import call_command
    from django.db import connection, transaction

    from analytics.models.cameras import Camera
    from analytics.models.tracks import Track
    from analytics.search import places
    from analytics.tracks import index

    call_command("migrate", verbosity=0)
    camera = Camera.objects.create(name="Benchmark", width=640, height=360)
    camera.coverage.create(start=START, end=START + timedelta(days=DAYS))
    places.save(camera, "Road", ((0.5, 0.55), (0.5, 0.85)))
    places.save(camera, "Footpath", ((0.5, 0.88), (0.5, 1)))
    places.save(camera, "Forecourt", ((0.1, 0.2), (0.53, 0.2), (0.53, 0.44), (0.1, 0.44)))
    for kind in ["activity"] * 8 + ["shape"] * 4:
        camera.classes.create(kind=kind, name=kind, color="#5b8def")
    names = "camera_id, run, number, started_at, start_s, duration, simplified_path"
    names += ", label, colours, descriptor, activity_id, shape_id, unusual, thumbnail"
    names += ", reason, packed_points, segments, packed_silhouettes"
    with transaction.atomic(), connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY analytics_track ({names}) FROM STDIN") as copy:
                for row in rows(count):
                    copy.write_row(row)
        else:
            cursor.executemany(f"INSERT INTO analytics_track ({names}) VALUES (%s{', %s' * 17})", rows(count))
        index.touch(Track.objects.all())
    write_index()


def rows(count: int) -> Iterator[tuple[Any, ...]]:
    from analytics.simulation.site import site_scene
    from analytics.tracks.simplified import simplify
    from analytics.vision.pipeline import Pipeline
    from analytics.vision.records import Track
    from analytics.vision.settings import Settings

    pipeline, run = Pipeline(Settings()), uuid4().hex
    found = (record for frame in site_scene(240).frames() for record in pipeline.push(frame))
    tracks = list({record.id: record for record in found if isinstance(record, Track)}.values())
    labels = itertools.cycle(("person", "car", "unknown"))  # the detector is not run
    samples = [
        (
            float(np.ptp(it.points["t"])),
            simplify(it.points),
            next(labels),
            " ".join(it.colours),
            it.descriptor,
        )
        for it in tracks
    ]
    random = np.random.default_rng(0)
    picks, scores = (
        random.integers(len(samples), size=count).tolist(),
        random.exponential(0.4, count).tolist(),
    )
    for n, (pick, score) in enumerate(zip(picks, scores, strict=True)):
        start = (START + timedelta(days=DAYS * n / count)).replace(tzinfo=None).isoformat(" ")
        picture = tracks[pick].thumbnail if n >= count - WITH_PICTURES else b""
        classes = 1 + pick % 8, 9 + pick % 4
        yield 1, run, n, start, 0, *samples[pick], *classes, score, picture, "", b"", "[]", b""


def deal_out() -> None:
    """In turn, as cameras that run at once store them, which is the worst case for the index."""
    from django.db.models import F

    from analytics.models.alarms import Alarm
    from analytics.models.cameras import Camera
    from analytics.models.tracks import Track
    from analytics.tracks import index

    for number in range(2, CAMERAS + 1):
        camera = Camera.objects.create(name=f"Camera {number}", width=640, height=360)
        camera.coverage.create(start=START, end=START + timedelta(days=DAYS))
    times = (START + timedelta(days=n / ALARMS_A_DAY) for n in range(DAYS * ALARMS_A_DAY))
    Alarm.objects.bulk_create(
        Alarm(camera_id=1 + n % CAMERAS, kind="intrusion", key=str(n), raised_at=at)
        for n, at in enumerate(times)
    )
    Track.objects.update(camera=1 + F("number") % CAMERAS)
    index.touch(Track.objects.all())
    write_index()


def write_index() -> None:
    from django.db import connection

    from analytics.tracks import index

    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")
        for page in index.blank_pages():
            index.write(page)
        cursor.execute("ANALYZE analytics_indexpage")


def cpu_seconds() -> float:
    """Of this process and of its PostgreSQL backend, so that other work on the machine does not count."""
    from django.db import connection

    if connection.vendor != "postgresql":
        return time.process_time()
    connection.ensure_connection()
    backend = psutil.Process(connection.connection.info.backend_pid).cpu_times()
    return float(time.process_time() + backend.user + backend.system)


def measure() -> dict[str, Any]:
    from django.test import Client

    from analytics.models.accounts import Role, User
    from analytics.search import scan

    client = Client(SERVER_NAME="localhost")
    client.force_login(User.objects.get_or_create(username="benchmark", role=Role.ADMIN)[0])

    def once(url: str, forget: bool) -> float:
        if forget:
            scan.clear_cache()
        start = cpu_seconds()
        status = client.get(url.format(next(digits))).status_code
        assert status == 200, f"{url} answered {status}"
        return cpu_seconds() - start

    def best(url: str, forget: bool = False) -> str:
        return f"{1000 * min(once(url, forget) for _ in range(3)):.0f}"

    digits = itertools.count()
    times = {name: [best(url, forget=True), "", ""] for name, url in OTHERS.items()}
    for name, tail in DASHBOARDS.items():
        url, whole = f"/cameras/1/{tail}", f"/cameras/1/{tail}&period=all"
        times[name] = [best(url, forget=True), best(whole, forget=True), best(whole)]
    for name, tail in DRAWN.items():
        times[name] = [best(f"/cameras/1/{tail}"), best(f"/cameras/1/{tail}&period=all"), ""]
    times["Crossings call at a new line"] = ["", best(f"/api/cameras/1/crossings?{LINE}"), ""]
    tracemalloc.start()
    once(f"/cameras/1/counts?{REGION}&period=all", forget=True)
    megabytes = round(tracemalloc.get_traced_memory()[1] / 1e6)
    tracemalloc.stop()
    deal_out()
    across = {name: [best(url, forget=True), "", ""] for name, url in OTHERS_ACROSS.items()}
    for name, url in ACROSS.items():
        whole = f"{url}&period=all"
        across[name] = [best(url, forget=True), best(whole, forget=True), best(whole)]
    return {"tables": {f"{CAMERAS} cameras": across, "one camera": times}, "megabytes": megabytes}


def in_own_process(folder: Path, tracks: int, database_url: str = "") -> dict[str, Any]:
    settings = {"SURVEIL_DATA_DIR": str(folder), "DATABASE_URL": database_url, "REDIS_URL": ""}
    command = [sys.executable, "-m", "benchmarks.queries", "--here", "--tracks", str(tracks)]
    return dict(json.loads(subprocess.check_output(command, env=os.environ | settings)))


def on_each_database(tracks: int) -> Iterator[tuple[str, dict[str, Any]]]:
    with tempfile.TemporaryDirectory() as data, tempfile.TemporaryDirectory() as cluster:
        yield "SQLite", in_own_process(Path(data), tracks)
        if shutil.which("postgres") or Path("/usr/lib/postgresql").exists():
            from tests.support.servers import Postgres

            server = Postgres(cluster)
            try:
                yield "PostgreSQL", in_own_process(Path(data), tracks, server.new_database())
            finally:
                server.stop()


@click.command()
@click.argument("data", required=False, expose_value=False)
@click.option("--tracks", default=1_000_000)
@click.option("--here", is_flag=True, hidden=True)
def main(tracks: int, here: bool) -> None:
    if here:
        os.environ["DJANGO_SETTINGS_MODULE"] = "surveil_site.settings"
        django.setup()
        seed(tracks)
        print(json.dumps(measure()))
        return
    for database, result in on_each_database(tracks):
        for layout, table in result["tables"].items():
            print(f"| {database}, {tracks:,} on {layout} (ms) | As it opens | All time | All time, again |")
            print("|---|--:|--:|--:|")
            print(*(f"| {name} | {' | '.join(times)} |" for name, times in table.items()), "", sep="\n")
        print(f"Counting in a new region over all time allocates at most {result['megabytes']} MB.\n")
    print(
        "Whole pages without their pictures, in CPU time with the database's, the best of three. Review opens"
    )
    print("on the latest 24 hours, and with this many tracks the other pages open on the latest seven days.")
    print("Cached results are dropped first, but for “again” and for a new place drawn on an open page.")


if __name__ == "__main__":
    main()
