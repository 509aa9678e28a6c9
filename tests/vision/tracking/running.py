"""Driving the pipeline, and reading what it gives."""

import numpy as np

from analytics.vision.pipeline import Pipeline
from analytics.vision.records import AlarmRecord, Snapshot, Track
from analytics.vision.settings import Settings


def records(frames, pipeline=None):
    """Tracks and alarms, in the order given."""
    pipeline = pipeline or Pipeline(Settings())
    return [*pushed(frames, pipeline), *(it for it in pipeline.flush() if not isinstance(it, Snapshot))]


def pushed(frames, pipeline):
    return [it for frame in frames for it in pipeline.push(frame) if not isinstance(it, Snapshot)]


def tracks(frames, pipeline=None):
    latest = {it.id: it for it in records(frames, pipeline) if isinstance(it, Track)}
    return sorted(latest.values(), key=lambda track: track.points["t"][0])


def alarms(frames, zones, **options):
    given = records(frames, Pipeline(Settings(), zones, **options))
    return list({(it.kind, it.id): it for it in given if isinstance(it, AlarmRecord)}.values())


def feet(track, t):
    points = track.points
    return np.interp(t, points["t"], points["x"]), np.interp(t, points["t"], points["y"] + points["h"] / 2)


def follows(track, actor, within=0.04, since=0):
    """At every half second at which the actor is well inside the picture."""
    steps = [actor.route.step(t) for t in np.arange(actor.route.start, actor.route.end, 0.5)]
    inside = [step for step in steps if 0.2 < step.x < 0.8 and step.t >= since]
    return bool(inside) and all(np.allclose(feet(track, it.t), (it.x, it.y), atol=within) for it in inside)


def one_each(found, actors, within=0.04):
    followed = [[follows(track, actor, within) for track in found] for actor in actors]
    return len(found) == len(actors) and all(map(any, followed)) and all(np.any(followed, axis=0))
