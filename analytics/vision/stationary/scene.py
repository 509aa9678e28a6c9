"""Turns evidence into things, and follows each until it goes."""

from dataclasses import asdict, replace
from itertools import permutations

import numpy as np

from analytics.core.arrays import Array, Image
from analytics.vision.devices import version_for
from analytics.vision.stationary.attendance import People
from analytics.vision.stationary.changes import OPEN, Change, examine
from analytics.vision.stationary.classify import Inquiry, Origin, Role
from analytics.vision.stationary.dual import DualForeground, Pixel
from analytics.vision.stationary.frame_history import Album
from analytics.vision.stationary.history import FLOOD, LOOK_BACK
from analytics.vision.stationary.lighting import absorb_light, follow_switch, prepared, renew_ground
from analytics.vision.stationary.objects import WATCHED, Sight, Thing
from analytics.vision.stationary.regions import Patch, grown, middle, patches, solid
from analytics.vision.stationary.sightings import NOBODY, Sightings

CEILING = 8.0  # seconds of evidence; from there on each thing has a clock of its own
PERIODIC = 0.7  # seconds of evidence that make a thing
SETTLING = 2.2  # seconds for which a thing has stood, at the least, when it is found
PART_OF_SCENE = 600.0  # seconds after which an open door or a lawfully parked car is background
GHOST_SECONDS = 5.0
MAX_THINGS = 64


class Scene:
    dual: DualForeground
    album: Album
    things: list[Thing]
    next_id: int
    _tick: int
    _sightings: Sightings
    _shade: Array

    def __init__(self, background: Image, smallest: float, device: str = "cpu") -> None:
        self.dual = version_for(device, DualForeground)(background, CEILING)
        self.album = Album()
        self.things = []
        self.next_id = 1
        self.watched = np.ones(background.shape[1:], bool)
        self._smallest = smallest
        self._tick = 0
        self._sightings = Sightings()
        self._shade = ~self.watched  # examined, and found to be only shadow, reflection or light

    def update(self, t: float, dt: float, picture: Image, tracks: list[tuple[int, Array]]) -> None:
        self._tick += 1
        self._sightings.add(tracks)
        self.dual.update(*prepared(picture, self.dual, self.things), dt, self._held())
        follow_switch(self.dual, self.things)
        foreground = self.dual.states >= Pixel.STATIC
        self._shade &= self.dual.states == Pixel.STATIC
        for thing in self.things:
            thing.observe(self.dual, foreground, dt)
            if thing.sight is Sight.GONE and thing.role is not Role.GAP:
                renew_ground(thing.patch, self.dual)
        for region in self._new_regions() if self._tick % 2 else ():
            self._explain(region, t)
        self._find_luggage(foreground)
        self._run_clocks(foreground, dt)
        self._tidy()

    def _held(self) -> Array:
        held: Array = (self.dual.evidence > 0) & (self.dual.age < PART_OF_SCENE) & ~self._shade
        for thing in self.things:
            thing.mark(held, True)
        return held

    def _new_regions(self) -> list[Patch]:
        """The parts of the evidence that have come to rest, and hold something unexplained."""
        dual = self.dual
        standing = (dual.evidence > 0) & self.watched
        settled = (dual.evidence > PERIODIC) & (dual.states == Pixel.STATIC) & dual.steady
        fresh = ~self._shade
        for thing in self.things:
            thing.mark(fresh, False)
        for thing in self.things:
            present = thing.sight is Sight.PRESENT
            if (thing.provisional and self._tick % 4 == 1) if present else thing.unseen < 8:
                thing.mark(fresh, True)
            if present and (thing.alarmed or (thing.sure and thing.role is Role.VEHICLE)):
                thing.mark(standing, False)
        fresh = solid(fresh & settled)
        if np.count_nonzero(fresh) < self._smallest / 2:
            return []
        regions = patches(solid(standing), self._smallest)
        return [r for r in regions if r.share(fresh) > max(0.1, 4 / r.area) and r.share(settled) > 0.6]

    def _explain(self, region: Patch, t: float) -> None:
        changes = examine(region, self.dual.plain, self.dual.expected, self.dual.age > 1)
        rest = region.spread(self.watched.shape)
        for change in changes:
            if change.patch.area < self._smallest or any(thing.casts(change) for thing in self.things):
                continue
            change.patch.crop(rest)[change.patch.padded] = False
            if change.edges.open >= OPEN:
                self._adopt(change, t)
        if np.count_nonzero(rest) > max(0.75 * region.area, (0.03 if changes else 0.01) * rest.size):
            absorb_light(rest, self.dual, self.things)
        else:
            self._shade |= rest

    def _adopt(self, change: Change, t: float) -> None:
        """Make it the new look of a thing that was there, or else a new thing."""
        patch, still = change.patch, self.dual.still
        earlier = [one for one in self.things if one.sight is not Sight.GONE and one.patch.overlap(patch)]
        watched = any(thing.role in WATCHED for thing in earlier) and np.mean(self.dual.age > 0) < FLOOD
        visited = bool(watched and self._sightings.visitors(patch, LOOK_BACK, 0))
        if same := next((thing for thing in earlier if thing.continues_as(change, still, visited)), None):
            same.reshape(patch, still)
            return
        origin = self._origin(change, earlier)
        for thing in earlier:
            wider_gap = thing.role is origin.role is Role.GAP and not thing.alarmed
            if wider_gap or not thing.sure or thing.swapped_for(change):
                thing.sight = Sight.GONE
        self._add(change, origin, t, earlier)

    def _origin(self, change: Change, earlier: list[Thing]) -> Origin:
        if old := next((thing for thing in earlier if thing.swapped_for(change)), None):
            return Origin(
                Role.OBJECT, self._sightings.visitor(change.patch, LOOK_BACK, 0), np.inf, old.stature
            )
        origin = Inquiry(change, self.dual, self._sightings, successor=bool(earlier)).origin()
        if origin.owner != NOBODY:
            return origin
        return replace(origin, owner=next((one.owner for one in earlier if not one.sure), NOBODY))

    def _add(self, change: Change, origin: Origin, t: float, earlier: list[Thing]) -> None:
        patch = change.patch
        age = middle(patch.crop(self.dual.age)[patch.mask])
        inherited = (e.before for e in earlier if e.patch.overlap(patch) > 0.6 * patch.area and not e.alarmed)
        thing = Thing(
            self.next_id,
            patch=patch,
            look=patch.crop(self.dual.still).copy(),
            since=t - age,
            size=max(patch.width, patch.height),
            contrast=change.edges.step,
            clock=min(age, SETTLING),
            before=next(inherited, b"") or self.album.before(patch),
            **asdict(origin),
        )
        self.things.append(thing)
        self.next_id += 1

    def _find_luggage(self, foreground: Array) -> None:
        for whole, rest in permutations(self.things, 2):
            if whole.role not in WATCHED and whole.has_left(rest, foreground):
                rest.role, rest.clock, rest.bulk, rest.stature = Role.OBJECT, 0, np.inf, whole.patch.height
                whole.sight = Sight.GONE

    def _run_clocks(self, foreground: Array, dt: float) -> None:
        people = None
        for thing in self.things:
            if thing.bare or not (thing.sight is Sight.PRESENT or thing.sure):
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
            known = thing.role not in (Role.FIGURE, Role.GHOST) and (
                thing.sight is Sight.PRESENT or thing.sure
            )
            unproven = thing.role in WATCHED and not thing.alarmed
            if known and not (unproven and any(map(thing.stacks_with, self.things))):
                thing.mark(mask, False)
        return People(self.dual, mask, self._shade, self._sightings)

    def _tidy(self) -> None:
        for gap in (thing for thing in self.things if thing.role is Role.GAP):
            if moved := next((new for new in self.things if gap.was_moved_to(new, self.dual.expected)), None):
                self.absorb(gap)
                self.absorb(moved)
        for thing in self.things:
            if thing.sight is Sight.PRESENT and thing.clock > _patience(thing):
                self.absorb(thing)
            elif thing.lost or (thing.sight is Sight.CHANGED and any(map(thing.gives_way_to, self.things))):
                thing.sight = Sight.GONE
        for thing in [thing for thing in self.things if not thing.alarmed][:-MAX_THINGS]:
            self.absorb(thing)

    def absorb(self, thing: Thing) -> None:
        """Whoever stands in front of it at the time is left out, and so is an object within it."""
        picture = self.dual.still.copy()
        thing.patch.crop(picture)[:] = thing.look
        where = grown(thing.patch.spread(self.watched.shape), 1)
        for other in self.things:
            if other is not thing and other.sure and other.role is Role.OBJECT:
                other.mark(where, False)
        self.dual.absorb(where, picture, forget=thing.alarmed)
        if not thing.alarmed:
            self.dual.known[thing.patch.around(6)] = 0  # What is left over of it was not taken either.
        thing.sight = Sight.GONE


def _patience(thing: Thing) -> float:
    """The seconds after which it becomes background."""
    if thing.role is Role.GHOST:
        return GHOST_SECONDS
    return np.inf if thing.role in WATCHED or thing.zone != NOBODY else PART_OF_SCENE
