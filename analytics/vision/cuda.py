"""The mixture, the Bayesian layers and the evidence image on an NVIDIA card.

The arithmetic is the CPU's own rules; only the loops are written here. A thread takes a pixel through a whole
batch of pictures, and the models stay on the card between batches.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import config, cuda

from analytics.core.arrays import Array, Image
from analytics.core.kernels import rule
from analytics.vision.background import parameters
from analytics.vision.background.mixture import FULL_RATE, Colour, Mixture, colour, try_others, update_leader
from analytics.vision.stationary.dual import DualForeground, Rates, next_evidence
from analytics.vision.stationary.layers import MEANS, TILE, Layers, update_first, update_others
from analytics.vision.stationary.parameters import LAYER, SHORT_RATE, LayerParameters

f32 = np.float32
THREADS, MIN_BLOCKS = 256, 128  # Numba warns of fewer
FIRST_MEAN = MEANS.start
_kernel: Callable[[Callable[..., None]], Any] = cuda.jit


class Resident:
    """An array attribute that stays on the card until the CPU's code reads it, to edit or to save it."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, model: object, array: Array) -> None:
        vars(model)[self._name] = array

    def __get__(self, model: object, owner: type) -> Any:
        if not isinstance(vars(model)[self._name], np.ndarray):
            vars(model)[self._name] = vars(model)[self._name].copy_to_host()
        return vars(model)[self._name]


def _on_card(model: object, name: str) -> Any:
    if isinstance(vars(model)[name], np.ndarray):
        vars(model)[name] = cuda.to_device(vars(model)[name])
    return vars(model)[name]


def _launch(kernel: Any, pixels: int, *arguments: object) -> None:
    """Kernels stride over the pixels, so the simulator, which makes a real thread of each, needs but few."""
    kernel[(2, 2) if config.ENABLE_CUDASIM else (max(-(-pixels // THREADS), MIN_BLOCKS), THREADS)](*arguments)


def _flat(array: Array, *shape: int) -> Any:
    return cuda.to_device(array.reshape(*shape, -1))


@_kernel
def _mix(
    leaders: Array,
    others: Array,
    pictures: Image,
    rates: Image,
    step: f32,
    share: f32,
    p: parameters.Mixture,
    distances: Image,
) -> None:
    for i in range(cuda.grid(1), len(rates), cuda.gridsize(1)):
        alpha = step * f32(rates[i])
        for frame in range(len(pictures)):
            x = colour(pictures[frame], i)
            distance, unresolved = update_leader(leaders, i, x, alpha, share, p)
            distances[frame, i] = np.int32(
                try_others(leaders, others, i, x, alpha, share, p) if unresolved else distance
            )


@_kernel
def _draw_leaders(leaders: Array, picture: Image) -> None:
    for i in range(cuda.grid(1), picture.shape[1], cuda.gridsize(1)):
        for c in range(3):
            picture[c, i] = np.int32(leaders[c, i] + f32(0.5))


@_kernel
def _move_leaders(leaders: Array, pixels: Array, colours: Image) -> None:
    for j in range(cuda.grid(1), len(pixels), cuda.gridsize(1)):
        for c in range(3):
            leaders[c, pixels[j]] = colours[c, j]


class CudaMixture(Mixture):
    _leaders, _others = Resident(), Resident()

    def update(self, picture: Image, alpha: float, rates: Image) -> Image:
        return np.asarray(self.update_batch(picture[None], alpha, rates)[0])

    def update_batch(self, pictures: Image, alpha: float, rates: Image) -> Image:
        distances = cuda.device_array((len(pictures), rates.size), np.uint8)
        model = _on_card(self, "_leaders"), _on_card(self, "_others")
        inputs = (
            _flat(pictures, len(pictures), 3),
            _flat(rates),
            f32(alpha / FULL_RATE),
            self._share,
            parameters.MIXTURE,
        )
        _launch(_mix, rates.size, *model, *inputs, distances)
        return np.asarray(distances.copy_to_host().reshape(-1, *rates.shape))

    def background(self) -> Image:
        return _drawn(_draw_leaders, _on_card(self, "_leaders"), self._shape[1:])

    def absorb(self, picture: Image, pixels: Array) -> None:
        if len(pixels):
            colours = _flat(picture.reshape(3, -1).take(pixels, axis=1), 3)
            _launch(_move_leaders, len(pixels), _on_card(self, "_leaders"), _flat(pixels), colours)


@rule
def _is_foreground(tiles: Array, i: int, x: Colour, samples: f32, p: LayerParameters) -> bool:
    tile = tiles[i // TILE]
    return bool(update_first(tile, i % TILE, x, samples, p) and update_others(tile, i % TILE, x, samples, p))


@_kernel
def _compare(
    short: Array,
    long: Array,
    pictures: Image,
    held: Array,
    samples: tuple[f32, f32],
    p: LayerParameters,
    rates: Rates,
    evidence: Array,
    states: Image,
) -> None:
    quick, slow = samples
    for i in range(cuda.grid(1), len(held), cuda.gridsize(1)):
        for frame in range(len(pictures)):
            x = colour(pictures[frame], i)
            moving = _is_foreground(short, i, x, quick, p)
            state = 2 * _is_foreground(long, i, x, f32(0) if held[i] or moving else slow, p) + moving
            states[frame, i], evidence[i] = state, next_evidence(evidence[i], state, rates)


@_kernel
def _draw_layers(tiles: Array, picture: Image) -> None:
    for i in range(cuda.grid(1), picture.shape[1], cuda.gridsize(1)):
        for c in range(3):
            picture[c, i] = np.int32(tiles[i // TILE, 0, FIRST_MEAN + c, i % TILE] + f32(0.5))


class CudaLayers(Layers):
    tiles = Resident()

    def rows(self) -> Any:
        tiles = _on_card(self, "tiles")
        return tiles.reshape(tiles.shape[0], tiles.size // tiles.shape[0])

    def means(self) -> Image:
        return _drawn(_draw_layers, _on_card(self, "tiles"), self._shape)


class CudaDualForeground(DualForeground):
    layers = CudaLayers
    evidence = Resident()
    _short: CudaLayers
    _long: CudaLayers

    def compare(self, picture: Image, dt: float, long_samples: float, held: Array) -> Image:
        return np.asarray(self.compare_batch(picture[None], dt, long_samples, held)[0])

    def compare_batch(self, pictures: Image, dt: float, long_samples: float, held: Array) -> Image:
        states = cuda.device_array((len(pictures), held.size), np.uint8)
        samples = f32(SHORT_RATE * dt), f32(long_samples)
        inputs = _flat(pictures, len(pictures), 3), _flat(held), samples, LAYER, self.rates(dt)
        evidence = _on_card(self, "evidence").reshape(held.size)
        _launch(_compare, held.size, self._short.rows(), self._long.rows(), *inputs, evidence, states)
        return np.asarray(states.copy_to_host().reshape(-1, *held.shape))


def _drawn(kernel: Any, model: Any, shape: tuple[int, ...]) -> Image:
    picture = cuda.device_array((3, shape[0] * shape[1]), np.uint8)
    _launch(kernel, picture.shape[1], model, picture)
    return np.asarray(picture.copy_to_host().reshape(3, *shape))


VERSIONS: dict[type, type] = {Mixture: CudaMixture, DualForeground: CudaDualForeground}
