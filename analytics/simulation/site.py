"""Everyday traffic on the generated site, and the odd ones out. Each actor's label names its flow."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

from analytics.simulation.actors import Actor, group, runner, walker
from analytics.simulation.grounds import grounds
from analytics.simulation.looks import PAINTS, Car, Truck
from analytics.simulation.routes import Point, Route
from analytics.simulation.scene import Scene

SHADOW = 0.25
STROLLING, RUNNING, DRIVING = 0.042, 0.135, 0.22  # pictures a second
WESTBOUND, EASTBOUND, PAVEMENT = 0.62, 0.795, 0.48  # heights in the picture
DOOR: Point = (0.3, 0.225)
MAX_STAY = 60.0
SIZE, METRE = (640, 360), 1 / 24


@dataclass(frozen=True)
class Flow:
    name: str
    way: tuple[Point, ...]
    gap: float  # seconds between arrivals, on average
    on_foot: bool = True
    large: float = 0.0  # the share that are groups or trucks

    def actors(self, since: float, until: float, seed: int) -> Iterator[Actor]:
        """Each arrival has its own seed, so that any stretch of time can be made without what came before."""
        for slot in range(max(int((since - MAX_STAY) // self.gap), 0), int(until // self.gap) + 1):
            random = Random(f"{seed} {self.name} {slot}")
            speed = (STROLLING if self.on_foot else DRIVING) * random.uniform(0.92, 1.08)
            route = Route.at(*self.way[0], (slot + random.uniform(0, 0.55)) * self.gap, speed)
            route = route.through(*self.way[1:]).shifted(dy=random.uniform(-0.006, 0.006))
            if route.end >= since and route.start <= until:
                yield from (replace(actor, label=self.name) for actor in self._arrival(route, random))

    def _arrival(self, route: Route, random: Random) -> list[Actor]:
        large, seed = random.random() < self.large, random.randrange(1000)
        if self.on_foot:
            return group(route, random.choice((2, 3)) if large else 1, seed, 0.012, SHADOW)
        paint = random.choice(PAINTS)
        return [
            Actor(Truck(paint) if large else Car(paint, random.choice((3.7, 4.0, 4.4))), route, shadow=SHADOW)
        ]


FLOWS = (
    Flow("eastbound", ((-0.11, EASTBOUND), (1.11, EASTBOUND)), 5.3, on_foot=False, large=0.2),
    Flow("westbound", ((1.11, WESTBOUND), (-0.11, WESTBOUND)), 5.9, on_foot=False, large=0.2),
    Flow("footpath east", ((-0.05, 0.97), (1.03, 0.97)), 19, large=0.3),
    Flow("footpath west", ((1.03, 0.925), (-0.05, 0.925)), 23, large=0.3),
    Flow("arriving", ((-0.03, PAVEMENT), (0.1, PAVEMENT - 0.01), (0.26, 0.33), DOOR), 17),
    Flow("leaving", (DOOR, (0.34, 0.33), (0.5, PAVEMENT), (1.03, PAVEMENT)), 21),
)


def site_scene(
    seconds: float = 60.0, seed: int = 0, extra: Sequence[Actor] = (), start: float = 0.0
) -> Scene:
    """About 34 tracks a minute. With one seed, a scene goes on from any that ends at its start."""
    traffic = [actor for flow in FLOWS for actor in flow.actors(start, start + seconds, seed)]
    return Scene(
        [*traffic, *extra],
        seconds=seconds,
        size=SIZE,
        backdrop=grounds,
        metre=METRE,
        perspective=0.25,
        start=start,
        seed=seed,
        crf=25,
    )


def wrong_way_driver(t: float) -> Actor:
    route = Route.across(EASTBOUND, t, -DRIVING, margin=0.11)
    return Actor(Car(PAINTS[0]), route, shadow=SHADOW, label="wrong way")


def footpath_runner(t: float) -> Actor:
    return replace(runner(Route.across(0.97, t, RUNNING), 5, SHADOW), label="runner")


def road_walker(t: float) -> Actor:
    return replace(walker(Route.across(0.7, t, STROLLING), 2, SHADOW), label="on the road")


def give_way(scene: Scene, flow: str, start: float, end: float) -> Scene:
    """Without those of a flow who would be in view at some time from `start` to `end`."""
    clear = [a for a in scene.actors if a.label != flow or a.route.end < start or a.route.start > end]
    return replace(scene, actors=clear)
