"""Every page and API call that reads, on a small site and a large one: python -m benchmarks.calls

The small site is the demo. The large one has its tracks, alarms and files copied back over the days before.
"""

import re
import sqlite3
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

import click
import httpx

from benchmarks.cameras import have_learned, sign_in
from tests.support.servers import wait_for
from tests.support.site import ROOT, Site

SIZES = {"track": 100_000, "alarm": 50_000, "footage": 2_000}
SHOWN = 12
WORDS = {
    "api/": ("after", "marked", "thumbnail"),
    "parts/": ("status", "node", "share", "oddest"),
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
}


def addresses() -> list[str]:
    lines = [line.split() for line in (ROOT / "tests/site/routes.txt").read_text().splitlines()]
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
        asked = {"camera": 1} | ({"line": "0.5,0,0.5,1"} if address.endswith("crossings") else {})
        for _ in range(2):
            started = time.perf_counter()
            with browser.stream("GET", address, params=asked) as reply:
                sum(map(len, reply.iter_raw()))
            assert reply.status_code < 500, address
            if reply.is_success:
                times[address] = time.perf_counter() - started
    return times


def enlarge(path: Path) -> None:
    with closing(sqlite3.connect(path)) as database, database:
        for name, size in SIZES.items():
            table = f"analytics_{name}"
            columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})") if row[1] != "id"]
            values = [CHANGES[name].get(column, "{}").format(f'"{column}"') for column in columns]
            database.execute(
                f"WITH RECURSIVE copies(n) AS (SELECT 1 UNION SELECT n + 1 FROM copies LIMIT {size}) "
                f"""INSERT INTO {table} ("{'", "'.join(columns)}") """
                f"SELECT {', '.join(values)} FROM copies CROSS JOIN {table} "
                f"LIMIT {size} - (SELECT count(*) FROM {table})"
            )
        database.execute(
            "UPDATE analytics_coverage SET start = (SELECT min(started_at) FROM analytics_track)"
        )
        database.execute(
            "REPLACE INTO analytics_indexpage "
            "(camera_id, number, stamp, written, tracks, undated, summaries, corners) "
            "SELECT 1, id / 4096, lower(hex(randomblob(16))), 0, 0, 0, x'', x'' "
            "FROM analytics_track GROUP BY 2"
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
def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        site = Site(folder)
        try:
            server, browser = site.serve("--demo"), sign_in(site)
            wait_for(lambda: site.get("/api/cameras/1/footage")["count"] >= 4, 120)
            settled(site)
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
    for address in sorted(small.keys() & large.keys(), key=large.__getitem__, reverse=True)[:SHOWN]:
        print(f"| `{address}` | {1000 * small[address]:.0f} | {1000 * large[address]:.0f} |")
    medians = (f"{1000 * statistics.median(times.values()):.0f}" for times in (small, large))
    print(f"| The median of all {len(large)} | {' | '.join(medians)} |")
    print(f"\nThe {SHOWN} slowest, over HTTP. Learning and classifying the large site took {learned:.0f} s.")


if __name__ == "__main__":
    main()
