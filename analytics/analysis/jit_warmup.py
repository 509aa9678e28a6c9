import numpy as np

from analytics.simulation import Bag, Route, Scene, carried, walker
from analytics.vision.detection.detector import DETECTION
from analytics.vision.pipeline import Pipeline
from analytics.vision.settings import Settings
from analytics.vision.tracking.tracker import Tracker


def load_kernels() -> None:
    """Run a scene that needs them all, which compiles them on a first start, before anyone is waiting."""
    owner = walker(Route.across(0.85, t=9, speed=0.27))
    pipeline = Pipeline(Settings(static_after=2))
    for frame in Scene([owner, carried(Bag(), owner, left=11)], seconds=17).frames():
        list(pipeline.push(frame))
    # And those that take detections, since a model may arrive at any time.
    picture = np.full((3, 16, 16), 255, np.uint8)
    Tracker((16, 16), 1.0).update(0.0, 0.1, picture, picture[0], lambda _: np.empty(0, DETECTION))
