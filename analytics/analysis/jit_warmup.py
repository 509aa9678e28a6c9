from analytics.simulation import Bag, Route, Scene, carried, walker
from analytics.vision.pipeline import Pipeline
from analytics.vision.settings import Settings


def load_kernels() -> None:
    """Run a scene that needs them all, which compiles them on a first start, before anyone is waiting."""
    owner = walker(Route.across(0.85, t=9, speed=0.27))
    pipeline = Pipeline(Settings(static_after=2))
    for frame in Scene([owner, carried(Bag(), owner, left=11)], seconds=17).frames():
        list(pipeline.push(frame))
