"""Stauffer and Grimson's adaptive mixture of Gaussians, one for each pixel.

Nearly every pixel matches its leading Gaussian, so a vector pass updates that alone and a scalar pass
visits the few that miss. The other weights are kept as shares of what the leader leaves, which do not
change while it matches.
"""

import math

import cv2
import numpy as np

from analytics.core.arrays import Array, Image
from analytics.core.kernels import pixel_kernel, rule
from analytics.vision.background import parameters

f32 = np.float32
Index = int | np.uint64
Colour = tuple[f32, f32, f32]
Gaussian = tuple[f32, f32, f32, f32, f32, f32]  # mean Y, U and V; luma variance; chroma variance; weight

ZERO, ONE, TINY = f32(0), f32(1), f32(1e-6)
STEPS = f32(16)  # distances are given in sixteenths of a sigma
MAX_DISTANCE = f32(255)
FULL_RATE = 255
TILE = 2048


@rule
def _load(planes: Array, i: Index) -> Gaussian:
    return planes[0, i], planes[1, i], planes[2, i], planes[3, i], planes[4, i], planes[5, i]


@rule
def _store(planes: Array, i: Index, g: Gaussian) -> None:
    planes[0, i], planes[1, i], planes[2, i], planes[3, i], planes[4, i], planes[5, i] = g


@rule
def _other(others: Array, i: Index, k: int) -> Gaussian:
    return (
        others[i, k, 0],
        others[i, k, 1],
        others[i, k, 2],
        others[i, k, 3],
        others[i, k, 4],
        others[i, k, 5],
    )


@rule
def _set_other(others: Array, i: Index, k: int, g: Gaussian) -> None:
    others[i, k, 0], others[i, k, 1], others[i, k, 2], others[i, k, 3], others[i, k, 4], others[i, k, 5] = g


@rule
def _with_weight(g: Gaussian, weight: f32) -> Gaussian:
    return g[0], g[1], g[2], g[3], g[4], weight


@rule
def _distance(g: Gaussian, x: Colour) -> f32:
    y, u, v = x[0] - g[0], x[1] - g[1], x[2] - g[2]
    squared = max(y * y * g[4], (u * u + v * v) * g[3]) / (g[3] * g[4])
    return min(STEPS * f32(math.sqrt(squared)), MAX_DISTANCE)


@rule
def _updated(g: Gaussian, x: Colour, alpha: f32, p: parameters.Mixture) -> Gaussian:
    weight = g[5] + alpha * (ONE - g[5])
    rho = alpha / weight
    y, u, v = x[0] - g[0], x[1] - g[1], x[2] - g[2]
    luma = min(max(g[3] + rho * (y * y - g[3]), f32(p.min_luma)), f32(p.max_luma))
    chroma = min(max(g[4] + rho * (u * u + v * v - g[4]), f32(p.min_chroma)), f32(p.max_chroma))
    return g[0] + rho * y, g[1] + rho * u, g[2] + rho * v, luma, chroma, weight


@rule
def _outranks(g: Gaussian, h: Gaussian) -> bool:
    return bool(g[5] * g[5] * h[3] > h[5] * h[5] * g[3])


@rule
def colour(picture: Image, i: Index) -> Colour:
    return f32(picture[0, i]), f32(picture[1, i]), f32(picture[2, i])


@rule
def try_leader(
    leaders: Array, i: Index, x: Colour, share: f32, p: parameters.Mixture
) -> tuple[f32, np.bool_]:
    """The distance from the leader, and whether another Gaussian could be nearer background."""
    g = _load(leaders, i)
    distance = _distance(g, x)
    return distance, (distance >= p.match * STEPS) & (g[5] <= share)


@rule
def update_leader(
    leaders: Array, i: Index, x: Colour, alpha: f32, share: f32, p: parameters.Mixture
) -> tuple[f32, np.bool_]:
    """Like `try_leader`, but a leader that matches learns, and after a miss the others have to."""
    distance, unresolved = try_leader(leaders, i, x, share, p)
    missed = distance >= p.match * STEPS
    _store(leaders, i, _updated(_load(leaders, i), x, ZERO if missed else alpha, p))
    return distance, unresolved | (missed & (alpha > ZERO))


@rule
def try_others(
    leaders: Array, others: Array, i: Index, x: Colour, alpha: f32, share: f32, p: parameters.Mixture
) -> f32:
    """Update or replace another Gaussian. Returns the distance from the nearest that is background."""
    leader = _load(leaders, i)
    nearest, before, match = _distance(leader, x), leader[5], -1
    for k in range(others.shape[1]):
        g = _other(others, i, k)
        distance = _distance(g, x) if g[5] > ZERO else MAX_DISTANCE
        if before <= share:
            nearest = min(nearest, distance)
        before += g[5] * (ONE - leader[5])
        if distance < p.match * STEPS:
            match = k
            break
    if alpha > ZERO:
        _learn(leaders, others, i, match, x, alpha, p)
    return nearest


@rule
def _learn(
    leaders: Array, others: Array, i: Index, match: int, x: Colour, alpha: f32, p: parameters.Mixture
) -> None:
    leader, count = _load(leaders, i), others.shape[1]
    rest = ONE - leader[5]
    k = match if match >= 0 else count - 1
    g = _other(others, i, k)
    if match >= 0:
        g = _updated(_with_weight(g, g[5] * rest), x, alpha, p)
    else:
        # It inherits the weight of the one it replaces, so that the weights still sum to one.
        g = x[0], x[1], x[2], f32(p.new_luma), f32(p.new_chroma), g[5] * rest * (ONE - alpha) + alpha
    for j in range(count):
        others[i, j, 5] *= rest * (ONE - alpha)
    leader = _with_weight(leader, leader[5] * (ONE - alpha))
    while k > 0 and _outranks(g, _other(others, i, k - 1)):
        _set_other(others, i, k, _other(others, i, k - 1))
        k -= 1
    if k == 0 and _outranks(g, leader):
        g, leader = leader, g
    _set_other(others, i, k, g)
    _store(leaders, i, leader)
    _normalise(others, i)


@rule
def _normalise(others: Array, i: Index) -> None:
    total = TINY * TINY
    for k in range(others.shape[1]):
        total += others[i, k, 5]
    for k in range(others.shape[1]):
        share = others[i, k, 5] / total
        others[i, k, 5] = share if share > TINY else ZERO  # left to decay, it would turn denormal and slow


@pixel_kernel
def _update(
    leaders: Array,
    others: Array,
    picture: Image,
    rates: Image,
    step: f32,
    share: f32,
    p: parameters.Mixture,
    words: Array,
    misses: Array,
    distances: Image,
) -> None:
    """Tile by tile, so that the scalar pass finds the leaders still in the cache."""
    flags = words.view(np.uint8)
    for tile in range((len(rates) + TILE - 1) // TILE):
        start = tile * TILE
        length = min(TILE, len(rates) - start)
        if step > ZERO:
            for j in range(length):
                i = np.uint64(start + j)  # a signed index would be checked for wrapping round
                distance, flags[j] = update_leader(
                    leaders, i, colour(picture, i), step * f32(rates[i]), share, p
                )
                distances[i] = np.int32(distance)
        else:
            for j in range(length):
                i = np.uint64(start + j)
                distance, flags[j] = try_leader(leaders, i, colour(picture, i), share, p)
                distances[i] = np.int32(distance)
        for j in range(length, TILE):
            flags[j] = 0
        for j in range(_list_misses(words, flags, start, others, misses)):
            i = np.uint64(misses[j])
            distances[i] = np.int32(
                try_others(leaders, others, i, colour(picture, i), step * f32(rates[i]), share, p)
            )


@rule
def _list_misses(words: Array, flags: Image, start: int, others: Array, misses: Array) -> int:
    """`words` are the flags, eight at a time."""
    count, ahead = 0, ZERO
    for word in range(len(words)):
        if words[word]:
            for j in range(8 * word, 8 * word + 8):
                misses[count] = start + j
                count += flags[j]
    # Reading ahead with no branches between lets the waits for memory overlap. The store keeps the reads.
    for j in range(count):
        ahead += others[misses[j], 0, 0] + others[misses[j], -1, 5]
    misses[count] = ahead > ZERO
    return count


class Mixture:
    _leaders: Array
    _others: Array

    def __init__(self, background: Image, gaussians: int, share: float) -> None:
        pixels, p = background[0].size, parameters.MIXTURE
        self._shape, self._share = background.shape, f32(share)
        self._leaders = np.empty((6, pixels), f32)
        self._leaders[:3] = background.reshape(3, -1)
        self._leaders[3:] = [[p.new_luma], [p.new_chroma], [ONE]]
        self._others = np.zeros((pixels, gaussians - 1, 6), f32)
        self._others[..., 3:5] = p.new_luma, p.new_chroma
        self._scratch = np.empty(TILE // 8, np.uint64), np.empty(TILE + 1, np.uint32)

    def update(self, picture: Image, alpha: float, rates: Image) -> Image:
        """Distances from the background. Each pixel learns at `alpha` times its share of FULL_RATE."""
        distances = np.empty_like(rates)
        inputs = (
            picture.reshape(3, -1),
            rates.ravel(),
            f32(alpha / FULL_RATE),
            self._share,
            parameters.MIXTURE,
        )
        _update(self._leaders, self._others, *inputs, *self._scratch, distances.ravel())
        return distances

    def background(self) -> Image:
        return np.asarray(cv2.convertScaleAbs(self._leaders[:3]).reshape(self._shape), np.uint8)

    def absorb(self, picture: Image, pixels: Array) -> None:
        """Move the leaders at these flat indices onto the picture."""
        self._leaders[:3, pixels] = picture.reshape(3, -1)[:, pixels]
