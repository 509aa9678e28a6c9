"""Bright video with rows around it, as if it had been analysed, for tests of what is shown."""

import io
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import unquote
from uuid import uuid4

import av
import cv2
import numpy as np

from analytics.media import recordings
from analytics.models.footage import Status
from analytics.models.recordings import folder
from analytics.models.streams import Stream
from analytics.tracks import simplified
from analytics.video.clips import write_frames
from analytics.video.connections import Arrival
from analytics.video.frame import Frame
from analytics.video.pixels import to_jpeg
from analytics.video.reading import Reader
from analytics.video.recorder import Recorder
from analytics.vision import packing
from analytics.vision.records import POINT
from analytics.web.responses import SEND_FILE

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)
SIZE, RATE = (320, 180), 5
LEFT_THIRD = [[0, 0], [0.33, 0], [0.33, 1], [0, 1]]
# Light squares, so that both blacking out and blurring show.
VIEW = np.dstack([(150 + 100 * (np.indices(SIZE[::-1]) // 4).sum(axis=0) % 200).astype(np.uint8)] * 3)
PICTURE = to_jpeg(VIEW)


def write(path, seconds):
    source = av.VideoFrame.from_ndarray(VIEW, "bgr24").reformat(format="yuv420p")
    write_frames((Frame(n, n / RATE, SIZE, source) for n in range(seconds * RATE)), path)
    return path


def stored_file(camera, seconds, start=NOON, **fields):
    fields = {"run": uuid4(), "status": Status.DONE, "spans": [[0, seconds]], "needs_copy": False} | fields
    file = camera.footage.create(
        name="noon.mp4", size=1, sha256="0" * 64, duration=seconds, started_at=start, **fields
    )
    write(file.path, seconds)
    return file


def record(camera, video, start):
    """As if the camera had sent the video from a Unix time on."""
    recorder = Recorder(folder(camera.id))
    with closing(Reader(video)) as reader:
        for packet in reader.packets():
            recorder.add(
                reader.stream, Arrival(packet, start + float(packet.pts * packet.time_base), None, 0)
            )
        recorder.cut()
    recordings.store(Stream.objects.get_or_create(camera=camera, paused=True)[0], recorder.take(), [])


def stored_track(camera, file, start, seconds, across, number=1, **fields):
    """It goes `across` from one x to another. It starts `start` seconds into the file, or else after noon."""
    points = np.zeros(10, POINT)
    points["t"], points["x"] = np.linspace(0, seconds, 10), np.linspace(*across, 10)
    points["y"], points["w"], points["h"], points["area"] = 0.6, 0.15, 0.4, 0.05
    return camera.tracks.create(
        footage=file,
        run=file.run if file else uuid4(),
        number=number,
        started_at=file.when(start) if file else datetime.fromtimestamp(NOON.timestamp() + start, UTC),
        start_s=start,
        duration=seconds,
        packed_points=packing.pack_points(points),
        simplified_path=simplified.simplify(points),
        **fields,
    )


def body(reply):
    return Path(unquote(reply[SEND_FILE])).read_bytes() if SEND_FILE in reply else reply.getvalue()


def decoded(data):
    """A picture, or each frame of a video, in grey."""
    if b"ftyp" not in data[:12]:
        return [cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_GRAYSCALE)]
    with av.open(io.BytesIO(data)) as video:
        return [frame.to_ndarray(format="gray") for frame in video.decode(video=0)]
