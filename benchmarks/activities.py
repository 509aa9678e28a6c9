"""Classes and unusual events, from generated video: python -m benchmarks.activities

Learns from the first part of the generated site, and is scored on the rest.
"""

import tempfile
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import click
import numpy as np

from analytics.core.arrays import Array
from analytics.learning.activities import Activities
from analytics.learning.paths import label_codes
from analytics.learning.shapes import Shapes
from analytics.learning.tracklets import Tracklets
from analytics.simulation import Actor, Bag, Route, Scene, site
from analytics.video.files import VideoFile
from analytics.vision.detection.detector import Detector
from analytics.vision.pipeline import Pipeline
from analytics.vision.records import Track
from analytics.vision.settings import Settings

ODD = ("wrong way", "runner", "on the road")
PATHS_A_DAY = 1  # the part of the default budget that goes to unusual paths


def litter(t: float) -> Actor:
    """A sack that the wind tosses about in a corner of the yard."""
    random = Random(t)
    spots = [(random.uniform(0.82, 0.94), random.uniform(0.24, 0.34)) for _ in range(6)]
    return Actor(Bag(), Route.at(*spots[0], t, speed=0.06).through(*spots[1:]), scale=1.8, label="clutter")


def story(seconds: float, rate: float = 10, seed: int = 1) -> Scene:
    """Everyday traffic and litter, with the odd ones in the last minute."""
    odd = [
        site.wrong_way_driver(seconds - 55),
        site.footpath_runner(seconds - 45),
        site.road_walker(seconds - 30),
    ]
    scene = site.site_scene(seconds, seed, [*odd, *map(litter, range(15, int(seconds) - 10, 20))])
    return replace(site.give_way(scene, "eastbound", odd[0].route.start, odd[0].route.end), rate=rate)


def tracks_in(video: Path, model: Path | None = None) -> list[Track]:
    pipeline = Pipeline(Settings(), detector=model and Detector(model))
    with VideoFile(video) as file:
        records = (record for frame in file.frames() for record in pipeline.push(frame))
        tracks = {record.id: record for record in records if isinstance(record, Track)}
    return list(
        (tracks | {record.id: record for record in pipeline.flush() if isinstance(record, Track)}).values()
    )


def truth(scene: Scene, track: Track) -> tuple[str, str]:
    """The flow and the sort of whatever a track followed most."""
    votes: Counter[tuple[str, str]] = Counter()
    for point in track.points[:: len(track.points) // 9 + 1]:
        boxes = scene.boxes(float(point["t"])).items()
        gaps = {
            actor: np.hypot(x + w / 2 - point["x"], y + h / 2 - point["y"]) for actor, (x, y, w, h) in boxes
        }
        actor = min(gaps, key=gaps.__getitem__, default=None)
        if actor is None or gaps[actor] > 0.06 or actor.label == "clutter":
            votes["clutter", "clutter"] += 1
            continue
        company = sum(
            each.label == actor.label and abs(each.route.start - actor.route.start) < 0.5 for each in gaps
        )
        votes[actor.label, "group" if company > 1 else actor.look.name] += 1
    return votes.most_common(1)[0][0]


@dataclass(frozen=True)
class Outcome:
    """For each track."""

    flows: Array
    sorts: Array
    fresh: Array  # it came after the lessons
    activities: Array
    shapes: Array  # -1 if it has no silhouette
    alarms: Array  # the reason, if it raised one


def outcome(scene: Scene, tracks: list[Track], train_until: float) -> Outcome:
    flows, sorts = np.array([truth(scene, track) for track in tracks]).T
    fresh = np.array([track.points["t"][0] >= train_until for track in tracks])
    tracklets = Tracklets.of(tracks, scene.size[0] / scene.size[1])
    model = Activities.learn(tracklets.longest().take(np.flatnonzero(~fresh)))
    threshold = model.scorer.threshold(PATHS_A_DAY / ((~fresh).sum() / train_until * 86400))
    classifications, shapes = tracklets.classify(model), np.full(len(tracks), -1)
    seen = [index for index, track in enumerate(tracks) if len(track.silhouettes)]
    training = [tracks[index] for index in seen if not fresh[index]]
    shape_model = Shapes.learn(
        [each.silhouettes for each in training], label_codes(each.label for each in training)
    )
    shapes[seen] = shape_model.classify([tracks[index].silhouettes for index in seen])
    alarms = np.array([each.reason if each.unusual > threshold else "" for each in classifications])
    return Outcome(flows, sorts, fresh, np.array([each.leaf for each in classifications]), shapes, alarms)


def separation(classes: Array, a: Array, b: Array) -> float:
    """The share of each group that its class tells from the other, averaged: 0.5 is chance."""
    shares = [np.bincount(classes[each & (classes >= 0)], minlength=classes.max() + 1) for each in (a, b)]
    return float(np.maximum(*(each / each.sum() for each in shares)).sum() / 2)


def separations(found: Outcome) -> dict[str, tuple[float, float]]:
    """How well the activities, and the shapes, part each pair."""
    flows, sorts = found.flows, found.sorts
    road, path = (
        np.isin(flows, ["eastbound", "westbound"]),
        np.isin(flows, ["footpath east", "footpath west"]),
    )
    pairs = {
        "directions": (np.char.count(flows, "east") > 0, np.char.count(flows, "west") > 0),
        "road, path": (road, path),
        "cars, trucks": (road & (sorts == "car"), road & (sorts == "truck")),
        "individuals, groups": (path & (sorts == "person"), path & (sorts == "group")),
        "clutter, the rest": (sorts == "clutter", sorts != "clutter"),
    }
    return {
        name: (separation(found.activities, *pair), separation(found.shapes, *pair))
        for name, pair in pairs.items()
    }


@click.command()
@click.argument("data", required=False)
@click.option("--minutes", default=40, help="Of video, of which the first quarter is learned from.")
def main(data: str | None, minutes: int) -> None:
    scene = story(minutes * 60)
    with tempfile.TemporaryDirectory() as folder:
        found = outcome(scene, tracks_in(scene.write(Path(folder, "site.mp4"))), minutes * 15)
    print("| Parted, where 0.5 is chance | By activity | By shape |\n|---|--:|--:|")
    for name, (activity, shape) in separations(found).items():
        print(f"| {name} | {activity:.2f} | {shape:.2f} |")
    print(f"\n| Taught by {(~found.fresh).sum()} tracks | Tracks | Alarms | Reasons |\n|---|--:|--:|---|")
    normal = found.fresh & ~np.isin(found.flows, ODD)
    for name, chosen in [*((name, found.flows == name) for name in ODD), ("fresh normal traffic", normal)]:
        reasons = [reason for reason in found.alarms[chosen] if reason]
        print(f"| {name} | {chosen.sum()} | {len(reasons)} | {'; '.join(sorted(set(reasons)))} |")


if __name__ == "__main__":
    main()
