"""A background of Bayesian layers: normal-inverse-Wishart, with independent channels.

A layer is (kappa, nu, three means, three variances), where a variance is Lambda / (nu - 4). Pixels are stored
in tiles with each field apart, most confident layer first. Nearly every pixel matches that layer, so it gets
a vector pass of its own, and only the misses are tried on the others.
"""

from typing import Any

import numpy as np

from analytics.core.arrays import Array, Image
from analytics.core.kernels import pixel_kernel, rule
from analytics.vision.stationary.parameters import LAYER, LayerParameters

Scalar = Any  # float32 inside a kernel
Layer = tuple[Scalar, ...]
Colour = tuple[Scalar, Scalar, Scalar]

LAYERS, FIELDS, TILE = 3, 8, 256
COUNTS, MEANS, VARIANCES = slice(0, 2), slice(2, 5), slice(5, 8)

BLACK = np.array([16, 128, 128], np.float32)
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
def _matches(layer: Layer, x: Colour, p: LayerParameters) -> Any:
    y, u, v = x[0] - layer[2], x[1] - layer[3], x[2] - layer[4]
    return y * y / layer[5] + u * u / layer[6] + v * v / layer[7] < p.interval


@rule
def _confidence(layer: Layer) -> Scalar:
    return layer[0] * layer[0] * layer[0] / (layer[5] * layer[6] * layer[7])


@rule
def _updated(layer: Layer, x: Colour, n: Scalar, p: LayerParameters) -> Layer:
    """The posterior after n samples of x. With none it is the layer as it was."""
    kappa, nu = layer[0], layer[1]
    y, u, v = x[0] - layer[2], x[1] - layer[3], x[2] - layer[4]
    pull, share = n / (kappa + n), n / (nu + n - _FOUR)
    kept, spread = _ONE - share, share * (_ONE - pull)
    return (
        min(kappa + n, p.cap), min(nu + n, p.cap),
        layer[2] + pull * y, layer[3] + pull * u, layer[4] + pull * v,
        max(kept * layer[5] + spread * y * y, p.luma_floor),
        max(kept * layer[6] + spread * u * u, p.chroma_floor),
        max(kept * layer[7] + spread * v * v, p.chroma_floor),
    )  # fmt: skip


@rule
def _missed(layer: Layer, n: Scalar, p: LayerParameters) -> Layer:
    return max(layer[0] - n, p.prior), layer[1], layer[2], layer[3], layer[4], layer[5], layer[6], layer[7]


@rule
def update_first(tile: Array, i: int, x: Colour, n: Scalar, p: LayerParameters) -> Any:
    """Whether pixel i of a tile misses its most confident layer, which is updated if not. Has no branch."""
    layer = _load(tile, 0, i)
    hit = _matches(layer, x, p)
    _store(tile, 0, i, _updated(layer, x, n if hit else _ZERO, p))
    return not hit


@rule
def update_others(tile: Array, i: int, x: Colour, n: Scalar, p: LayerParameters) -> Any:
    """Whether a pixel that missed its first layer is foreground. Updates its layers and ranks them again."""
    a, b, c = _missed(_load(tile, 0, i), n, p), _load(tile, 1, i), _load(tile, 2, i)
    if _matches(b, x, p):
        foreground, b = _confidence(b) <= _ONE, _updated(b, x, n, p)
    elif _matches(c, x, p):
        foreground, b, c = _confidence(c) <= _ONE, _missed(b, n, p), _updated(c, x, n, p)
    else:
        foreground, b = True, _missed(b, n, p)
        c = p.prior, p.prior, x[0], x[1], x[2], p.prior_variance, p.prior_variance, p.prior_variance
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
def _first_pass(
    tiles: Array, pixels: Image, samples: Scalar, p: LayerParameters, held: Array, missed: Array
) -> None:
    for number in range(len(tiles)):
        tile, span = tiles[number], slice(number * TILE, (number + 1) * TILE)
        y, u, v, hold, out = pixels[0][span], pixels[1][span], pixels[2][span], held[span], missed[span]
        if samples > _ZERO:
            for i in range(min(len(out), TILE)):
                x = np.float32(y[i]), np.float32(u[i]), np.float32(v[i])
                out[i] = update_first(tile, i, x, _ZERO if hold[i] else samples, p)
        else:
            for i in range(min(len(out), TILE)):
                out[i] = not _matches(
                    _load(tile, 0, i), (np.float32(y[i]), np.float32(u[i]), np.float32(v[i])), p
                )


@pixel_kernel
def _second_pass(
    tiles: Array,
    pixels: Image,
    samples: Scalar,
    p: LayerParameters,
    held: Array,
    foreground: Array,
    misses: Array,
) -> None:
    for at in misses:
        x = np.float32(pixels[0, at]), np.float32(pixels[1, at]), np.float32(pixels[2, at])
        foreground[at] = update_others(tiles[at // TILE], at % TILE, x, _ZERO if held[at] else samples, p)


class Layers:
    """Starts confident of `picture`: a new layer would take minutes to become long-term background."""

    tiles: Array

    def __init__(self, picture: Image) -> None:
        self._shape, self._pixels = picture.shape[1:], picture[0].size
        self.tiles = np.ones((-(-picture[0].size // TILE), LAYERS, FIELDS, TILE), np.float32)
        self.adopt(picture, np.ones(self._shape, bool))

    def update(self, picture: Image, samples: float, held: Array) -> Array:
        """Where the picture is foreground. It is then learned as so many samples, except where held."""
        foreground = np.empty(self._shape, bool)
        tiles, pixels = self.tiles.reshape(len(self.tiles), -1), picture.reshape(3, -1)
        arguments = tiles, pixels, np.float32(samples), LAYER, held.ravel(), foreground.ravel()
        _first_pass(*arguments)
        _second_pass(*arguments, np.flatnonzero(foreground))
        return foreground

    def means(self) -> Image:
        """The picture that the most confident layers expect."""
        planes = np.empty((3, len(self.tiles), TILE), np.uint8)
        np.add(self.tiles[:, 0, MEANS], np.float32(0.5), out=planes.transpose(1, 0, 2), casting="unsafe")
        return np.ascontiguousarray(planes.reshape(3, -1)[:, : self._pixels]).reshape(3, *self._shape)

    def adopt(self, picture: Image, where: Array) -> None:
        """Make the picture the only background there."""
        tile, i = np.divmod(np.flatnonzero(where), TILE)
        layers = np.empty((len(i), LAYERS, FIELDS), np.float32)
        layers[:] = LAYER.prior
        layers[:, :, VARIANCES] = LAYER.prior_variance
        layers[:, 0] = LAYER.cap
        layers[:, 0, VARIANCES] = LAYER.luma_floor, LAYER.chroma_floor, LAYER.chroma_floor
        layers[:, :, MEANS] = picture[:, where].T[:, None]
        self.tiles[tile, :, :, i] = layers

    def forget(self, share: float) -> None:
        """Move all layers but the first this share of the way back to the prior."""
        others = self.tiles[:, 1:]
        for fields, prior in (COUNTS, LAYER.prior), (VARIANCES, LAYER.prior_variance):
            others[:, :, fields] += np.float32(share) * (prior - others[:, :, fields])

    def relight(self, gain: float) -> None:
        means = self.tiles[:, :, MEANS]
        means *= np.float32(gain)
        means += (1 - np.float32(gain)) * BLACK[:, None]
        np.clip(means, 0, 255, out=means)
