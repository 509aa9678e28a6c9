"""What the site adds to an analysis, and how soon it answers: python -m benchmarks.interfaces DATA_FOLDER

Times are wall-clock. The first speed/*.mp4 in the folder is analysed by the command line and by a running
embedded site, to which it is sent through the API and through the page.
"""

import os
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path

import click
from playwright.sync_api import sync_playwright

from analytics.simulation.site import site_scene
from benchmarks.speed import analysis, cost, repeated
from tests.support.browser import opened, set_up
from tests.support.servers import program, wait_for
from tests.support.site import Site

SHORT_FILES, SHORT_SECONDS = 200, 10


def timed(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def through_api(site: Site, video: Path) -> float:
    camera = site.add_camera()
    return timed(lambda: site.analysed(site.upload(camera, video)))


def through_page(site: Site, video: Path) -> float:
    """Chromium shares the machine, and draws the live layers all the while."""
    camera = site.add_camera()
    chromium = program("chromium-headless-shell")
    with sync_playwright() as driver, opened(driver.chromium.launch(executable_path=chromium), site) as page:
        set_up(page, site)
        page.goto(f"/cameras/{camera}/", wait_until="networkidle")
        started = time.perf_counter()
        page.locator("footage-drop input").set_input_files(video)
        page.locator("#files").get_by_text("Done").wait_for(timeout=600_000)
        return time.perf_counter() - started


def short_files(site: Site, video: Path) -> float:
    """Consecutive by their names."""
    camera, first = site.add_camera(), datetime.fromisoformat("2026-03-01")
    names = [f"{first + timedelta(seconds=n * SHORT_SECONDS):%Y%m%d%H%M%S}.mp4" for n in range(SHORT_FILES)]
    return timed(lambda: site.analysed([site.upload(camera, video, name) for name in names][-1]))


def start_and_stop(site: Site) -> tuple[float, float]:
    server = site.spawn("serve", "--port", site.port)
    started = timed(lambda: wait_for(site.is_up))
    time.sleep(5)
    server.send_signal(signal.SIGINT)
    return started, timed(server.wait)


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--minutes", default=10.0, show_default=True, help="The length of the long file.")
def main(data: Path, minutes: float) -> None:
    os.environ["SURVEIL_DETECTOR"] = "off"
    with tempfile.TemporaryDirectory() as name:
        folder, source = Path(name), min(data.glob("speed/*.mp4"))
        long = repeated(source, folder / "long.mp4", 60 * minutes)
        short = site_scene(SHORT_SECONDS).write(folder / "short.mp4")
        analysis(source, folder)
        alone = analysis(long, folder).wall
        joined = analysis(repeated(short, folder / "joined.mp4", SHORT_FILES * SHORT_SECONDS), folder).wall
        one_short = analysis(short, folder).wall
        site = Site(folder)
        try:
            server = site.serve()
            through_api(site, source)
            rows = [
                (f"{minutes:g} minutes of {source.stem}, through the API", through_api(site, long), alone),
                ("The same through the page, watched in Chromium", through_page(site, long), alone),
                (
                    f"{SHORT_FILES} consecutive files of {SHORT_SECONDS} s at 360p",
                    short_files(site, short),
                    joined,
                ),
            ]
            server.terminate()
            server.wait()
            started, stopped = start_and_stop(site)
        finally:
            site.stop()
    print("| Upload and analysis | Site, s | `surveil analyze`, one file, s | Ratio |\n|---|--:|--:|--:|")
    for what, seconds, peer in rows:
        print(f"| {what} | {seconds:.1f} | {peer:.1f} | {seconds / peer:.2f} |")
    helped = min(cost(sys.executable, "-m", "surveil_site", "--help").wall for _ in range(3))
    print(
        f"\nThe short files are compared with the same video in one file. The command takes {one_short:.1f} s"
    )
    print("for each by itself. The site's time includes their upload; it learns from them afterwards.")
    print(f"\n`surveil --help` answers in {helped:.2f} s. A warm server starts in {started:.1f} s,")
    print(f"and stops {stopped:.1f} s after Ctrl-C.")


if __name__ == "__main__":
    main()
