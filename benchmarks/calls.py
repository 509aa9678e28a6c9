"""Every page and API call that reads, on a small site and a large one: python -m benchmarks.calls

The small site is the demo, and an import that awaits consent. In the large one, the first camera's tracks,
alarms and files are copied back over the days before, and the other cameras' tracks over one day.
"""

import re
import sqlite3
import statistics
import tempfile
import time
import zipfile
from contextlib import closing
from pathlib import Path

import click
import httpx

from analytics.simulation import Scene
from benchmarks.cameras import have_learned, sign_in
from tests.support.servers import wait_for
from tests.support.site import ROOT, Site

SIZES = {"track": 100_000, "alarm": 50_000, "footage": 2_000, "importfile": 2_000}
HOURS_OF_OTHERS = 24
WORDS = {
    "api/": ("after", "marked", "thumbnail"),
    "parts/": ("status", "node", "share", "unusual"),
    "charts/": ("tree", "picture", "hours", "volumes", "matrix"),
}
# What a copy needs to be a row of its own. `n` counts the copies, which lie an hour apart.
EARLIER = "datetime({}, -n || ' hours')"
CHANGES = {
    "track": {"number": "number + 100000 * n", "footage_id": "NULL", "started_at": EARLIER},
    "alarm": {"key": "key || '-' || n", "clip": "'none'", "since_at": EARLIER, "raised_at": EARLIER},
    "footage": {
        "key": "lower(hex(randomblob(16)))",
        "run": "NULL",
        "checkpoint": "''",
        "started_at": EARLIER,
    },
    "importfile": {"key": "lower(hex(randomblob(16)))"},
}
# What a call needs beside its camera, by the end of its address.
ASKED = {"crossings": {"line": "0.5,0,0.5,1"}, "viewer": {"track": 1}, "paths": {"period": "hour"}}
OF_ALL_CAMERAS = ("/review", "/find", "/api/search", "/api/journeys", "/plan/", "/api/plan")


def addresses() -> list[str]:
    lines = [line.split() for line in (ROOT / "tests/web/routes.txt").read_text().splitlines()]
    routes = [route for words in lines if words and words[0] not in "#-" for route in words[2:]]
    named = [
        route.replace("<name>", name).replace("admin/*", "admin/analytics/alarm/")
        for route in routes
        for name in next((names for place, names in WORDS.items() if place in route), [""])
    ]
    return ["/" + re.sub(r"<\w+>", "1", route).lstrip("/") for route in dict.fromkeys(named)]


def timings(browser: httpx.Client) -> dict[str, float]:
    """The second of two calls, to the end of its answer. Those for rows that the demo lacks are left out."""
    times = {}
    for address in addresses():
        asked = {} if address.startswith(OF_ALL_CAMERAS) else {"camera": 1}
        asked |= ASKED.get(address.rpartition("/")[2], {})
        for _ in range(2):
            started = time.perf_counter()
            with browser.stream("GET", address, params=asked) as reply:
                sum(map(len, reply.iter_raw()))
            assert reply.status_code < 500, address
            if reply.is_success:
                times[address] = time.perf_counter() - started
        if reply.is_client_error and reply.status_code not in (404, 405):
            click.echo(f"Left out: {address} answers {reply.status_code}.", err=True)
    return times


def begin_import(browser: httpx.Client, folder: Path) -> None:
    video = Scene([], seconds=3, size=(160, 120), rate=5).write(folder / "video.mp4")
    with zipfile.ZipFile(archive := folder / "export.zip", "w") as opened:
        for channel in (1, 2):
            opened.write(video, f"ch{channel}_20260301100000.mp4")
    browser.get("/")
    browser.headers["X-CSRFToken"] = browser.cookies["csrftoken"]
    listed = {"name": archive.name, "size": archive.stat().st_size, "fingerprint": "1-1"}
    (address,) = browser.post("/uploads/", json={"files": [listed]}).json()["uploads"].values()
    headers = {"Upload-Offset": "0", "Content-Type": "application/offset+octet-stream"}
    browser.patch(address, content=archive.read_bytes(), headers=headers).raise_for_status()


def mark_arms(path: Path) -> None:
    """For the junction study."""
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE analytics_place SET is_arm = true WHERE name IN ('Road', 'Footpath')")


def copy_rows(database: sqlite3.Connection, name: str, which: str, total: int) -> None:
    """Until `total` rows meet the condition."""
    table = f"analytics_{name}"
    columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})") if row[1] != "id"]
    values = [CHANGES[name].get(column, "{}").format(f'"{column}"') for column in columns]
    database.execute(
        f"WITH RECURSIVE copies(n) AS (SELECT 1 UNION SELECT n + 1 FROM copies LIMIT {total}) "
        f"""INSERT INTO {table} ("{'", "'.join(columns)}") """
        f"SELECT {', '.join(values)} FROM copies CROSS JOIN {table} WHERE {which} "
        f"LIMIT {total} - (SELECT count(*) FROM {table} WHERE {which})"
    )


def enlarge(path: Path) -> None:
    with closing(sqlite3.connect(path)) as database, database:
        (others,) = database.execute("SELECT count(*) FROM analytics_track WHERE camera_id > 1").fetchone()
        copy_rows(database, "track", "camera_id > 1", others * HOURS_OF_OTHERS)
        for name, size in SIZES.items():
            copy_rows(database, name, "true" if name == "importfile" else "camera_id = 1", size)
        database.execute(
            "UPDATE analytics_coverage SET start = (SELECT min(started_at) FROM analytics_track)"
        )
        database.execute(
            "REPLACE INTO analytics_indexpage "
            "(camera_id, number, stamp, written, tracks, undated, summaries, corners) "
            "SELECT camera_id, id / 4096, lower(hex(randomblob(16))), 0, 0, 0, x'', x'' "
            "FROM analytics_track GROUP BY 1, 2"
        )


def settled(site: Site) -> float:
    """Seconds until it has learned from all of its tracks, and classified them."""
    started = time.perf_counter()
    wait_for(lambda: time.sleep(1) or have_learned(site, [1]), 600)
    with closing(sqlite3.connect(site.folder / "data/surveil.sqlite3")) as database:
        busy = "SELECT 1 FROM analytics_job WHERE queue = 'batch' AND kind NOT LIKE '%demo%'"
        wait_for(lambda: time.sleep(1) or not database.execute(busy).fetchall(), 600)
    return time.perf_counter() - started


@click.command()
@click.option("--shown", default=12, show_default=True, help="How many of the slowest to list.")
def main(shown: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        site = Site(folder, SURVEIL_DETECTOR="off")
        try:
            server, browser = site.serve("--demo"), sign_in(site)
            begin_import(browser, Path(folder))
            wait_for(lambda: time.sleep(1) or site.get("/api/cameras/3/footage")["count"], 600)
            settled(site)
            mark_arms(site.folder / "data/surveil.sqlite3")
            small = timings(browser)
            server.terminate()
            server.wait()
            enlarge(site.folder / "data/surveil.sqlite3")
            site.serve()
            learned, large = settled(site), timings(browser)
        finally:
            site.stop()
    sizes = "{track:,} tracks, {alarm:,} alarms, {footage:,} files".format(**SIZES)
    print(f"| Milliseconds | The demo | {sizes} |\n|---|--:|--:|")
    for address in sorted(small.keys() & large.keys(), key=large.__getitem__, reverse=True)[:shown]:
        print(f"| `{address}` | {1000 * small[address]:.0f} | {1000 * large[address]:.0f} |")
    medians = (f"{1000 * statistics.median(times.values()):.0f}" for times in (small, large))
    print(f"| The median of all {len(large)} | {' | '.join(medians)} |")
    print(f"\nThe {shown} slowest, over HTTP. Learning and classifying the large site took {learned:.0f} s.")


if __name__ == "__main__":
    main()
