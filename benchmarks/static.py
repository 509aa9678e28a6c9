"""Left and taken objects: python -m benchmarks.static DATA_FOLDER [PLANTED_FOLDER]

Runs the whole pipeline with a wait of 10 s, with the detector and without, on the events in static/, on
copies of them that are mirrored, cropped and resized, on the quiet clips, and on any planted ones.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import av
import click
import cv2
import numpy as np

from analytics.video.files import VideoFile
from analytics.video.frame import Frame, Size
from analytics.video.pixels import to_bgr
from analytics.vision.detection.detector import Detector
from analytics.vision.pipeline import Pipeline
from analytics.vision.records import AlarmRecord
from analytics.vision.settings import Settings
from analytics.vision.stationary.regions import box_iou

Labels = dict[str, Any]  # as in events.json

SETTINGS = Settings(static_after=10)
NOTHING: Labels = {"kinds": ["abandoned", "removed"], "watch": None, "events": []}
QUIET = ("quiet/*", "tracks/pets09", "masks/office", "masks/highway", "masks/canoe", "masks/illumination")
# Scenes that the weights are not fitted to.
SET_ASIDE = (
    "atrium", "badminton", "canoe", "carpark", "caviar1", "hallandmonitor", "ir_yard", "motorway",
    "overhead_cars", "tud_stadtmitte",
)  # fmt: skip


class Variant(NamedTuple):
    mirrored: bool = False
    margin: float = 0  # cut from each side, as a share of the picture
    scale: float = 1

    def frame(self, frame: Frame) -> Frame:
        if self == Variant():
            return frame
        bgr = to_bgr(frame.yuv(frame.size))
        top, left = (round(side * self.margin) for side in bgr.shape[:2])
        kept = bgr[top : len(bgr) - top, left : bgr.shape[1] - left][:, :: -1 if self.mirrored else 1]
        size = [round(side * self.scale / 2) * 2 for side in kept.shape[1::-1]]
        bgr = cv2.resize(kept, size, interpolation=cv2.INTER_AREA if self.scale < 1 else cv2.INTER_LINEAR)
        source = av.VideoFrame.from_ndarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_I420), "yuv420p")
        return replace(frame, size=(source.width, source.height), source=source)

    def points(self, points: Any) -> Any:
        """From 0 to 1, before and after."""
        x, y = ((np.array(points) - self.margin) / (1 - 2 * self.margin)).T
        return np.column_stack([1 - x if self.mirrored else x, y])


VARIANTS = {
    "as it is": Variant(),
    "mirrored": Variant(mirrored=True),
    "cropped": Variant(margin=0.08),
    "half size": Variant(scale=0.5),
    "three quarters": Variant(scale=0.75),
    "enlarged": Variant(scale=1.5),
}


def varied_labels(labels: Labels, variant: str, size: Size) -> Labels:
    """With coordinates from 0 to 1."""

    def varied(event: dict[str, Any]) -> dict[str, Any]:
        corners = VARIANTS[variant].points(np.reshape(event["box"], (2, 2)).cumsum(axis=0) / size).clip(0, 1)
        return event | {"box": (*corners.min(axis=0).tolist(), *np.ptp(corners, axis=0).tolist())}

    watch = labels["watch"] and VARIANTS[variant].points(np.divide(labels["watch"], size)).tolist()
    return (
        labels
        | {"watch": watch}
        | {key: list(map(varied, labels.get(key, ()))) for key in ("events", "stops")}
    )


def finds(alarm: AlarmRecord, event: dict[str, Any], late: float) -> bool:
    end = event["end_s"]
    return (
        alarm.kind == event["kind"]
        and box_iou(alarm.box or (0, 0, 0, 0), event["box"]) >= 0.3
        and -3 <= alarm.raised - event["alone_s"] <= late
        and (end is None or (alarm.cleared is not None and abs(alarm.cleared - end) <= 5))
    )


def tally(alarms: Iterable[AlarmRecord], labels: Labels) -> Counter[str]:
    """Planted events may be 5 s later, since their truth does not know who else stands near."""
    rest = [alarm for alarm in alarms if alarm.kind in labels["kinds"] and _watched(alarm, labels["watch"])]
    late, counts = 20 if labels.get("labels") == "generated" else 15, Counter(events=len(labels["events"]))
    for event in labels["events"]:
        if match := next((alarm for alarm in rest if finds(alarm, event, late)), None):
            rest.remove(match)
            counts["only possible" if match.possible else "found"] += 1
    return counts + Counter("other possible" if alarm.possible else "false" for alarm in rest)


def _watched(alarm: AlarmRecord, polygon: list[list[float]] | None) -> bool:
    left, top, width, height = alarm.box or (0, 0, 0, 0)
    centre = left + width / 2, top + height / 2
    return not polygon or cv2.pointPolygonTest(np.array(polygon, np.float32), centre, False) >= 0


def analyse(path: Path, variant: str, detector: Detector | None) -> Counter[str]:
    events = path.with_name("events.json")
    labels, alarms = json.loads(events.read_text()) if events.exists() else NOTHING, {}
    pipeline = Pipeline(SETTINGS, detector=detector)
    with VideoFile(path, needed_rate=SETTINGS.analysis_rate, needed_side=SETTINGS.analysis_size) as video:
        labels = varied_labels(labels, variant, video.size)
        for frame in video.frames():
            for record in pipeline.push(VARIANTS[variant].frame(frame)):
                if isinstance(record, AlarmRecord):
                    alarms[record.kind, record.id] = record
    stopped = sum(
        any(stay.wait is None and box_iou(stay.box, stop["box"]) >= 0.3 for stay in pipeline.stays())
        for stop in labels["stops"]
    )
    return tally(alarms.values(), labels) + Counter(events=len(labels["stops"]), found=stopped)


def clips(data: Path, planted: Path | None) -> Iterator[tuple[str, Path, str]]:
    """Each with the row that it counts towards, and its variant."""
    for path in sorted(data.glob("static/*/video.*")):
        for variant in VARIANTS:
            yield "Real events" if variant == "as it is" else "Their copies", path, variant
    quiet = [path for pattern in QUIET for path in sorted(data.glob(f"{pattern}/video.*"))]
    for row, paths in (
        ("Quiet clips", quiet),
        ("Planted", sorted(planted.glob("*/video.*")) if planted else ()),
    ):
        for path in paths:
            aside = path.parent.name.rstrip("_0123456789") in SET_ASIDE or path.parent.name in SET_ASIDE
            yield f"{row}, scenes set aside" if aside else row, path, "as it is"


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("planted", type=click.Path(exists=True, file_okay=False, path_type=Path), required=False)
def main(data: Path, planted: Path | None) -> None:
    columns = "events", "found", "only possible", "false", "other possible"
    print("| Clips | Detector | Events | Found | Only as possible | False alarms | Other possible changes |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for name, detector in (("on", Detector(data / "models" / "yolox_nano.onnx")), ("off", None)):
        rows: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for row, path, variant in clips(data, planted):
            rows[row].update(analyse(path, variant, detector))
        for row, counts in sorted(rows.items()):
            print(f"| {row} | {name} | {' | '.join(str(counts[column]) for column in columns)} |", flush=True)


if __name__ == "__main__":
    main()
