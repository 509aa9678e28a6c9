"""Stauffer and Grimson's adaptive mixture of Gaussians, one for each pixel.

Nearly every pixel matches its leading Gaussian, so a vector pass updates that alone and a scalar pass
visits the few that miss. The other weights are kept as shares of what the leader leaves, which do not
change while it matches.
"""

import numpy as np

from analytics.arrays import Array, Image, State
from analytics.kernels import kernel, rule

f32 = np.float32
Colour = tuple[f32, f32, f32]
Gaussian = tuple[f32, f32, f32, f32, f32]  # Y, U, V, variance, weight
Y, U, V, VARIANCE, WEIGHT = range(5)

ZERO, ONE = f32(0), f32(1)
MATCH = f32(2.5**2)
CHROMA = f32(4)  # encoders leave far less noise in colour than in brightness
LEAST_VARIANCE = f32(16)
NEW_VARIANCE = f32(64)
MOST_VARIANCE = f32(400)


@rule
def _load(model: Array, rank: int, i: int) -> Gaussian:
    return (
        model[rank, Y, i],
        model[rank, U, i],
        model[rank, V, i],
        model[rank, VARIANCE, i],
        model[rank, WEIGHT, i],
    )


@rule
def _store(model: Array, rank: int, i: int, g: Gaussian) -> None:
    (
        model[rank, Y, i],
        model[rank, U, i],
        model[rank, V, i],
        model[rank, VARIANCE, i],
        model[rank, WEIGHT, i],
    ) = g


@rule
def _apart(g: Gaussian, x: Colour) -> f32:
    y, u, v = x[0] - g[Y], x[1] - g[U], x[2] - g[V]
    return y * y + CHROMA * (u * u + v * v)


@rule
def _taught(g: Gaussian, x: Colour, alpha: f32) -> Gaussian:
    weight = g[WEIGHT] + alpha * (ONE - g[WEIGHT])
    rho = alpha / weight
    variance = min(max(g[VARIANCE] + rho * (_apart(g, x) - g[VARIANCE]), LEAST_VARIANCE), MOST_VARIANCE)
    return (
        g[Y] + rho * (x[0] - g[Y]),
        g[U] + rho * (x[1] - g[U]),
        g[V] + rho * (x[2] - g[V]),
        variance,
        weight,
    )


@kernel
def _update(model: Array, picture: Image, alphas: Array, share: f32, distances: Image) -> None:
    ranks = len(model)
    for i in range(picture.shape[1]):
        x = f32(picture[0, i]), f32(picture[1, i]), f32(picture[2, i])
        alpha, before, nearest, match = alphas[i], ZERO, f32(1000), -1
        for k in range(ranks):
            g = _load(model, k, i)
            sigmas = _apart(g, x) / g[VARIANCE]
            if before <= share:
                nearest = min(nearest, sigmas)
            before += g[WEIGHT]
            if match < 0 and sigmas < MATCH and g[WEIGHT] > ZERO:
                match = k
                _store(model, k, i, _taught(g, x, alpha))
            else:
                model[k, WEIGHT, i] *= ONE - alpha
        if match < 0:
            match = ranks - 1
            _store(model, match, i, (x[0], x[1], x[2], NEW_VARIANCE, model[match, WEIGHT, i] + alpha))
        for k in range(match, 0, -1):
            g, h = _load(model, k, i), _load(model, k - 1, i)
            if g[WEIGHT] ** 2 * h[VARIANCE] > h[WEIGHT] ** 2 * g[VARIANCE]:
                _store(model, k, i, h)
                _store(model, k - 1, i, g)
        distances[i] = min(nearest, 255)


class Mixture:
    def __init__(self, background: Image, gaussians: int, share: float) -> None:
        self._share = f32(share)
        self._model = np.zeros((gaussians, 5, background[0].size), f32)
        self._model[0, :VARIANCE] = background.reshape(3, -1)
        self._model[:, VARIANCE] = NEW_VARIANCE
        self._model[0, WEIGHT] = 1

    def update(self, picture: Image, alphas: Array) -> Image:
        """Each pixel's squared distance in sigmas from the nearest background Gaussian."""
        distances = np.empty_like(picture[0])
        _update(self._model, picture.reshape(3, -1), alphas.ravel(), self._share, distances.ravel())
        return distances

    def means(self) -> Array:
        return self._model[0, :VARIANCE]

    def state(self) -> State:
        return {"model": self._model.copy()}

    def restore(self, state: State) -> None:
        self._model = state["model"].copy()
