"""Keeps the backgrounds, and the things that stand on them, in step with the light."""

import numpy as np

from analytics.core.arrays import Array, Image
from analytics.vision.background.light import level, measure_cells
from analytics.vision.background.shake import find_shift, shifted
from analytics.vision.stationary.dual import DualForeground, Pixel, relit
from analytics.vision.stationary.objects import SAME, Sight, Thing
from analytics.vision.stationary.regions import Patch, difference, grown

SWITCHED, UNEXPLAINED = 0.3, 0.06  # shares of the picture: changed, and still so once levelled
DISTRUST = 10.0  # seconds: seams, and people who stood there, are no part of the scene that could be taken


def prepared(picture: Image, dual: DualForeground, things: list[Thing]) -> tuple[Image, Image]:
    """The picture without shake, levelled and not. The backgrounds are brought to its exposure."""
    dx, dy = find_shift(picture[0], dual.expected[0])
    picture = shifted(picture, -dx, -dy, dual.expected)
    gain = dual.exposure(picture)
    if abs(gain - 1) > 0.025:
        dual.relight(gain)
        for thing in things:
            thing.look = relit(thing.look, gain)
    return level(picture, dual.expected, measure_cells(picture, dual.expected)), picture


def follow_switch(dual: DualForeground, things: list[Thing]) -> None:
    """Lights on or off, or infrared: mended piece by piece, the background would be a patchwork."""
    states = dual.states[::4, ::4]
    if np.count_nonzero(states == Pixel.STATIC) < UNEXPLAINED * states.size:
        return
    changed = difference(dual.plain[:, ::4, ::4], dual.expected[:, ::4, ::4]) > SAME
    if np.mean(changed & (states != Pixel.MOVING)) < SWITCHED:
        return
    where = np.ones_like(dual.steady)
    for thing in things:
        _guess_ground(thing.patch, thing.patch.ring, dual, dual.plain)
        thing.mark(where, False)
    dual.absorb(where, dual.plain, forget=True)
    dual.known[:] = -DISTRUST


def absorb_light(region: Array, dual: DualForeground, things: list[Thing]) -> None:
    """Things within it stay, and the ground under them is guessed from the change around them."""
    where = grown(region, 1) & (dual.states == Pixel.STATIC) & dual.steady
    for thing in things:
        patch = thing.patch
        if thing.sight is not Sight.PRESENT and patch.share(where) > 0.6 and not thing.outlined(dual.still):
            thing.sight = Sight.GONE
            continue
        ring = patch.ring & patch.crop(where)
        if np.count_nonzero(ring) > 0.5 * np.count_nonzero(patch.ring):
            _guess_ground(patch, ring, dual, dual.still)
        thing.mark(where, False)
    dual.absorb(where, dual.still)
    dual.known[grown(region, 5)] = -DISTRUST


def _guess_ground(patch: Patch, ring: Array, dual: DualForeground, picture: Image) -> None:
    guess = dual.expected.copy()
    new, old = (patch.crop(image)[:, ring] for image in (picture, dual.expected))
    shift = (new.astype(np.int16) - old).sum(axis=1) / max(new.shape[1], 1)
    patch.crop(guess)[:] = np.clip(patch.crop(guess) + shift[:, None, None], 0, 255)
    dual.repaint(grown(patch.spread(dual.age.shape), 1), guess)


def renew_ground(patch: Patch, dual: DualForeground) -> None:
    """After hours under a thing, the ground is not as it was last seen."""
    where = grown(patch.spread(dual.age.shape), 1) & (dual.states == Pixel.STATIC)
    if patch.share(where) > 0.5:
        dual.absorb(where, dual.still)
