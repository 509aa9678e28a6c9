"""Scenes of the kinds that break motion detectors, by name."""

from collections.abc import Callable
from dataclasses import replace

from analytics.simulation.actors import Actor, walker
from analytics.simulation.looks import Car
from analytics.simulation.routes import Route
from analytics.simulation.scene import Effect, Scene
from tests.support import effects

# Nothing in these is an object or an alarm. Light changes at a trial's onset; clutter is always there.
LIGHT: dict[str, Callable[[], Effect]] = {
    "ir": effects.infrared,
    "exposure": effects.exposure,
    "cloud": effects.cloud,
    "lamp": effects.lamp,
}
CLUTTER: dict[str, Callable[[], Effect]] = {
    "headlights": effects.headlights,
    "snow": effects.snow,
    "balloons": effects.balloons,
    "large clock": effects.large_clock,
    "rain": effects.rain,
    "insect": effects.insect,
    "web": effects.web,
    "clock": effects.clock,
    "shake": effects.shake,
    "foliage": effects.foliage,
}
TAMPERING: dict[str, Callable[[], Effect]] = {
    "bump": effects.turned,
    "covered": effects.covered,
    "half": effects.partly_covered,
    "blinded": effects.blinded,
    "defocused": effects.defocused,
}
QUIET = ("empty", "pulse", *LIGHT, *CLUTTER)
VEHICLES = ("parked", "leaves", "online")


def trial(name: str, seconds: float = 24.0, onset: float = 12.0, walker_at: float | None = None) -> Scene:
    """A walker, if wanted, is the last actor, and takes 9 s to cross at the height 0.85."""
    scene = replace(_setting(name, onset), seconds=seconds)
    if walker_at is None:
        return scene
    return replace(scene, actors=[*scene.actors, walker(Route.across(0.85, walker_at))])


def _setting(name: str, onset: float) -> Scene:
    if name in CLUTTER:
        return Scene(effects=[CLUTTER[name]()])
    if change := (LIGHT | TAMPERING).get(name):
        return Scene(effects=[effects.during(change(), onset)])
    arriving = Route.at(-0.2, 0.55, onset, speed=0.3).to(0.5, 0.55)
    brighter = effects.during(effects.light(1.35, ramp=0.5), arriving.end + 3)
    return {
        "empty": Scene(),
        "pulse": Scene(noise=7, crf=36, keyframe_seconds=1),
        "parked": Scene([Actor(Car(), arriving.wait())], [brighter]),
        "leaves": Scene([Actor(Car(), Route.at(0.5, 0.55, speed=0.3).wait(onset).to(1.2, 0.55))]),
        "online": Scene([Actor(Car(), arriving.tremble(4).to(1.2, 0.55))]),
    }[name]
