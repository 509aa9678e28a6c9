"""How many live cameras this machine holds: python -m benchmarks.cameras DATA_FOLDER

The first of speed/*.mp4 is encoded as a camera would, and played through a real RTSP server to a real site
that labels and records. One wall watches every camera, and pages are fetched all the while. The server, the
cameras and that wall share the machine with Surveil. Each frame carries its number in a corner, so its delay
is measured from leaving the camera to reaching the wall's socket; drawing it is not included.
"""

import json
import os
import re
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import av
import click
import cv2
import httpx
import numpy as np
import psutil
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from benchmarks import rtsp
from benchmarks.clips import repeated
from tests.support.servers import Postgres, Redis, wait_for
from tests.support.site import PASSWORD, Site

BITS, CELLS = 10, 80  # of a frame's number, and across the picture
FRAMES = 200  # of the clip, which is played round and round
PHASES = 8  # cameras that differ in where they are in the clip
X265 = {"x265-params": "log-level=none:bframes=0:repeat-headers=1", "preset": "superfast"}


class Kind(NamedTuple):
    label: str
    size: tuple[int, int]
    rate: int
    codec: str
    bit_rate: int
    ladder: tuple[int, ...]
    busy_every: int = 1  # cameras; the others see the empty scene, with a sensor's noise


KINDS = {
    "360p": Kind("360p, 10 fps, all busy", (640, 360), 10, "libx264", 400_000, (16, 26, 32, 48)),
    "quarter": Kind(
        "360p, 10 fps, a quarter busy", (640, 360), 10, "libx264", 400_000, (32, 40, 48, 64, 100), 4
    ),
    "1080p": Kind("1080p, 25 fps, H.264", (1920, 1080), 25, "libx264", 4_000_000, (8, 10, 12, 16)),
    "hevc": Kind("1080p, 25 fps, HEVC", (1920, 1080), 25, "libx265", 2_000_000, (4, 6, 9, 12)),
}


class Result(NamedTuple):
    dropped: float  # a share
    delay: float  # seconds, at the 95th percentile
    page: float
    cores: float
    megabytes: float
    labelled: float  # the share of the latest tracks
    starved: bool = False  # the cameras leave no time for learning

    @property
    def keeps_up(self):
        return self.dropped < 0.01 and not self.starved


def empty_scene(source, kind):
    with av.open(source) as original:
        frames = islice(original.decode(video=0), 0, None, 25)
        return np.median(
            [it.to_ndarray(width=kind.size[0], height=kind.size[1], format="rgb24") for it in frames], 0
        )


def encode(source, kind, out, empty=None):
    random = np.random.default_rng(0)
    options = {"g": str(2 * kind.rate)} | (X265 if "265" in kind.codec else {"preset": "veryfast", "bf": "0"})
    with av.open(source) as original, av.open(out, "w") as output:
        stream = output.add_stream(kind.codec, kind.rate, options)
        (stream.width, stream.height), stream.bit_rate = kind.size, kind.bit_rate
        number, cell = 0, kind.size[0] // CELLS
        for frame in original.decode(video=0):
            if frame.time >= number / kind.rate - 0.001 and number < FRAMES:
                picture = frame.to_ndarray(width=kind.size[0], height=kind.size[1], format="rgb24")
                if empty is not None:
                    picture = (
                        (empty + random.normal(0, 2, (*empty.shape[:2], 1))).clip(0, 255).astype(np.uint8)
                    )
                bits = 255 * (number >> np.arange(BITS) & 1)
                picture[:cell, : BITS * cell] = np.repeat(bits, cell)[:, None]
                output.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
                number += 1
        output.mux(stream.encode(None))
    return out


def number_of(jpeg):
    picture = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE)
    cell = picture.shape[1] / CELLS
    return sum(int(picture[int(cell / 2), int((bit + 0.5) * cell)] > 127) << bit for bit in range(BITS))


class Wall:
    """Does what the home page does, short of drawing. `cameras` maps ids to their sources, if known."""

    def __init__(self, site, browser, cameras):
        self.pictures, self.delays, self._cameras = 0, [], cameras
        cookie = {"Cookie": f"sessionid={browser.cookies['sessionid']}"}
        url = site.url.replace("http", "ws") + "/ws/"
        self._open = ExitStack()
        self._socket = self._open.enter_context(
            connect(url, origin=site.url, additional_headers=cookie, proxy=None)
        )
        self._socket.send(json.dumps({"watch": list(cameras), "inspect": []}))
        threading.Thread(target=self._receive, daemon=True).start()

    def close(self):
        self._open.close()

    def _receive(self):
        with suppress(ConnectionClosed):
            for message in self._socket:
                if isinstance(message, bytes):
                    self._take(message, time.time())

    def _take(self, message, now):
        end = 4 + int.from_bytes(message[:4])
        header = json.loads(message[4:end])
        self._socket.send(json.dumps({"ack": header["camera"]}))
        self.pictures += 1
        if self.pictures % 7 == 0 and (camera := self._cameras[header["camera"]]):
            number = number_of(message[end : end + header["pictures"][0][1]])
            self.delays.append(now - camera.sent.get(number, 0))


def start_site(stack, folder, mode):
    environment = {}
    if mode == "scaled":
        redis, postgres = Redis(), Postgres(stack.enter_context(tempfile.TemporaryDirectory()))
        stack.callback(redis.stop)
        stack.callback(postgres.stop)
        environment |= {"REDIS_URL": redis.url, "DATABASE_URL": postgres.new_database()}
    site = Site(folder, **environment)
    stack.callback(site.stop)
    site.serve(command="web" if mode == "scaled" else "serve")
    if mode == "scaled":
        site.spawn("worker")
    return site


def sign_in(site):
    browser = httpx.Client(base_url=site.url, timeout=60, trust_env=False)
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get(site.setup_link).text)[1]
    form = {"username": "admin", "password1": PASSWORD, "password2": PASSWORD, "time_zone": "UTC"}
    browser.post(site.setup_link, data=form | {"csrfmiddlewaretoken": token})
    return browser


def counters(site):
    cameras = site.get("/api/cameras", limit=1000)["items"]
    return np.array([(it["frames_analyzed"], it["frames_dropped"]) for it in cameras if it["stream"]])


def have_learned(site, cameras):
    """A camera with a tree also classifies and judges what it sees."""
    return all(site.get(f"/api/cameras/{camera}/learning")["tree_id"] for camera in cameras)


def usage(site):
    """CPU seconds and megabytes of the site's own processes. Shared memory is counted once."""
    parents = [psutil.Process(it.pid) for it in site.processes]
    everyone = [each for parent in parents for each in [parent, *parent.children()]]
    cpu = sum(sum(it.cpu_times()[:2]) for it in everyone)
    return cpu, sum(it.memory_full_info().pss for it in everyone) / 1e6


def measure(site, browser, wall, seconds):
    before, (cpu, _), began = counters(site), usage(site), time.monotonic()
    wall.delays.clear()
    pages, paths = [], cycle(["/", "/cameras/1/", "/api/tracks?camera=1"])
    while time.monotonic() - began < seconds:
        pages.append(browser.get(next(paths)).raise_for_status().elapsed.total_seconds())
        time.sleep(0.3)
    (analysed, dropped), elapsed = (counters(site) - before).sum(axis=0), time.monotonic() - began
    return Result(
        dropped / max(analysed + dropped, 1),
        np.percentile(wall.delays or [np.inf], 95, method="higher"),
        np.percentile(pages, 95),
        (usage(site)[0] - cpu) / elapsed,
        usage(site)[1],
        np.mean([it["label"] != "unknown" for it in site.get("/api/search", limit=200)["items"]] or [0]),
    )


def climb(stack, site, server, videos, kind, seconds):
    """More and more cameras, until it does not keep up."""
    browser, sources, cameras = sign_in(site), [], {}
    for n in range(PHASES):
        sources.append(
            rtsp.Camera(videos[n % kind.busy_every > 0], server.url(n), first=n * (2 * kind.rate + 3))
        )
        stack.callback(sources[-1].stop)
    for rung, wanted in enumerate(kind.ladder):
        for n in range(len(cameras), wanted):
            cameras[site.add_camera(f"Camera {n}", url=server.url(n % PHASES))] = sources[n % PHASES]
        wall = Wall(site, browser, cameras)
        busy = list(cameras)[:: kind.busy_every]
        with suppress(AssertionError):  # it is then measured as it is, and fails
            wait_for(lambda: time.sleep(1) or counters(site)[:, 0].min() > 110, 60)
            if kind.size == (640, 360):
                wait_for(lambda busy=busy: time.sleep(3) or have_learned(site, busy), 120)
        starved = kind.size == (640, 360) and not have_learned(site, busy)
        result = measure(site, browser, wall, seconds)._replace(starved=starved)
        yield f"{wanted}{', not all with a tree' * starved}", result
        if rung == 0 and kind.size == (640, 360) and kind.busy_every == 1:
            uploads = site.add_camera("Uploads")
            long = repeated(videos[0], videos[0].with_name("long.mp4"), 600)
            threading.Thread(target=site.upload, args=[uploads, long]).start()
            yield f"{wanted} and an upload", measure(site, browser, wall, seconds)
            site.api.delete(f"/api/cameras/{uploads}")
        wall.close()
        if not result.keeps_up:
            return


def run(videos, kind, mode, seconds):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        server = rtsp.Server(folder)
        stack.callback(server.stop)
        for cameras, it in climb(stack, start_site(stack, folder, mode), server, videos, kind, seconds):
            print(
                f"| {kind.label} | {mode} | {cameras} | {it.dropped:.2%} | {it.labelled:.0%} "
                f"| {1000 * it.delay:.0f} | {1000 * it.page:.0f} | {it.cores:.2f} | {it.megabytes:.0f} "
                f"| {'yes' if it.keeps_up else 'no'} |",
                flush=True,
            )


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--kind", "kinds", multiple=True, default=list(KINDS), type=click.Choice(list(KINDS)))
@click.option("--mode", "modes", multiple=True, default=["embedded", "scaled"])
@click.option("--cameras", multiple=True, type=int, help="The numbers to try, in place of the usual ones.")
@click.option("--seconds", default=10.0, show_default=True, help="The length of each measurement.")
def main(data, kinds, modes, cameras, seconds):
    os.environ["SURVEIL_DETECTOR"] = str(data / "models" / "yolox_nano.onnx")
    print(
        "| Footage | Mode | Cameras | Dropped | Labelled | Frame to wall, p95 ms | Pages, p95 ms "
        "| Cores | MB | Keeps up |\n|---|---|--:|--:|--:|--:|--:|--:|--:|---|"
    )
    with tempfile.TemporaryDirectory() as folder:
        for name in kinds:
            kind = KINDS[name]._replace(ladder=cameras or KINDS[name].ladder)
            source = min(data.glob("speed/*.mp4"))
            videos = [encode(source, kind, Path(folder, "busy.mp4"))]
            if kind.busy_every > 1:
                videos.append(encode(source, kind, Path(folder, "empty.mp4"), empty_scene(source, kind)))
            for mode in modes:
                run(videos, kind, mode, seconds)
    print(
        f"\nOn {os.cpu_count()} cores. Keeping up means that under 1% of frames are dropped "
        "and, at 360p, "
        "that all busy cameras have learned their trees. "
        "Cores and MB are of all of Surveil's processes, learning included."
    )


if __name__ == "__main__":
    main()
