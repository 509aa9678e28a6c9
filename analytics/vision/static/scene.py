"""Turns evidence into things, and follows each until it goes."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from analytics.arrays import Array, Image, State, nest, part
from analytics.vision.static.album import Album
from analytics.vision.static.changes import Change, examine
from analytics.vision.static.dual import HISTORY, DualForeground, Pixel, relit
from analytics.vision.static.origins import SIGHTING, Origin, Role, trace
from analytics.vision.static.owners import attend
from analytics.vision.static.patches import Patch, grown, middle, patches, solid
from analytics.vision.static.things import Sight, Thing

CEILING = 8.0  # seconds of evidence; from there on each thing has a clock of its own
STANDING = 0.7  # seconds of evidence that make a thing
STAYING = 1.5  # seconds in one place that tell someone who stays from someone who passes
PART_OF_SCENE = 600.0  # seconds after which an open door or a lawfully parked car is background
MOST_THINGS = 64


class Scene:
    def __init__(self, background: Image, smallest: float, watched: Array) -> None:
        self.dual = DualForeground(background, CEILING)
        self.album = Album()
        self.things: list[Thing] = []
        self.next_id = 1
        self._smallest, self._watched = smallest, watched
        self._tick = 0
        self._sightings = np.zeros(0, SIGHTING)

    def update(self, t: float, dt: float, picture: Image, tracks: list[tuple[int, Array]]) -> None:
        self._note(tracks)
        self._level(picture)
        held = (self.dual.evidence > 0) & (self.dual.age < PART_OF_SCENE)
        for thing in self.things:
            thing.claim(held)
        self.dual.update(picture, dt, held)
        foreground = self.dual.states >= Pixel.STATIC
        for thing in self.things:
            thing.observe(self.dual, foreground, dt)
        for region in self._new_regions():
            self._explain(region, foreground, t)
        self._run_clocks(dt)
        self._tidy()

    def _note(self, tracks: list[tuple[int, Array]]) -> None:
        self._tick += 1
        rows = np.array([(self._tick, track, rect) for track, rect in tracks], SIGHTING)
        self._sightings = np.concatenate(
            [self._sightings[self._sightings["tick"] > self._tick - HISTORY], rows]
        )

    def _level(self, picture: Image) -> None:
        gain = self.dual.exposure(picture)
        if abs(gain - 1) > 0.025:
            self.dual.relight(gain)
            for thing in self.things:
                thing.look = relit(thing.look, gain)

    def _new_regions(self) -> Iterator[Patch]:
        standing = (self.dual.evidence > 0) & self._watched
        known = np.zeros_like(standing)
        for thing in self.things:
            if thing.sight is Sight.PRESENT:
                thing.claim(known)
                if thing.firm:
                    thing.region.crop(standing)[grown(thing.region.mask, 1)] = False
        settled = (self.dual.evidence > STANDING) & (self.dual.states == Pixel.STATIC) & self.dual.steady
        for region in patches(solid(standing), self._smallest):
            if region.share(known) < 0.75 and region.share(settled) > 0.6:
                yield region

    def _explain(self, region: Patch, foreground: Array, t: float) -> None:
        change = examine(region, self.dual.still, self.dual.ground, foreground)
        if change.edges.open < 0.6 and region.area < 0.1 * foreground.size:
            return  # The rest of it is still moving.
        if change.light or change.patch.area < self._smallest:
            self._absorb_light(region)
            return
        if region.area > 4 * change.patch.area and region.area > 0.03 * foreground.size:
            rest = region.mask & ~grown(change.patch.mask, 2)
            self._absorb_light(replace(region, mask=rest))
            region = change.patch
        earlier = [thing for thing in self.things if thing.patch.overlap(change.patch)]
        if same := next((thing for thing in earlier if self._continues(thing, change)), None):
            self._reshape(same, region, change)
            return
        for thing in earlier:
            if not thing.firm or self._supplanted(thing, change):
                thing.sight = Sight.GONE
        origin = trace(change, self.dual, self._sightings, self._tick)
        self._add(region, change, origin, t, earlier)

    def _absorb_light(self, region: Patch) -> None:
        """Things within it stay, and the ground under them is guessed from the change around them."""
        dual = self.dual
        where = grown(region.spread(dual.age.shape), 1) & (dual.states == Pixel.STATIC) & dual.steady
        for thing in self.things:
            if thing.sight is not Sight.PRESENT and 0.5 * region.area < thing.region.overlap(region):
                if thing.patch.overlap(region) > 0.6 * thing.patch.area:
                    thing.sight = Sight.GONE
                continue
            ring = thing.patch.ring & thing.patch.crop(where)
            if np.count_nonzero(ring) > 0.5 * np.count_nonzero(thing.patch.ring):
                self._guess_ground(thing, ring)
            thing.patch.crop(where)[grown(thing.patch.mask, 1)] = False
        dual.absorb(where)

    def _guess_ground(self, thing: Thing, ring: Array) -> None:
        dual, patch = self.dual, thing.patch
        new, old = (patch.crop(image)[:, ring] for image in (dual.still, dual.ground))
        guess = dual.ground.copy()
        shift = np.median(new.astype(np.int16) - old, axis=1)[:, None, None]
        patch.crop(guess)[:] = np.clip(patch.crop(guess) + shift, 0, 255)
        dual.repaint(grown(patch.spread(dual.age.shape), 1), guess)

    def _continues(self, thing: Thing, change: Change) -> bool:
        """It has slumped, shifted a little or been relit."""
        spread = 2 if thing.firm and thing.role is Role.OBJECT else 1.4
        if not 1 / spread < change.patch.area / thing.patch.area < spread:
            return False
        if (thing.role is Role.GAP) != change.gap and thing.patch.overlap(
            change.patch
        ) < 0.7 * thing.patch.area:
            return False
        return not self._swapped(thing, change)

    def _swapped(self, thing: Thing, change: Change) -> bool:
        old = thing.look[:, thing.patch.mask].mean(axis=1)
        new = change.patch.crop(self.dual.still)[:, change.patch.mask].mean(axis=1)
        return bool(np.abs(new - old).sum() > 35 + 3 * thing.relit(self.dual.still))

    def _supplanted(self, thing: Thing, change: Change) -> bool:
        """Something much larger only hides it."""
        return (
            thing.role is not Role.GAP
            and change.patch.area < 2 * thing.patch.area
            and (thing.patch.overlap(change.patch) > 0.5 * min(change.patch.area, thing.patch.area))
        )

    def _reshape(self, thing: Thing, region: Patch, change: Change) -> None:
        """Luggage is rigid, so until it raises its alarm a change of shape starts its clock again."""
        union = thing.patch.area + change.patch.area - thing.patch.overlap(change.patch)
        moved = thing.patch.overlap(change.patch) < 0.7 * union
        if moved and not thing.alarmed:
            thing.clock = 0
        thing.patch, thing.region, thing.look = change.patch, region, region.crop(self.dual.still).copy()
        thing.sight, thing.unseen, thing.bare = Sight.PRESENT, 0, 0

    def _add(self, region: Patch, change: Change, origin: Origin, t: float, earlier: list[Thing]) -> None:
        patch = change.patch
        age = middle(patch.crop(self.dual.age)[patch.mask])
        look = patch.crop(self.dual.still).copy()
        thing = Thing(
            self.next_id, origin.role, patch, region, look, t - age, origin.owner, origin.bulk, origin.stature
        )
        thing.clock = min(age, 1.6) if origin.role is not Role.VEHICLE else min(age, 2.4)
        inherited = (e.before for e in earlier if e.patch.overlap(patch) > 0.6 * patch.area and not e.alarmed)
        thing.before = next(inherited, b"") or self.album.before(patch)
        self.things.append(thing)
        self.next_id += 1

    def _run_clocks(self, dt: float) -> None:
        running = [thing for thing in self.things if thing.sight is Sight.PRESENT or thing.firm]
        objects = [thing for thing in running if thing.role is Role.OBJECT and not thing.alarmed]
        for thing in running:
            if thing not in objects and not thing.bare:
                thing.count(dt)
                thing.sure &= thing.role not in (Role.FIGURE, Role.GHOST)
        if not objects:
            return
        staying = solid((self.dual.age >= STAYING) & (self.dual.evidence > 0))
        others = staying.copy()
        for thing in self.things:
            if thing.role is not Role.FIGURE and thing.sight is Sight.PRESENT:
                thing.region.crop(others)[grown(thing.region.mask, 1)] = False
        tracks = self._sightings[self._sightings["tick"] == self._tick]
        for thing in objects:
            if thing.sight is Sight.PRESENT:
                attend(thing, self.dual, staying, others, tracks, dt)

    def _tidy(self) -> None:
        for thing in self.things:
            harmless = thing.role in (Role.FIGURE, Role.VEHICLE) and not thing.overstay
            if (harmless and thing.clock > PART_OF_SCENE) or (thing.role is Role.GHOST and thing.clock > 5):
                self.absorb(thing)
            elif not thing.alarmed and thing.unseen > (
                120 if thing.sure and thing.role is not Role.GAP else 5
            ):
                thing.sight = Sight.GONE
            if thing.sight is Sight.GONE and thing.clock > 60:
                thing.region.crop(self.dual.known)[thing.region.mask] = (
                    0  # The ground may have changed under it.
                )
        for thing in [thing for thing in self.things if not thing.alarmed][:-MOST_THINGS]:
            self.absorb(thing)

    def absorb(self, thing: Thing) -> None:
        where = grown(thing.region.spread(self.dual.age.shape), 1)
        self.dual.absorb(where, forget=thing.alarmed)
        thing.sight = Sight.GONE

    def state(self) -> State:
        state = {
            "counts": np.array([self._tick, self.next_id, len(self.things)]),
            "sightings": self._sightings,
        }
        for number, thing in enumerate(self.things):
            state |= nest(f"thing{number}", thing.state())
        return state | nest("dual", self.dual.state()) | nest("album", self.album.state())

    def restore(self, state: State) -> None:
        self._tick, self.next_id, count = state["counts"].tolist()
        self._sightings = state["sightings"]
        self.things = [Thing.restored(part(f"thing{number}", state)) for number in range(count)]
        self.dual.restore(part("dual", state))
        self.album.restore(part("album", state))
