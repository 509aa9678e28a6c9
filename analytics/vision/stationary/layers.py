"""A background of Bayesian layers: normal-inverse-Wishart, with independent channels.

A layer is (kappa, nu, three means, three variances), where a variance is Lambda / (nu - 4). Pixels are stored
in tiles with each field apart, most confident layer first. Nearly every pixel matches that layer, so it gets
a vector pass of its own, and only the misses meet the others.
"""

from typing import Any

import numpy as np

from analytics.core.arrays import Array, Image
from analytics.core.kernels import pixel_kernel, rule

Scalar = Any  # float32 inside a kernel
Layer = tuple[Scalar, ...]
Colour = tuple[Scalar, Scalar, Scalar]

LAYERS, FIELDS, TILE = 3, 8, 256
MEANS, VARIANCES = slice(2, 5), slice(5, 8)

BLACK = np.array([16, 128, 128], np.float32)
PRIOR = np.float32(10)
PRIOR_VARIANCE = np.float32(16**2)
CAP = np.float32(100)  # on kappa and nu, or after a day nothing would adapt
LUMA_FLOOR, CHROMA_FLOOR = np.float32(16), np.float32(9)  # still, compressed video has no noise to measure
INTERVAL = np.float32(11.345)  # 99% of chi-squared in three dimensions
_ZERO, _ONE, _FOUR = np.float32(0), np.float32(1), np.float32(4)


@rule
def _load(tile: Array, rank: int, i: int) -> Layer:
    at = rank * FIELDS * TILE + i
    return (
        tile[at], tile[at + TILE], tile[at + 2 * TILE], tile[at + 3 * TILE],
        tile[at + 4 * TILE], tile[at + 5 * TILE], tile[at + 6 * TILE], tile[at + 7 * TILE],
    )  # fmt: skip


@rule
def _store(tile: Array, rank: int, i: int, layer: Layer) -> None:
    at = rank * FIELDS * TILE + i
    tile[at], tile[at + TILE], tile[at + 2 * TILE], tile[at + 3 * TILE] = layer[:4]
    tile[at + 4 * TILE], tile[at + 5 * TILE], tile[at + 6 * TILE], tile[at + 7 * TILE] = layer[4:]


@rule
def _matches(layer: Layer, x: Colour) -> Any:
    y, u, v = x[0] - layer[2], x[1] - layer[3], x[2] - layer[4]
    return y * y / layer[5] + u * u / layer[6] + v * v / layer[7] < INTERVAL


@rule
def _confidence(layer: Layer) -> Scalar:
    return layer[0] * layer[0] * layer[0] / (layer[5] * layer[6] * layer[7])


@rule
def _taught(layer: Layer, x: Colour, n: Scalar) -> Layer:
    """The posterior after n samples of x. With none it is the layer as it was."""
    kappa, nu = layer[0], layer[1]
    y, u, v = x[0] - layer[2], x[1] - layer[3], x[2] - layer[4]
    pull, share = n / (kappa + n), n / (nu + n - _FOUR)
    kept, spread = _ONE - share, share * (_ONE - pull)
    return (
        min(kappa + n, CAP), min(nu + n, CAP),
        layer[2] + pull * y, layer[3] + pull * u, layer[4] + pull * v,
        max(kept * layer[5] + spread * y * y, LUMA_FLOOR),
        max(kept * layer[6] + spread * u * u, CHROMA_FLOOR),
        max(kept * layer[7] + spread * v * v, CHROMA_FLOOR),
    )  # fmt: skip


@rule
def _missed(layer: Layer, n: Scalar) -> Layer:
    return max(layer[0] - n, PRIOR), layer[1], layer[2], layer[3], layer[4], layer[5], layer[6], layer[7]


@rule
def meet_first(tile: Array, i: int, x: Colour, n: Scalar) -> Any:
    """Whether pixel i of a tile misses its most confident layer, which is taught if not. Has no branch."""
    layer = _load(tile, 0, i)
    hit = _matches(layer, x)
    _store(tile, 0, i, _taught(layer, x, n if hit else _ZERO))
    return not hit


@rule
def meet_others(tile: Array, i: int, x: Colour, n: Scalar) -> Any:
    """Whether a pixel that missed its first layer is foreground. Teaches its layers and ranks them again."""
    a, b, c = _missed(_load(tile, 0, i), n), _load(tile, 1, i), _load(tile, 2, i)
    if _matches(b, x):
        foreground, b = _confidence(b) <= _ONE, _taught(b, x, n)
    elif _matches(c, x):
        foreground, b, c = _confidence(c) <= _ONE, _missed(b, n), _taught(c, x, n)
    else:
        foreground, b = True, _missed(b, n)
        c = PRIOR, PRIOR, x[0], x[1], x[2], PRIOR_VARIANCE, PRIOR_VARIANCE, PRIOR_VARIANCE
    if n > _ZERO:
        if _confidence(c) > _confidence(b):
            b, c = c, b
        if _confidence(b) > _confidence(a):
            a, b = b, a
        if _confidence(c) > _confidence(b):
            b, c = c, b
        _store(tile, 0, i, a)
        _store(tile, 1, i, b)
        _store(tile, 2, i, c)
    return foreground


@pixel_kernel
def _first_pass(tiles: Array, pixels: Image, samples: Scalar, held: Array, missed: Array) -> None:
    for number in range(len(tiles)):
        tile, span = tiles[number], slice(number * TILE, (number + 1) * TILE)
        y, u, v, hold, out = pixels[0][span], pixels[1][span], pixels[2][span], held[span], missed[span]
        for i in range(min(len(out), TILE)):
            x = np.float32(y[i]), np.float32(u[i]), np.float32(v[i])
            out[i] = meet_first(tile, i, x, _ZERO if hold[i] else samples)


@pixel_kernel
def _second_pass(
    tiles: Array, pixels: Image, samples: Scalar, held: Array, foreground: Array, misses: Array
) -> None:
    for at in misses:
        x = np.float32(pixels[0, at]), np.float32(pixels[1, at]), np.float32(pixels[2, at])
        foreground[at] = meet_others(tiles[at // TILE], at % TILE, x, _ZERO if held[at] else samples)


class Layers:
    """Starts sure of `picture`: a new layer would take minutes to become long-term background."""

    tiles: Array

    def __init__(self, picture: Image) -> None:
        self._shape, self._pixels = picture.shape[1:], picture[0].size
        self.tiles = np.ones((-(-picture[0].size // TILE), LAYERS, FIELDS, TILE), np.float32)
        self.adopt(picture, np.ones(self._shape, bool), forget=True)

    def update(self, picture: Image, samples: float, held: Array) -> Array:
        """Where the picture is foreground. It is then learned as so many samples, except where held."""
        foreground = np.empty(self._shape, bool)
        tiles, pixels = self.tiles.reshape(len(self.tiles), -1), picture.reshape(3, -1)
        arguments = tiles, pixels, np.float32(samples), held.ravel(), foreground.ravel()
        _first_pass(*arguments)
        _second_pass(*arguments, np.flatnonzero(foreground))
        return foreground

    def means(self) -> Image:
        """The picture that the most confident layers expect."""
        planes = np.empty((3, len(self.tiles), TILE), np.uint8)
        np.add(self.tiles[:, 0, MEANS], np.float32(0.5), out=planes.transpose(1, 0, 2), casting="unsafe")
        return np.ascontiguousarray(planes.reshape(3, -1)[:, : self._pixels]).reshape(3, *self._shape)

    def adopt(self, picture: Image, where: Array, forget: bool) -> None:
        """Be sure of the picture there. Unless it is forgotten, what was background stays so too."""
        tile, i = np.divmod(np.flatnonzero(where), TILE)
        layers = np.empty((len(i), LAYERS, FIELDS), np.float32)
        layers[:] = PRIOR, PRIOR, 0, 0, 0, PRIOR_VARIANCE, PRIOR_VARIANCE, PRIOR_VARIANCE
        layers[:, 0] = CAP, CAP, 0, 0, 0, LUMA_FLOOR, CHROMA_FLOOR, CHROMA_FLOOR
        layers[:, :, MEANS] = picture[:, where].T[:, None]
        if not forget:
            layers[:, 1:] = self.tiles[tile, :-1, :, i]
        self.tiles[tile, :, :, i] = layers

    def relight(self, gain: float) -> None:
        means = self.tiles[:, :, MEANS]
        means *= np.float32(gain)
        means += (1 - np.float32(gain)) * BLACK[:, None]
        np.clip(means, 0, 255, out=means)
