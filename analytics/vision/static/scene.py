"""Turns evidence into things, and follows each until it goes."""

from dataclasses import replace

import numpy as np

from analytics.arrays import Array, Image, State, nest, part
from analytics.vision.devices import version_for
from analytics.vision.light import level, measure_cells
from analytics.vision.shake import find_shift, shifted
from analytics.vision.static.album import Album
from analytics.vision.static.changes import OPEN, Change, examine
from analytics.vision.static.dual import HISTORY, DualForeground, Pixel, relit
from analytics.vision.static.origins import FLOOD, LOOK_BACK, NOBODY, SIGHTING, Origin, Past, Role, trace
from analytics.vision.static.owners import People
from analytics.vision.static.patches import Patch, grown, middle, patches, solid
from analytics.vision.static.things import Sight, Thing

CEILING = 8.0  # seconds of evidence; from there on each thing has a clock of its own
STANDING = 0.7  # seconds of evidence that make a thing
SETTLING = 1.6  # seconds for which a thing has stood, at the least, before it has any
PART_OF_SCENE = 600.0  # seconds after which an open door or a lawfully parked car is background
GHOST_SECONDS = 5.0
DISTRUST = 10.0  # seconds
MOST_THINGS = 64
WATCHED = (Role.OBJECT, Role.GAP)


class Scene:
    def __init__(self, background: Image, smallest: float, device: str = "cpu") -> None:
        self.dual = version_for(device, DualForeground)(background, CEILING)
        self.album = Album()
        self.things: list[Thing] = []
        self.next_id = 1
        self.watched = np.ones(background.shape[1:], bool)
        self._smallest = smallest
        self._tick = 0
        self._sightings = np.zeros(0, SIGHTING)
        self._examined, self._shade = np.zeros((2, *background.shape[1:]), bool)

    def update(self, t: float, dt: float, picture: Image, tracks: list[tuple[int, Array]]) -> None:
        self._note(tracks)
        steadied = self._steadied(picture)
        levelled = level(steadied, self.dual.expected, measure_cells(steadied, self.dual.expected))
        self.dual.update(levelled, steadied, dt, self._held())
        foreground = self.dual.states >= Pixel.STATIC
        self._examined &= self.dual.states == Pixel.STATIC
        self._shade &= self._examined
        for thing in self.things:
            thing.observe(self.dual, foreground, dt)
            if thing.sight is Sight.GONE and thing.role is not Role.GAP:
                self._renew_ground(thing)
        for region in self._new_regions() if self._tick % 2 else ():
            self._explain(region, foreground, t)
        self._run_clocks(foreground, dt)
        self._tidy()

    def _note(self, tracks: list[tuple[int, Array]]) -> None:
        self._tick += 1
        rows = np.array([(self._tick, track, rect) for track, rect in tracks], SIGHTING)
        kept = self._sightings[self._sightings["tick"] > self._tick - HISTORY]
        self._sightings = np.concatenate([kept, rows])

    def _steadied(self, picture: Image) -> Image:
        """Without the camera's shake. The backgrounds are brought to its exposure."""
        dx, dy = find_shift(picture[0], self.dual.expected[0])
        picture = shifted(picture, -dx, -dy, self.dual.expected)
        gain = self.dual.exposure(picture)
        if abs(gain - 1) > 0.025:
            self.dual.relight(gain)
            for thing in self.things:
                thing.look = relit(thing.look, gain)
        return picture

    def _held(self) -> Array:
        held = (self.dual.evidence > 0) & (self.dual.age < PART_OF_SCENE) & ~self._shade
        for thing in self.things:
            thing.mark(held, True)
        return held

    def _renew_ground(self, thing: Thing) -> None:
        """After hours under a thing, the ground is not as it was last seen."""
        where = grown(thing.patch.spread(self.dual.age.shape), 1) & (self.dual.states == Pixel.STATIC)
        if thing.patch.share(where) > 0.5:
            self.dual.absorb(where, self.dual.still)

    def _new_regions(self) -> list[Patch]:
        """The parts of the evidence that have come to rest, and hold something not yet examined."""
        dual = self.dual
        standing = (dual.evidence > 0) & self.watched
        settled = (dual.evidence > STANDING) & (dual.states == Pixel.STATIC) & dual.steady
        fresh = settled & ~self._examined
        for thing in self.things:
            if thing.sight is Sight.PRESENT:
                # A first outline is often cut short by whoever is still there.
                thing.mark(
                    fresh,
                    thing.role in WATCHED and thing.clock < 5 and not thing.alarmed and self._tick % 4 == 1,
                )
                if thing.alarmed or (thing.sure and thing.role is Role.VEHICLE):
                    thing.mark(standing, False)
            elif thing.unseen < 8:
                thing.mark(fresh, True)
        fresh = solid(fresh & settled)
        if np.count_nonzero(fresh) < self._smallest / 2:
            return []
        regions = patches(solid(standing), self._smallest)
        return [r for r in regions if r.share(fresh) > max(0.1, 4 / r.area) and r.share(settled) > 0.6]

    def _explain(self, region: Patch, foreground: Array, t: float) -> None:
        changes = examine(region, self.dual.plain, self.dual.expected, self.dual.age > 1)
        rest = region.spread(foreground.shape)
        for change in changes:
            change.patch.crop(rest)[change.patch.padded] = False
            if any(thing.casts(change) for thing in self.things):
                change.patch.crop(rest)[change.patch.mask] = True
            elif change.edges.open >= OPEN and change.patch.area >= self._smallest:
                self._adopt(change, t)
                change.patch.crop(self._examined)[change.patch.padded] = True
        if np.count_nonzero(rest) > max(0.75 * region.area, (0.03 if changes else 0.01) * rest.size):
            self._absorb_light(rest)
        else:
            self._shade |= rest
            self._examined |= rest

    def _adopt(self, change: Change, t: float) -> None:
        still = self.dual.still
        earlier = [
            one for one in self.things if one.sight is not Sight.GONE and one.patch.overlap(change.patch)
        ]
        past = Past(change.patch, self.dual, self._sightings, self._tick)
        visited = bool(earlier and past.visitors(LOOK_BACK, 0)) and bool(np.mean(self.dual.age > 0) < FLOOD)
        if same := next((thing for thing in earlier if thing.continues_as(change, still, visited)), None):
            same.reshape(change.patch, still)
            return
        origin = trace(change, past, self.dual, successor=bool(earlier))
        if origin.owner == NOBODY:
            origin = replace(origin, owner=next((one.owner for one in earlier if not one.firm), NOBODY))
        for thing in earlier:
            swapped = (
                thing.role is Role.OBJECT
                and thing.patch.agreement(change.patch) > 0.72
                and thing.fits(change.patch)
                and not change.gap
            )
            if swapped and thing.firm:
                origin = Origin(Role.OBJECT, past.visitor(LOOK_BACK, 0), np.inf, thing.stature)
            if swapped or not thing.firm or (thing.role is origin.role is Role.GAP and not thing.alarmed):
                thing.sight = Sight.GONE
        self._add(change, origin, t, earlier)

    def _add(self, change: Change, origin: Origin, t: float, earlier: list[Thing]) -> None:
        patch = change.patch
        age = middle(patch.crop(self.dual.age)[patch.mask])
        thing = Thing(self.next_id, origin.role, patch, patch.crop(self.dual.still).copy(), t - age)
        thing.owner, thing.bulk, thing.stature = origin.owner, origin.bulk, origin.stature
        thing.size = max(patch.width, patch.height)
        thing.clock, thing.contrast = min(age, SETTLING), change.edges.step
        inherited = (e.before for e in earlier if e.patch.overlap(patch) > 0.6 * patch.area and not e.alarmed)
        thing.before = next(inherited, b"") or self.album.before(patch)
        self.things.append(thing)
        self.next_id += 1

    def _absorb_light(self, region: Array) -> None:
        """Things within it stay, and the ground under them is guessed from the change around them."""
        dual = self.dual
        where = grown(region, 1) & (dual.states == Pixel.STATIC) & dual.steady
        for thing in self.things:
            patch = thing.patch
            if not patch.crop(where).any():
                continue
            if (
                thing.sight is not Sight.PRESENT
                and patch.share(where) > 0.6
                and not thing.outlined(dual.still)
            ):
                thing.sight = Sight.GONE
                continue
            ring = patch.ring & patch.crop(where)
            if np.count_nonzero(ring) > 0.5 * np.count_nonzero(patch.ring):
                self._guess_ground(patch, ring)
            thing.mark(where, False)
        dual.absorb(where, dual.still)
        dual.known[
            grown(region, 5)
        ] = -DISTRUST  # Seams, and people who stood there, are no part of the scene.

    def _guess_ground(self, patch: Patch, ring: Array) -> None:
        dual, guess = self.dual, self.dual.expected.copy()
        new, old = (patch.crop(image)[:, ring] for image in (dual.still, dual.expected))
        shift = np.median(new.astype(np.int16) - old, axis=1)[:, None, None]
        patch.crop(guess)[:] = np.clip(patch.crop(guess) + shift, 0, 255)
        dual.repaint(grown(patch.spread(dual.age.shape), 1), guess)

    def _run_clocks(self, foreground: Array, dt: float) -> None:
        people = None
        for thing in self.things:
            if thing.bare or not (thing.sight is Sight.PRESENT or thing.firm):
                continue
            if thing.alarmed or thing.role not in WATCHED:
                thing.company = float(thing.role is Role.VEHICLE and any(map(thing.is_limb_of, self.things)))
                thing.count(dt)
                continue
            people = people or self._people(foreground)
            people.attend(thing, dt)

    def _people(self, foreground: Array) -> People:
        mask = foreground & self.watched
        for thing in self.things:
            limb = not thing.alarmed and any(thing.stacks_with(other) for other in self.things)
            if (
                thing.role not in (Role.FIGURE, Role.GHOST)
                and not limb
                and (thing.sight is Sight.PRESENT or thing.firm)
            ):
                thing.mark(mask, False)
        return People(self.dual, mask, self._shade, self._sightings[self._sightings["tick"] == self._tick])

    def _tidy(self) -> None:
        for thing in self.things:
            for other in self.things if thing.role is Role.GAP else ():
                if thing.was_moved_to(other, self.dual.expected):
                    thing.role = other.role = Role.GHOST
            harmless = thing.role in (Role.FIGURE, Role.VEHICLE) and thing.zone == NOBODY
            limit = GHOST_SECONDS if thing.role is Role.GHOST else PART_OF_SCENE if harmless else np.inf
            if thing.clock > limit and thing.sight is Sight.PRESENT:
                self.absorb(thing)
            elif thing.lost or (thing.sight is Sight.CHANGED and any(map(thing.gives_way_to, self.things))):
                thing.sight = Sight.GONE
            if thing.sight is Sight.GONE:
                thing.mark(self._examined, False)  # Whatever remains of it is something else.
        for thing in [thing for thing in self.things if not thing.alarmed][:-MOST_THINGS]:
            self.absorb(thing)

    def absorb(self, thing: Thing) -> None:
        """Whoever stands in front of it at the time is left out."""
        picture = self.dual.still.copy()
        thing.patch.crop(picture)[:] = thing.look
        self.dual.absorb(grown(thing.patch.spread(self.dual.age.shape), 1), picture, forget=thing.alarmed)
        if not thing.alarmed:
            self.dual.known[thing.patch.around(6)] = 0  # What is left over of it was not taken either.
        thing.sight = Sight.GONE

    def state(self) -> State:
        state = {
            "counts": np.array([self._tick, self.next_id, len(self.things)]),
            "sightings": self._sightings,
            "examined": np.array([self._examined, self._shade]),
        }
        for number, thing in enumerate(self.things):
            state |= nest(f"thing{number}", thing.state())
        return state | nest("dual", self.dual.state()) | nest("album", self.album.state())

    def restore(self, state: State) -> None:
        self._tick, self.next_id, count = state["counts"].tolist()
        self._sightings = state["sightings"]
        self._examined, self._shade = state["examined"].copy()
        self.things = [Thing.restored(part(f"thing{number}", state)) for number in range(count)]
        self.dual.restore(part("dual", state))
        self.album.restore(part("album", state))
