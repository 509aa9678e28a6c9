"""Evidence proposes objects. Each is scored, and followed until it goes or becomes background."""

from collections.abc import Iterable, Iterator
from itertools import product

import cv2
import numpy as np

from analytics.core.arrays import Array, Image
from analytics.video.frame import Frame
from analytics.vision.detection.detector import Detector
from analytics.vision.records import VEHICLES, Kind, Label
from analytics.vision.stationary import parameters as p
from analytics.vision.stationary.attendance import attend
from analytics.vision.stationary.cues import Shape, appearance, detections, ramp
from analytics.vision.stationary.dual import HISTORY, Pixel
from analytics.vision.stationary.grid import Grid
from analytics.vision.stationary.history import Origin, Sighting, occupant, trace, visitors
from analytics.vision.stationary.objects import StationaryObject
from analytics.vision.stationary.regions import (
    Rect,
    Region,
    box_iou,
    contours,
    despeckled,
    difference,
    distance,
    grown,
    intersection,
    quantile,
    regions,
    union,
)
from analytics.vision.stationary.score import score


class Scene(Grid):
    since_gap: int  # ticks
    sightings: list[list[Sighting]]  # for each tick, latest first
    _sizes: Array  # the bottom row and the height of the latest moving blobs

    def __init__(self, background: Image, min_area: float, min_confidence: float, device: str) -> None:
        super().__init__(background, min_area, device)
        self.watched = np.ones(self.shape, bool)
        self.since_gap, self.sightings, self._sizes = HISTORY, [], np.zeros((0, 2))
        self._min_confidence = min_confidence

    def update(
        self,
        t: float,
        dt: float,
        picture: Image,
        frame: Frame | None,
        tracks: list[Sighting],
        detector: Detector | None,
    ) -> None:
        if self._is_idle(picture, dt) or not self._update_pixels(picture, frame, dt):
            return
        dt, self._paused = dt + self._paused, 0
        self._tick, self.since_gap = self._tick + 1, self.since_gap + 1
        self.sightings = [tracks, *self.sightings[: HISTORY - 1]]
        self.detail.update(t, self.dual)
        for it in self.objects:
            it.observe(self.dual, dt)
            it.gone |= it.bare >= p.GONE_AFTER or (it.hidden > p.MAX_HIDDEN and not it.alarmed)
        if self._tick % 2:
            self._replaced.restore(self.dual, t)
            self._note_sizes()
            self._propose(t)
        if present := [it for it in self.objects if not it.gone and not it.bare]:
            for it in present:
                self._measure(it, t, detector)
            self._run_clocks(present, dt)
            self._tidy(t)

    def _run_clocks(self, present: list[StationaryObject], dt: float) -> None:
        explained = self._mask(it for it in present if not it.may_be_someone)
        others = despeckled(self.dual.age > 0) & self.watched & ~explained
        for it in present:
            if it.alarmed or it.kind is Kind.PARKED or it.score.confidence < p.HOPELESS:
                it.clock, it.company = it.clock + dt, 0 if it.fixed else p.PARTED
            else:
                attend(it, dt, self.dual, others, self.sightings[0])
            it.fixed |= min(it.clock, it.age) >= p.FIX_AFTER and bool(it.measures)

    def is_credible(self, it: StationaryObject) -> bool:
        return bool(it.alarm) or (it.fixed and it.score.confidence >= self._min_confidence)

    def absorb(self, it: StationaryObject, but: Array | None = None) -> None:
        """Make it background, without whoever stands in front of it, and without any object within it."""
        picture = self.dual.picture.copy()
        it.region.crop(picture)[:] = it.template
        kept = self._mask(other for other in self.objects if other is not it and self.is_credible(other))
        where = self._mask([it]) & ~(kept if but is None else kept | but)
        self.dual.absorb(where, picture)
        self.detail.forget(where)
        it.gone = True

    def _note_sizes(self) -> None:
        moving = despeckled((self.dual.age > 0) & (self.dual.evidence == 0))
        boxes = map(cv2.boundingRect, contours(grown(moving, 1)))
        sizes = [(y + h - 1, h - 2) for _, y, w, h in boxes if (w - 2) * (h - 2) > 6 * self._min_area]
        self._sizes = np.vstack([self._sizes, *sizes])[-p.SIZES :]

    def _usual_height(self, rect: Rect) -> float:
        """Of what has passed at the row on which the box stands, or zero if nothing has."""
        _, top, _, height = rect
        near = np.abs(self._sizes[:, 0] - top - height) < max(height, 0.06 * self.shape[0])
        return quantile(self._sizes[near, 1], 0.7)

    def _propose(self, t: float) -> None:
        """Each region of evidence that has come to rest continues an object, or is a new one."""
        dual = self.dual
        claiming = [
            it
            for it in self.objects
            if (it.fixed or it.score.confidence > p.LIKELY) and not it.changed and not it.gone
        ]
        unmatched = [it for it in self.objects if it not in claiming and not it.gone]
        evidence = (
            despeckled((dual.evidence > p.MIN_EVIDENCE) & (dual.age > 0))
            & self.watched
            & ~self._mask(claiming)
        )
        resting = (dual.states == Pixel.STATIC) & dual.steady
        # Most evidence is the trail of slow traffic, which can neither start nor continue an object.
        groups = (
            group
            for group in regions(evidence, self._min_area, p.JOIN)
            if group.share(resting) * group.area >= p.RESTING * self._min_area
            or any(not distance(group.rect, it.region.rect) for it in unmatched)
        )
        for region in sorted(self._by_onset(groups), key=lambda region: -region.area):
            fitting = (it for it in unmatched if not self.is_credible(it) or it.could_be(region))
            overlaps = {
                it: iou for it in fitting if (iou := it.region.iou(region, self.shape)) > p.MIN_OVERLAP
            }
            match = max(overlaps, key=lambda it: (self.is_credible(it), overlaps[it]), default=None)
            if match:
                unmatched.remove(match)
            if region.share(resting) < p.RESTING:
                continue
            since = t - quantile(region.values(dual.age))
            if match and self.is_credible(match) and not self._stands_apart(region):
                continue
            if match and match.was_swapped(region, dual.picture):
                match.gone = True
                self._add(region, t - match.hidden if match.fixed else since, match.origin)
                self.objects[-1].clock = 0
            elif match:
                self._reshape(match, region)
            elif whole := next((it for it in claiming if _is_part(region, since, it)), None):
                self._reshape(whole, union([whole.region, region], self.shape))
            else:
                self._add(region, since, Origin())
        for it in unmatched:
            it.gone |= not self.is_credible(it)

    def _by_onset(self, groups: Iterable[Region]) -> Iterator[Region]:
        """Parts that lie close together are one object, unless they came at different times."""
        for group in groups:
            ages = group.values(self.dual.age)
            if ages.max() - ages.min() < p.SAME_ONSET:
                yield group
                continue
            parts = {part: quantile(part.values(self.dual.age)) for part in group.parts()}
            while parts:
                age = parts[max(parts, key=lambda part: part.area)]
                alike = [part for part in parts if abs(parts[part] - age) < p.SAME_ONSET]
                parts = {part: parts[part] for part in parts if part not in alike}
                if sum(part.area for part in alike) >= self._min_area:
                    yield union(alike, self.shape)

    def _stands_apart(self, region: Region) -> bool:
        """If not, it may be the legs of someone whose body is still moving."""
        blobs = regions(despeckled(self.dual.age > 0), 1.4 * region.area, 1, region.rect)
        return not any(blob.iou(region, self.shape) for blob in blobs)

    def _add(self, region: Region, since: float, origin: Origin) -> None:
        template = region.crop(self.dual.picture).copy()
        self.objects.append(
            StationaryObject(region, template, since, Shape(region.rect, (), region.area), origin)
        )

    def _trace(self, it: StationaryObject) -> None:
        scenery = self._mask(
            other for other in self.objects if other.fixed and not other.changed and other is not it
        )
        origin, colours = trace(it.region, self.dual, scenery, self.since_gap)
        it.origin = Origin(*map(max, it.origin, origin))
        it.owner_colours = it.owner_colours if it.owner_colours.any() else colours
        tracks, sure = visitors(it.region, self.dual, self.sightings)
        it.visitors = list(dict.fromkeys(it.visitors + tracks))
        it.owner = tracks[0] if sure and it.visitors == tracks else None
        labels = {one.label for tick in self.sightings for one in tick if one.track_id in tracks}
        it.carried = (sure or Label.PERSON in labels) and not occupant(it.region.rect, self.sightings)

    def _reshape(self, it: StationaryObject, region: Region) -> None:
        """Luggage is rigid, so until it is reported a new shape starts its measures and its wait again."""
        other = it.region.iou(region, self.shape) < p.SAME_SHAPE
        it.region, it.template, it.changed = region, region.crop(self.dual.picture).copy(), False
        if other:
            it.shape = it.shape._replace(rect=region.rect, area=region.area)
        if other and not it.alarm:
            it.measures, it.detections, it.measured = [], [], -np.inf
            it.fixed = self.is_credible(it)
            it.age = 0
            it.restart_wait()

    def _measure(self, it: StationaryObject, t: float, detector: Detector | None) -> None:
        hopeless = it.score.confidence < p.HOPELESS
        slow = len(it.measures) == p.MEASURES and (it.clock > p.SLOW_MEASURE_PERIOD or it.company)
        period = p.SLOW_MEASURE_PERIOD if slow else p.MEASURE_PERIOD * (1 + hopeless)
        if it.alarmed or it.hidden or it.age < 1.5 * p.TICK or t - it.measured < period:
            return
        if not it.measures:
            self._trace(it)
        background = self.dual.background
        it.shape, cues = appearance(it.region, self.detail, self.dual)
        stir = difference(it.region.crop(self.dual.picture), it.template)[it.region.mask].mean()
        cues["stir"] = ramp(stir, 3, 15)
        cues["small_for_row"] = ramp(
            (self._usual_height(it.shape.rect) or it.origin.stature) / max(it.shape.rect[2:]), 1, 2
        )
        it.measures, it.measured = [*it.measures, cues][-p.MEASURES :], t
        if detector and it.fixed and not hopeless and len(it.detections) < p.MEASURES:
            it.detections.append(
                detections(it.shape.rect, it.origin.stature, self.detail, background, detector)
            )
        cues = it.cues()
        if any(one.label in VEHICLES and box_iou(one.rect, it.shape.rect) > 0.5 for one in self.sightings[0]):
            cues["vehicle_now"] = max(cues.get("vehicle_now", 0), 0.6)
        it.score = score(cues, it.carried)
        it.in_caption = cues["tint"] < 0.5 and _fits_caption(it.shape.rect, self.shape[0])
        revised = hopeless and len(it.measures) > 1 and it.score.confidence >= p.HOPELESS
        if revised and it.kind is Kind.ABANDONED:
            it.restart_wait()  # it was taken for a person, so nobody looked for its owner

    def _tidy(self, t: float) -> None:
        credible = [it for it in self.objects if self.is_credible(it) and not it.alarmed]
        gaps, things = ([it for it in credible if it.kind is kind] for kind in (Kind.REMOVED, Kind.ABANDONED))
        for gap, thing in product(gaps, things):
            if gap.was_moved_to(thing, self.dual.background):
                gap.moved = thing.moved = True
        for it in self.objects:
            if it.measured == t and it.age > p.ABSORB_GHOST_AFTER and not self.is_credible(it):
                self._absorb_if_harmless(it, t)
            elif it.clock > p.ABSORB_AFTER and not (it.hidden or it.alarm or it.awaited):
                self.absorb(it)
        for it in [it for it in self.objects if not it.alarmed][: -p.MAX_OBJECTS]:
            self.absorb(it)

    def _absorb_if_harmless(self, it: StationaryObject, t: float) -> None:
        """A ghost, or light. Pixels that may be something else are left, and will be proposed anew."""
        dual, cues = self.dual, it.cues()
        other = (dual.age > 0) & (np.abs(dual.age - quantile(it.region.values(dual.age))) > p.SAME_ONSET)
        soft = cues["sharp"] < p.SOFT and not it.score.solid
        if (it.kind is Kind.REMOVED and it.score.solid) or it.region.area > p.MAX_AREA * other.size:
            self.absorb(it, despeckled(other))
        elif cues["see_through"] > p.SEE_THROUGH or (soft and not self._is_tracked(it)):
            bodies = (one.region.rect for one in self.objects if one is not it and one.score.solid)
            if all(distance(rect, it.region.rect) > 1 for rect in bodies):  # or it may be their shadow
                self._replaced.remember(self._mask([it]), dual.background, t)
                self.absorb(it, despeckled(other | (dual.picture[0] < dual.background[0] // 2)))

    def _is_tracked(self, it: StationaryObject) -> bool:
        """Someone with luggage and a reflection may have as soft an outline as light."""
        boxes = (one.rect for one in self.sightings[0])
        return any(intersection(box, it.region.rect) > box[2] * box[3] / 2 for box in boxes)


def _fits_caption(rect: Rect, rows: int) -> bool:
    _, top, _, height = rect
    return height < p.CAPTION_HEIGHT * rows and max(top, rows - top - height) > (1 - p.CAPTION_BAND) * rows


def _is_part(region: Region, since: float, it: StationaryObject) -> bool:
    smaller = region.area < it.region.area or it.score.confidence < p.LIKELY
    return (
        smaller
        and distance(region.rect, it.region.rect) <= 2 * p.JOIN
        and abs(since - it.since) < p.SAME_ONSET
    )
