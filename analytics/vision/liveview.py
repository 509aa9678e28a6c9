"""One analysed frame, packed for the browser: a length, a JSON header, then the pictures that it lists."""

import json
from collections.abc import Callable
from enum import IntEnum
from io import BytesIO
from typing import Any

import cv2
import numpy as np

from analytics.core.arrays import Image
from analytics.video.pixels import to_bgr, to_jpeg
from analytics.video.redaction import Polygons, black_out_picture
from analytics.vision.records import ActiveTrack, Label, Snapshot

TRAIL_POINTS = 30
SHARP_SIDE = 800
LAYERS = ("background", "long", "short", "evidence")


class Interest(IntEnum):
    NONE = 0
    PICTURE = 1  # the picture, the mask and the tracks
    LAYERS = 2  # a sharper picture, and the models behind the mask
    STAGES = 3  # every step on the way to the mask, too


def _jpeg(image: Image) -> bytes:
    """Encode a grey picture, or a (3, height, width) one in YUV."""
    return to_jpeg(to_bgr(image) if image.ndim == 3 else image, quality=80)


def packet(
    snapshot: Snapshot, interest: Interest, label: Callable[[ActiveTrack], str] | None = None, **header: Any
) -> bytes:
    """The header needs `camera`, and `time` (epoch seconds) or else `seconds` (into a file)."""
    sharp = interest is Interest.LAYERS and snapshot.sharp
    picture = sharp(SHARP_SIDE) if sharp else _jpeg(snapshot.picture)
    pictures = {"picture": picture, "mask": cv2.imencode(".png", snapshot.mask)[1].tobytes()}
    if interest >= Interest.LAYERS:
        # A live camera has none yet while it warms up.
        names = LAYERS if interest is Interest.LAYERS else snapshot.layers
        pictures |= {name: _jpeg(snapshot.layers[name]()) for name in names if name in snapshot.layers}
    header["active_tracks"] = [
        _drawn(track, label(track) if label else "") for track in snapshot.active_tracks()
    ]
    return _packed(header, pictures)


def blacked_out(packet: bytes, hidden: Polygons) -> bytes:
    if not hidden:
        return packet
    data = BytesIO(packet)
    header = json.loads(data.read(int.from_bytes(data.read(4), "big")))
    pictures = {name: black_out_picture(data.read(size), hidden) for name, size in header["pictures"]}
    return _packed(header, pictures)


def _packed(header: dict[str, Any], pictures: dict[str, bytes]) -> bytes:
    header["pictures"] = [(name, len(data)) for name, data in pictures.items()]
    text = json.dumps(header).encode()
    return b"".join([len(text).to_bytes(4, "big"), text, *pictures.values()])


def _drawn(track: ActiveTrack, label: str) -> dict[str, Any]:
    recent = track.points()[-TRAIL_POINTS:]
    feet = np.column_stack([recent["x"], recent["y"] + recent["h"] / 2]).astype(float)
    box = [round(float(side), 4) for side in track.box]
    name = "" if track.label is Label.UNKNOWN else track.label.value.capitalize()
    return {"id": int(track.id), "box": box, "trail": feet.round(3).tolist(), "name": name, "label": label}
